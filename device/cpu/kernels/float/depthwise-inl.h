// Depthwise convolution: a strip of neighbouring outputs, a vector of channels
// at a time.

// With five weights and an input, this fills AVX2's registers but for three.
constexpr int kStrip = 7;

// Adds one kernel row to a strip. Each input is loaded once, for all the
// outputs that it feeds. Bit i of `inside` tells that column i is not padding.
template <int kWidth, int kStride>
struct FixedTaps {
  static constexpr int kColumns = (kStrip - 1) * kStride + kWidth;

  FixedTaps(const DepthwiseRow& row, int64_t first) {
    const int64_t begin = std::clamp<int64_t>(-first, 0, kColumns);
    const int64_t end =
        std::clamp<int64_t>(row.input_width - first, begin, kColumns);
    inside = (1U << end) - (1U << begin);
  }

  template <typename Io>
  HWY_INLINE void Add(Io io, const DepthwiseRow& row, const float* input,
                      const float* weights, Vector (&sums)[kStrip]) const {
    Vector taps[kWidth];
    NNRT_UNROLL
    for (int tap = 0; tap < kWidth; ++tap) {
      taps[tap] = io.Load(weights + tap * row.channels);
    }
    // Or the compiler keeps a flag and an address for each column, and spills
    // them.
    uint32_t bits = inside;
    asm volatile("" : "+r"(bits));
    NNRT_UNROLL
    for (int column = 0; column < kColumns; ++column, input += row.input_step) {
      asm("" : "+r"(input));
      if (HWY_UNLIKELY((bits >> column & 1U) == 0)) continue;
      const Vector x = io.Load(input);
      NNRT_UNROLL
      for (int out = 0; out < kStrip; ++out) {
        const int tap = column - out * kStride;
        if (tap >= 0 && tap < kWidth) {
          Accumulate(x, taps[tap], sums[out]);
        }
      }
    }
  }

  uint32_t inside;
};

// The same for any width without stride or dilation, a few taps at a time.
struct WideTaps {
  WideTaps(const DepthwiseRow& /*row*/, int64_t first_column)
      : first(first_column) {}

  template <typename Io>
  HWY_INLINE void Add(Io io, const DepthwiseRow& row, const float* input,
                      const float* weights, Vector (&sums)[kStrip]) const {
    int64_t tap = 0;
    const auto take = [&]<int kWidth>() NNRT_INLINE_LAMBDA {
      for (; tap + kWidth <= row.kernel_width; tap += kWidth) {
        FixedTaps<kWidth, 1>(row, first + tap)
            .Add(io, row, input + tap * row.input_step,
                 weights + tap * row.channels, sums);
      }
    };
    take.template operator()<5>();
    take.template operator()<2>();
    take.template operator()<1>();
  }

  int64_t first;
};

// The same for any width, stride and dilation.
struct AnyTaps {
  AnyTaps(const DepthwiseRow& /*row*/, int64_t first_column)
      : first(first_column) {}

  template <typename Io>
  HWY_INLINE void Add(Io io, const DepthwiseRow& row, const float* input,
                      const float* weights, Vector (&sums)[kStrip]) const {
    for (int64_t tap = 0; tap < row.kernel_width; ++tap) {
      const Vector weight = io.Load(weights + tap * row.channels);
      NNRT_UNROLL
      for (int out = 0; out < kStrip; ++out) {
        const int64_t column = out * row.stride + tap * row.dilation;
        if (static_cast<uint64_t>(first + column) >=
            static_cast<uint64_t>(row.input_width)) {
          continue;
        }
        Accumulate(io.Load(input + column * row.input_step), weight, sums[out]);
      }
    }
  }

  int64_t first;
};

// Stores `count` outputs, from pixel `x` and channel `c` on.
template <typename Io>
HWY_INLINE void FinishStrip(Io io, const DepthwiseRow& row, int64_t x,
                            int64_t c, int64_t count, Vector (&sums)[kStrip]) {
  if (HWY_UNLIKELY(row.scales != nullptr)) {
    const Vector bias = LoadBias(io, row.finish, c);
    NNRT_UNROLL
    for (Vector& sum : sums) {
      sum = hn::MulAdd(sum, io.Load(row.scales + c), bias);
    }
  }
  float* to = row.output + x * row.output_step + c;
  NNRT_UNROLL
  for (int out = 0; out < kStrip; ++out, to += row.output_step) {
    asm("" : "+r"(to));
    if (HWY_UNLIKELY(out >= count)) break;
    io.Store(Finished(io, sums[out], row.finish, x + out, c), to);
  }
}

template <typename Taps>
void DepthwiseStrips(const DepthwiseRow& shared) {
  const DepthwiseRow row = shared;  // No store can alias a copy.
  const auto lanes = hn::Iota(kLaneInts, 0);
  const auto within = hn::Set(kLaneInts, static_cast<int32_t>(row.group - 1));
  const auto next = hn::IndicesFromVec(
      kFloats, hn::Or(hn::AndNot(within, lanes),
                      hn::And(hn::Add(lanes, hn::Set(kLaneInts, 1)), within)));
  for (int64_t x = 0; x < row.output_width; x += kStrip) {
    const int64_t first = x * row.stride - row.pad_left;
    const Taps taps(row, first);
    ForEachVector(row.channels, [&](auto io, int64_t c) NNRT_INLINE_LAMBDA {
      Vector sums[kStrip];
      const Vector start =
          row.scales == nullptr ? LoadBias(io, row.finish, c) : Zeros();
      NNRT_UNROLL
      for (Vector& sum : sums) sum = start;
      for (int64_t turn = 0;;) {
        const float* input = row.input + first * row.input_step + c;
        const float* weights = row.weights + turn * row.turn_stride + c;
        for (int64_t ky = 0; ky < row.kernel_rows; ++ky) {
          taps.Add(io, row, input, weights, sums);
          input += row.input_row_stride;
          weights += row.kernel_width * row.channels;
        }
        if (row.group == 1) break;
        NNRT_UNROLL
        for (Vector& sum : sums) sum = hn::TableLookupLanes(sum, next);
        if (++turn == row.group) break;
      }
      FinishStrip(io, row, x, c, row.output_width - x, sums);
    });
  }
}

void DepthwiseSpaced(const DepthwiseRow& row) {
  const auto is = [&](int width, int stride) {
    return row.dilation == 1 && row.kernel_width == width &&
           row.stride == stride;
  };
  if (is(3, 1)) return DepthwiseStrips<FixedTaps<3, 1>>(row);
  if (is(3, 2)) return DepthwiseStrips<FixedTaps<3, 2>>(row);
  if (is(5, 1)) return DepthwiseStrips<FixedTaps<5, 1>>(row);
  if (is(5, 2)) return DepthwiseStrips<FixedTaps<5, 2>>(row);
  if (is(7, 1)) return DepthwiseStrips<FixedTaps<7, 1>>(row);
  if (row.dilation == 1 && row.stride == 1) {
    return DepthwiseStrips<WideTaps>(row);
  }
  DepthwiseStrips<AnyTaps>(row);
}

// One channel has its outputs in the lanes, each summed in the same order. The
// inputs are sorted by their phase of the stride first, some taps at a time.
constexpr int64_t kMostSignalStride = 4;
void FilterSignal(const DepthwiseRow& row) {
  constexpr int64_t kOutputs = kStrip * kLanes;
  constexpr int64_t kTurns = 256;
  const int64_t stride = row.stride;
  const float bias = row.finish.bias != nullptr ? *row.finish.bias : 0;
  float phases[kMostSignalStride][kOutputs + kTurns];
  for (int64_t x = 0; x < row.output_width; x += kOutputs) {
    Vector sums[kStrip];
    NNRT_UNROLL
    for (Vector& sum : sums) sum = Splat(bias);
    for (int64_t ky = 0; ky < row.kernel_rows; ++ky) {
      const float* const line = row.input + ky * row.input_row_stride;
      for (int64_t first = 0; first < row.kernel_width;
           first += kTurns * stride) {
        const int64_t taps =
            std::min(kTurns * stride, row.kernel_width - first);
        int64_t column = x * stride - row.pad_left + first;
        for (int64_t i = 0; i < kOutputs + (taps - 1) / stride; ++i) {
          for (int64_t phase = 0; phase < stride; ++phase, ++column) {
            phases[phase][i] =
                column >= 0 && column < row.input_width ? line[column] : 0;
          }
        }
        const float* const weights =
            row.weights + ky * row.kernel_width + first;
        for (int64_t tap = 0, phase = 0, turn = 0; tap < taps; ++tap) {
          NNRT_UNROLL
          for (int i = 0; i < kStrip; ++i) {
            sums[i] =
                hn::MulAdd(WholeVector::Load(&phases[phase][turn + i * kLanes]),
                           Splat(weights[tap]), sums[i]);
          }
          if (++phase < stride) continue;
          phase = 0;
          ++turn;
        }
      }
    }
    float results[kOutputs];
    NNRT_UNROLL
    for (int i = 0; i < kStrip; ++i) {
      WholeVector::Store(Limit(sums[i], row.finish.bounds),
                         results + i * kLanes);
    }
    std::copy_n(results, std::min(kOutputs, row.output_width - x),
                row.output + x);
  }
}

// A dilated row is several plain ones, interleaved.
void Depthwise(const DepthwiseRow& row) {
  const int64_t phases = row.dilation;
  if (row.input_step == 1 && row.output_step == 1 && phases == 1 &&
      row.kernel_width >= 8 && row.stride <= kMostSignalStride &&
      row.scales == nullptr && row.finish.addend == nullptr) {
    return FilterSignal(row);
  }
  if (phases == 1 || row.stride != 1) {
    return DepthwiseSpaced(row);
  }
  DepthwiseRow part = row;
  part.input_step *= phases;
  part.output_step *= phases;
  part.dilation = 1;
  part.finish.addend_stride *= phases;
  for (int64_t phase = 0; phase < std::min(phases, row.output_width); ++phase) {
    part.pad_left = (row.pad_left - phase + phases - 1) / phases;
    const int64_t first = phase - row.pad_left + part.pad_left * phases;
    part.input = row.input + first * row.input_step;
    part.input_width = (row.input_width - first + phases - 1) / phases;
    part.output = row.output + phase * row.output_step;
    part.output_width = (row.output_width - phase + phases - 1) / phases;
    if (row.finish.addend != nullptr) {
      part.finish.addend = row.finish.addend + phase * row.finish.addend_stride;
    }
    DepthwiseSpaced(part);
  }
}

void AddDepthwiseKernels(Kernels& kernels) { kernels.depthwise = Depthwise; }
