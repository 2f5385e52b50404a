// Depthwise convolution. It works in floats, which hold these sums exactly up
// to 258 taps, and take fewer instructions than pairs of 16 bits do.

// One vector of channels along two output rows. `Byte` is the input's type.
template <typename Byte>
class DepthwiseStrip {
 public:
  HWY_INLINE DepthwiseStrip(const IntegerDepthwiseRows& rows, int64_t channel)
      : weights_(rows.weights),
        round_(rows.output.rounding),
        zero_(Splat(static_cast<float>(rows.code.zero - rows.code.flip))),
        scale_(WholeVector::Load(rows.output.scales + channel)),
        bias_(LoadIntegerBias(WholeVector(), rows.output, channel)) {}

  HWY_INLINE Vector zero() const { return zero_; }
  HWY_INLINE Vector bias() const { return bias_; }
  HWY_INLINE Vector Weights(int64_t tap) const {
    return WholeVector::Load(weights_ + tap * kLanes);
  }
  static HWY_INLINE Vector Load(const uint8_t* from) {
    return ToFloats(
        hn::PromoteTo(kInts, hn::LoadU(hn::Rebind<Byte, decltype(kInts)>(),
                                       reinterpret_cast<const Byte*>(from))));
  }
  HWY_INLINE void Store(Vector sum, uint8_t* to) const {
    StoreBytes(WholeVector(), round_(sum, scale_), to);
  }

 private:
  const float* weights_;
  Rounder round_;
  Vector zero_;
  Vector scale_;
  Vector bias_;
};

// The sums of the upper and the lower output at one column.
struct SumPair {
  HWY_INLINE explicit SumPair(Vector start) : upper(start), lower(start) {}

  Vector upper;
  Vector lower;
};

// A square window. Each input is converted once, and added to all the outputs
// of both rows that it belongs to.
template <typename Byte, int kSize, int kStride>
class SlidingWindow {
 public:
  // The columns of outputs that are under way at once.
  static constexpr int kOpen = (kSize + kStride - 1) / kStride;

  HWY_INLINE SlidingWindow(const IntegerDepthwiseRows& job, int64_t channel)
      : strip_(job, channel),
        start_(hn::NegMulAdd(strip_.zero(), strip_.Weights(kSize * kSize),
                             strip_.bias())),
        inputs_(job.inputs),
        upper_(job.outputs[0]),
        lower_(job.outputs[1]),
        step_(job.channels),
        line_(job.input_width * step_),
        end_(job.output_width * step_),
        to_((1 - kOpen) * step_ + channel),
        from_(((1 - kOpen) * kStride + kSize - kStride - job.pad_left) * step_ +
              channel) {}

  HWY_INLINE SumPair Start() const { return SumPair(start_); }

  // Reads the inputs that finish the oldest sums, stores those and starts them
  // anew. Tells whether more outputs follow.
  template <typename... Later>
  HWY_INLINE bool Advance(SumPair& oldest, Later&... later) {
    AddColumn<kSize - kStride>(oldest, later...);
    if constexpr (kStride == 2) AddColumn<kSize - 1>(oldest, later...);
    if (HWY_LIKELY(to_ >= 0)) {
      strip_.Store(oldest.lower, lower_ + to_);
      strip_.Store(oldest.upper, upper_ + to_);
    }
    oldest = Start();
    to_ += step_;
    return to_ < end_;
  }

 private:
  static constexpr int kRows = kSize + kStride;

  template <int kTap, typename... Pairs>
  HWY_INLINE void AddColumn(Pairs&... sums) {
    Vector values[kRows];
    const bool inside = static_cast<uint64_t>(from_) < line_;
    NNRT_UNROLL
    for (int i = 0; i < kRows; ++i) {
      const uint8_t* row = inputs_[i < kSize ? i : i + kSize - kStride];
      values[i] = HWY_LIKELY(inside) ? strip_.Load(row + from_) : strip_.zero();
    }
    from_ += step_;
    NNRT_UNROLL
    for (int y = 0; y < kSize; ++y) {
      AddTaps<kTap>(values[y], values[y + kStride], y, sums...);
    }
  }

  template <int kTap, typename... Later>
  HWY_INLINE void AddTaps(Vector upper, Vector lower, int y, SumPair& sums,
                          Later&... later) const {
    // Weights kept in registers would push the sums out.
    const Vector weights = strip_.Weights(y * kSize + kTap);
    Accumulate(upper, weights, sums.upper);
    Accumulate(lower, weights, sums.lower);
    if constexpr (kTap >= kStride) {
      AddTaps<kTap - kStride>(upper, lower, y, later...);
    }
  }

  DepthwiseStrip<Byte> strip_;
  Vector start_;
  const uint8_t* const* inputs_;
  uint8_t* upper_;
  uint8_t* lower_;
  int64_t step_;
  uint64_t line_;
  int64_t end_;
  int64_t to_;
  int64_t from_;
};

// The sums take turns as the oldest, so that none moves to another register.
template <typename Byte, int kSize, int kStride>
void SlideStrip(const IntegerDepthwiseRows& job, int64_t channel) {
  SlidingWindow<Byte, kSize, kStride> window(job, channel);
  SumPair a = window.Start();
  SumPair b = a;
  SumPair c = a;
  if constexpr (decltype(window)::kOpen == 2) {
    while (window.Advance(a, b) && window.Advance(b, a)) {
    }
  } else if constexpr (decltype(window)::kOpen == 3) {
    while (window.Advance(a, b, c) && window.Advance(b, c, a) &&
           window.Advance(c, a, b)) {
    }
  } else {
    SumPair d = a;
    SumPair e = a;
    while (window.Advance(a, b, c, d, e) && window.Advance(b, c, d, e, a) &&
           window.Advance(c, d, e, a, b) && window.Advance(d, e, a, b, c) &&
           window.Advance(e, a, b, c, d)) {
    }
  }
}

// The most columns from a strip's first output to its last.
constexpr int64_t kStripReach = 64;

template <int kCount>
HWY_INLINE void AddTaps(const Vector* values, int64_t stride, int64_t dilation,
                        const float* weights, int64_t taps, Vector* sums) {
  Vector parts[kCount];
  NNRT_UNROLL
  for (Vector& part : parts) part = Zeros();
  // Neighbouring taps can share their loads.
  constexpr int kTaps = 4;
  for (; kCount > 8 && stride == 1 && dilation == 1 && taps >= kTaps;
       taps -= kTaps, values += kTaps, weights += kTaps * kLanes) {
    Vector some[kTaps];
    NNRT_UNROLL
    for (int tap = 0; tap < kTaps; ++tap) {
      some[tap] = WholeVector::Load(weights + tap * kLanes);
    }
    NNRT_UNROLL
    for (int i = 0; i < kCount + kTaps - 1; ++i) {
      const Vector value = values[i];
      NNRT_UNROLL
      for (int tap = 0; tap < kTaps; ++tap) {
        if (i >= tap && i - tap < kCount) {
          Accumulate(value, some[tap], parts[i - tap]);
        }
      }
    }
  }
  for (; taps > 0; --taps, values += dilation, weights += kLanes) {
    const Vector weight = WholeVector::Load(weights);
    NNRT_UNROLL
    for (int i = 0; i < kCount; ++i) {
      parts[i] = hn::MulAdd(values[i * stride], weight, parts[i]);
    }
  }
  NNRT_UNROLL
  for (int i = 0; i < kCount; ++i) sums[i] = hn::Add(sums[i], parts[i]);
}

HWY_NOINLINE void AddLine(const Vector* values, int64_t stride,
                          int64_t dilation, const float* weights, int64_t taps,
                          Vector* sums, int64_t width) {
  int64_t x = 0;
  const auto add = [&]<int kCount>() NNRT_INLINE_LAMBDA {
    for (; x + kCount <= width; x += kCount) {
      AddTaps<kCount>(values + x * stride, stride, dilation, weights, taps,
                      sums + x);
    }
  };
  // Eight sums barely hide how long each step takes.
  if (kHas32Registers && taps >= 16) add.template operator()<16>();
  add.template operator()<8>();
  add.template operator()<1>();
}

// Any window. Each line is converted once for both rows, and for as many taps
// as `values` has room for.
template <typename Byte>
void AnyStrip(const IntegerDepthwiseRows& job, int64_t channel) {
  constexpr int64_t kRoom = 3 * kStripReach;
  const DepthwiseStrip<Byte> strip(job, channel);
  const int64_t width = job.output_width;
  const int64_t height = job.kernel_height;
  const int64_t stride = width > 1 ? job.stride : 0;
  const int64_t dilation = job.dilation;
  const int64_t step = job.channels;
  const int64_t most_taps = (kRoom - kStripReach) / dilation + 1;
  const int rows = job.outputs[1] != job.outputs[0] ? 2 : 1;
  Vector sums[2][kStripReach];
  Vector values[kRoom];
  for (int row = 0; row < rows; ++row) {
    for (int64_t x = 0; x < width; ++x) sums[row][x] = strip.bias();
  }
  // The rows of the kernel that each row of the output needs next.
  for (int64_t next[] = {0, rows == 2 ? 0 : height};
       next[0] < height || next[1] < height;) {
    const uint8_t* const line =
        job.inputs[next[0] < height ? next[0] : height + next[1]];
    const bool reads[] = {
        next[0] < height,
        next[1] < height && job.inputs[height + next[1]] == line};
    for (int64_t first = 0; first < job.kernel_width; first += most_taps) {
      const int64_t taps = std::min(most_taps, job.kernel_width - first);
      const int64_t left = first * dilation - job.pad_left;
      const int64_t count = (width - 1) * stride + (taps - 1) * dilation + 1;
      const int64_t begin = std::clamp<int64_t>(-left, 0, count);
      const int64_t end = std::clamp(job.input_width - left, begin, count);
      for (int64_t i = 0; i < begin; ++i) values[i] = Zeros();
      for (int64_t i = end; i < count; ++i) values[i] = Zeros();
#pragma GCC unroll 4
      for (int64_t i = begin; i < end; ++i) {
        values[i] = hn::Sub(strip.Load(line + (left + i) * step + channel),
                            strip.zero());
      }
      for (int row = 0; row < rows; ++row) {
        if (!reads[row]) continue;
        AddLine(values, stride, dilation,
                job.weights + (next[row] * job.kernel_width + first) * kLanes,
                taps, sums[row], width);
      }
    }
    for (const int row : {0, 1}) next[row] += reads[row] ? 1 : 0;
  }
  for (int row = 0; row < rows; ++row) {
    uint8_t* to = job.outputs[row] + channel;
    for (int64_t x = 0; x < width; ++x, to += step) {
      strip.Store(sums[row][x], to);
    }
  }
}

template <typename Byte>
auto* ChooseStrip(const IntegerDepthwiseRows& job) {
  if (job.square && job.dilation == 1 && job.stride <= 2) {
    if (job.kernel_width == 3) {
      return job.stride == 1 ? SlideStrip<Byte, 3, 1> : SlideStrip<Byte, 3, 2>;
    }
    if (job.kernel_width == 5) {
      return job.stride == 1 ? SlideStrip<Byte, 5, 1> : SlideStrip<Byte, 5, 2>;
    }
  }
  return AnyStrip<Byte>;
}

void Depthwise(const IntegerDepthwiseRows& job) {
  auto* const strip =
      job.code.flip == 0 ? ChooseStrip<uint8_t>(job) : ChooseStrip<int8_t>(job);
  // The L1 cache keeps the lines that one strip reads for the next one.
  const int64_t width = std::max<int64_t>(kStripReach / job.stride, 1);
  IntegerDepthwiseRows part = job;
  for (int64_t x = 0; x < job.output_width; x += width) {
    part.pad_left = job.pad_left - x * job.stride;
    part.output_width = std::min(width, job.output_width - x);
    for (const int i : {0, 1}) {
      part.outputs[i] = job.outputs[i] + x * job.channels;
    }
    // The last vector may overlap the one before.
    for (int64_t channel = 0; channel < job.channels; channel += kLanes) {
      part.weights =
          job.weights + channel * (job.kernel_height * job.kernel_width + 1);
      strip(part, std::min(channel, job.channels - kLanes));
    }
  }
}
