// Depthwise convolution. A word holds a channel of two input rows, so one dot
// product covers two taps.

// One vector of channels along an output row.
class DepthwiseStrip {
 public:
  HWY_INLINE DepthwiseStrip(const IntegerDepthwiseRow& row, int64_t channel)
      : channels_(row.channels),
        width_(row.input_width),
        weights_(row.weights + channel),
        output_(static_cast<uint8_t*>(row.output.data) + channel),
        round_(row.output.rounding),
        flips_(SplatInt(row.code.flip * 0x10001)),
        padding_(SplatInt(row.code.zero * 0x10001)),
        scale_(WholeVector::Load(row.output.scales + channel)),
        bias_(LoadIntegerBias(WholeVector(), row.output, channel)),
        start_(hn::Mul(Weights((row.kernel_height + 1) / 2 * row.kernel_width),
                       SplatInt(-row.code.zero))) {}

  HWY_INLINE Ints start() const { return start_; }
  HWY_INLINE Ints Weights(int64_t index) const {
    return LoadInts(weights_ + index * channels_);
  }

  // `lower` is not read if its weights are zero.
  HWY_INLINE Ints Column(const uint8_t* upper, const uint8_t* lower,
                         bool reads_lower, int64_t x) const {
    if (HWY_UNLIKELY(static_cast<uint64_t>(x) >= width_)) return padding_;
    Ints words = LoadBytes(WholeVector(), upper + x * channels_);
    if (reads_lower) {
      words = hn::Or(words, hn::ShiftLeft<16>(LoadBytes(
                                WholeVector(), lower + x * channels_)));
    }
    return hn::Xor(words, flips_);
  }

  HWY_INLINE void Store(Ints sum, int64_t x) const {
    StoreBytes(WholeVector(), round_(hn::Add(ToFloats(sum), bias_), scale_),
               output_ + x * channels_);
  }

 private:
  int64_t channels_;
  uint64_t width_;
  const int32_t* weights_;
  uint8_t* output_;
  Rounder round_;
  Ints flips_;
  Ints padding_;
  Vector scale_;
  Vector bias_;
  Ints start_;
};

// A square window that slides in registers, so each input is loaded once.
template <int kSize, int kStride>
void SlideStrip(const IntegerDepthwiseRow& row, int64_t channel) {
  constexpr int kPairs = (kSize + 1) / 2;
  const DepthwiseStrip strip(row, channel);
  const uint8_t* rows[2 * kPairs];
  Ints weights[kPairs][kSize];
  Ints window[kPairs][kSize];
  NNRT_UNROLL
  for (int i = 0; i < 2 * kPairs; ++i) rows[i] = row.rows[i] + channel;
  const auto load = [&](int pair, int64_t x) NNRT_INLINE_LAMBDA {
    return strip.Column(rows[2 * pair], rows[2 * pair + 1],
                        2 * pair + 1 < kSize, x);
  };
  int64_t left = -row.pad_left;
  NNRT_UNROLL
  for (int i = 0; i < kPairs * kSize; ++i) {
    const int tap = i % kSize;
    weights[i / kSize][tap] = strip.Weights(i);
    window[i / kSize][tap] =
        tap < kStride ? strip.start() : load(i / kSize, left + tap - kStride);
  }
  for (int64_t x = 0, end = row.output_width; x < end; ++x, left += kStride) {
    Ints sum = strip.start();
    NNRT_UNROLL
    for (int i = 0; i < kPairs * kSize; ++i) {
      const int pair = i / kSize;
      const int tap = i % kSize;
      window[pair][tap] = tap + kStride < kSize
                              ? window[pair][(tap + kStride) % kSize]
                              : load(pair, left + tap);
      sum = DotPairs(sum, window[pair][tap], weights[pair][tap]);
    }
    strip.Store(sum, x);
  }
}

void AnyStrip(const IntegerDepthwiseRow& row, int64_t channel) {
  const DepthwiseStrip strip(row, channel);
  for (int64_t x = 0; x < row.output_width; ++x) {
    Ints sum = strip.start();
    for (int64_t y = 0, index = 0; y < row.kernel_height; y += 2) {
      for (int64_t tap = 0; tap < row.kernel_width; ++tap) {
        const Ints column =
            strip.Column(row.rows[y] + channel, row.rows[y + 1] + channel, true,
                         x * row.stride - row.pad_left + tap * row.dilation);
        sum = DotPairs(sum, column, strip.Weights(index++));
      }
    }
    strip.Store(sum, x);
  }
}

void Depthwise(const IntegerDepthwiseRow& row) {
  auto* strip = AnyStrip;
  if (row.kernel_height == row.kernel_width && row.dilation == 1 &&
      row.stride <= 2) {
    if (row.kernel_width == 3) {
      strip = row.stride == 1 ? SlideStrip<3, 1> : SlideStrip<3, 2>;
    }
    if (row.kernel_width == 5) {
      strip = row.stride == 1 ? SlideStrip<5, 1> : SlideStrip<5, 2>;
    }
  }
  // The last vector may overlap the one before.
  for (int64_t channel = 0; channel < row.channels; channel += kLanes) {
    strip(row, std::min(channel, row.channels - kLanes));
  }
}
