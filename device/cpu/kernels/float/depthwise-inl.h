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
                      int64_t at, const float* weights,
                      Vector (&sums)[kStrip]) const {
    const int64_t channels = row.channels;
    Vector taps[kWidth];
    NNRT_UNROLL
    for (int tap = 0; tap < kWidth; ++tap) {
      taps[tap] = io.Load(weights + tap * channels);
    }
    NNRT_UNROLL
    for (int column = 0; column < kColumns; ++column, at += channels) {
      if (HWY_UNLIKELY((inside >> column & 1U) == 0)) continue;
      const Vector x = io.Load(input + at);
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

// The same for any width, stride and dilation.
struct AnyTaps {
  AnyTaps(const DepthwiseRow& /*row*/, int64_t first_column)
      : first(first_column) {}

  template <typename Io>
  HWY_INLINE void Add(Io io, const DepthwiseRow& row, const float* input,
                      int64_t at, const float* weights,
                      Vector (&sums)[kStrip]) const {
    for (int64_t tap = 0; tap < row.kernel_width; ++tap) {
      const Vector weight = io.Load(weights + tap * row.channels);
      NNRT_UNROLL
      for (int out = 0; out < kStrip; ++out) {
        const int64_t column = out * row.stride + tap * row.dilation;
        if (first + column < 0 || first + column >= row.input_width) continue;
        sums[out] = hn::MulAdd(io.Load(input + (at + column * row.channels)),
                               weight, sums[out]);
      }
    }
  }

  int64_t first;
};

template <typename Taps>
void DepthwiseStrips(const DepthwiseRow& shared) {
  const DepthwiseRow row = shared;  // No store can alias a copy.
  for (int64_t x = 0; x < row.output_width; x += kStrip) {
    const int64_t first = x * row.stride - row.pad_left;
    const int64_t count = row.output_width - x;
    const Taps taps(row, first);
    ForEachVector(row.channels, [&](auto io, int64_t c) NNRT_INLINE_LAMBDA {
      Vector sums[kStrip];
      const Vector bias = LoadBias(io, row.finish, c);
      NNRT_UNROLL
      for (Vector& sum : sums) sum = bias;
      for (int64_t ky = 0; ky < row.kernel_rows; ++ky) {
        taps.Add(io, row, row.input,
                 ky * row.input_row_stride + first * row.channels + c,
                 row.weights + ky * row.kernel_width * row.channels + c, sums);
      }
      NNRT_UNROLL
      for (int out = 0; out < kStrip; ++out) {
        if (HWY_UNLIKELY(out >= count)) break;
        io.Store(Finished(io, sums[out], row.finish, x + out, c),
                 row.output + (x + out) * row.channels + c);
      }
    });
  }
}

void Depthwise(const DepthwiseRow& row) {
  const auto is = [&](int width, int stride) {
    return row.dilation == 1 && row.kernel_width == width &&
           row.stride == stride;
  };
  if (is(3, 1)) return DepthwiseStrips<FixedTaps<3, 1>>(row);
  if (is(3, 2)) return DepthwiseStrips<FixedTaps<3, 2>>(row);
  if (is(5, 1)) return DepthwiseStrips<FixedTaps<5, 1>>(row);
  if (is(5, 2)) return DepthwiseStrips<FixedTaps<5, 2>>(row);
  if (is(7, 1)) return DepthwiseStrips<FixedTaps<7, 1>>(row);
  DepthwiseStrips<AnyTaps>(row);
}

void AddDepthwiseKernels(Kernels& kernels) { kernels.depthwise = Depthwise; }
