// Attention's own kernels. A few queries read each key and value once, so
// packing those would cost more than the products do.

// Lines of b are this far ahead when they are asked for.
constexpr int64_t kLinesAhead = 16;

template <int kRows, int kColumns>
HWY_INLINE void Dots(const float* const* a, const float* b, int64_t b_stride,
                     int64_t depth, float* const* y, int64_t column) {
  Vector sums[kRows][kColumns];
  NNRT_UNROLL
  for (int i = 0; i < kRows * kColumns; ++i) {
    sums[i / kColumns][i % kColumns] = Zeros();
  }
  ForEachVector(depth, [&](auto io, int64_t k) NNRT_INLINE_LAMBDA {
    NNRT_UNROLL
    for (int c = 0; c < kColumns; ++c) {
      const float* from = b + (column + c) * b_stride + k;
      __builtin_prefetch(from + kLinesAhead * b_stride);
      const Vector line = io.Load(from);
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        sums[r][c] = hn::MulAdd(io.Load(a[r] + k), line, sums[r][c]);
      }
    }
  });
  NNRT_UNROLL
  for (int i = 0; i < kRows * kColumns; ++i) {
    y[i / kColumns][column + i % kColumns] =
        SumOf(sums[i / kColumns][i % kColumns]);
  }
}

template <int kRows>
void TimesColumns(const float* const* a, const float* b, int64_t b_stride,
                  int64_t depth, int64_t columns, float* const* y) {
  constexpr int kAtOnce = kRows > 2 ? 2 : 4;
  int64_t i = 0;
  for (; i + kAtOnce <= columns; i += kAtOnce) {
    Dots<kRows, kAtOnce>(a, b, b_stride, depth, y, i);
  }
  for (; i < columns; ++i) Dots<kRows, 1>(a, b, b_stride, depth, y, i);
}

// Adds rows [first, end) of b, weighted, to some vectors of y.
template <int kRows, int kVectors, typename Io>
HWY_INLINE void AddRows(Io io, const float* const* a, const float* b,
                        int64_t b_stride, int64_t first, int64_t end,
                        float* const* y, int64_t column) {
  Vector sums[kRows][kVectors];
  NNRT_UNROLL
  for (int i = 0; i < kRows * kVectors; ++i) {
    sums[i / kVectors][i % kVectors] = Zeros();
  }
  for (int64_t k = first; k < end; ++k) {
    NNRT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const float* from = b + k * b_stride + column + v * kLanes;
      __builtin_prefetch(from + kLinesAhead * b_stride);
      const Vector line = io.Load(from);
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        sums[r][v] = hn::MulAdd(Splat(a[r][k]), line, sums[r][v]);
      }
    }
  }
  NNRT_UNROLL
  for (int i = 0; i < kRows * kVectors; ++i) {
    float* const to = y[i / kVectors] + column + i % kVectors * kLanes;
    io.Store(hn::Add(io.Load(to), sums[i / kVectors][i % kVectors]), to);
  }
}

template <int kRows>
void TimesRows(const float* const* a, const float* b, int64_t b_stride,
               int64_t depth, int64_t columns, float* const* y) {
  constexpr int64_t kWidth = kPanelVectors * kLanes;
  for (int r = 0; r < kRows; ++r) std::fill_n(y[r], columns, 0.0F);
  for (int64_t k = 0; k < depth; k += kLinesAhead) {
    const int64_t end = std::min(k + kLinesAhead, depth);
    int64_t done = 0;
    for (; done + kWidth <= columns; done += kWidth) {
      AddRows<kRows, kPanelVectors>(WholeVector(), a, b, b_stride, k, end, y,
                                    done);
    }
    ForEachVector(columns - done, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
      AddRows<kRows, 1>(io, a, b, b_stride, k, end, y, done + i);
    });
  }
}

void Hide(float* x, float scale, const float* bias, const uint8_t* mask,
          bool hides, float fill, int64_t count) {
  uint8_t rest[kLanes] = {};
  std::copy(mask + count / kLanes * kLanes, mask + count, rest);
  ForEachVector(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
    const auto is_false = hn::RebindMask(
        kFloats,
        hn::Eq(LoadPromoted<uint8_t>(i + kLanes <= count ? mask + i : rest),
               hn::Zero(kLaneInts)));
    Vector score = hn::Mul(io.Load(x + i), Splat(scale));
    if (bias != nullptr) score = hn::Add(score, io.Load(bias + i));
    io.Store(hides ? hn::IfThenElse(is_false, score, Splat(fill))
                   : hn::IfThenElse(is_false, Splat(fill), score),
             x + i);
  });
}

void AddAttentionKernels(Kernels& kernels) {
  kernels.hide = Hide;
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    ((kernels.times_rows[kIndex] = TimesRows<kIndex + 1>,
      kernels.times_columns[kIndex] = TimesColumns<kIndex + 1>),
     ...);
  }
  (std::make_integer_sequence<int, kMaxLooseRows>());
}
