// Attention's own kernels. A few queries read each key and value once, so
// packing those would cost more than the products do.

// Lines of b are this far ahead when they are asked for.
constexpr int64_t kLinesAhead = 16;

template <typename Io>
HWY_INLINE Vector LoadLine(Io io, const float* from) {
  return io.Load(from);
}
HWY_INLINE Vector LoadLine(WholeVector /*io*/, const uint16_t* from) {
  return LoadHalves(from);
}
HWY_NOINLINE Vector LoadLine(PartVector io, const uint16_t* from) {
  uint16_t lanes[kLanes] = {};
  std::copy_n(from, io.count, lanes);
  return LoadHalves(lanes);
}

// Each is added up in the same order, however many there are.
template <int kCount>
HWY_INLINE void StoreSumsOf(const Vector (&v)[kCount], float* to) {
#if HWY_TARGET == HWY_AVX2
  const __m256 left = _mm256_hadd_ps(v[0].raw, v[1 % kCount].raw);
  const __m256 all = _mm256_hadd_ps(
      left,
      kCount > 2 ? _mm256_hadd_ps(v[2 % kCount].raw, v[3 % kCount].raw) : left);
  const __m128 sums =
      _mm_add_ps(_mm256_castps256_ps128(all), _mm256_extractf128_ps(all, 1));
  std::memcpy(to, &sums, kCount * sizeof(float));
#else
  NNRT_UNROLL
  for (int i = 0; i < kCount; ++i) to[i] = SumOf(v[i]);
#endif
}

template <int kRows, int kColumns, typename T>
HWY_INLINE void Dots(const float* const* a, const T* b, int64_t b_stride,
                     int64_t depth, float* const* y, int64_t column) {
  Vector sums[kRows][kColumns];
  NNRT_UNROLL
  for (int i = 0; i < kRows * kColumns; ++i) {
    sums[i / kColumns][i % kColumns] = Zeros();
  }
  ForEachVector(depth, [&](auto io, int64_t k) NNRT_INLINE_LAMBDA {
    NNRT_UNROLL
    for (int c = 0; c < kColumns; ++c) {
      const T* from = b + (column + c) * b_stride + k;
      __builtin_prefetch(from + kLinesAhead * b_stride);
      const Vector line = LoadLine(io, from);
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        sums[r][c] = hn::MulAdd(io.Load(a[r] + k), line, sums[r][c]);
      }
    }
  });
  NNRT_UNROLL
  for (int r = 0; r < kRows; ++r) StoreSumsOf(sums[r], y[r] + column);
}

template <int kRows, typename T>
void TimesColumns(const float* const* a, const void* matrix, int64_t b_stride,
                  int64_t depth, int64_t columns, float* const* y) {
  const auto* b = static_cast<const T*>(matrix);
  constexpr int kAtOnce = kRows > 3 ? 2 : 4;
  int64_t i = 0;
  for (; i + kAtOnce <= columns; i += kAtOnce) {
    Dots<kRows, kAtOnce>(a, b, b_stride, depth, y, i);
  }
  for (; i < columns; ++i) Dots<kRows, 1>(a, b, b_stride, depth, y, i);
}

// Adds rows [first, end) of b, weighted, to some vectors of y.
template <int kRows, int kVectors, typename Io, typename T>
HWY_INLINE void AddRows(Io io, const float* const* a, const T* b,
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
      const T* from = b + k * b_stride + column + v * kLanes;
      __builtin_prefetch(from + kLinesAhead * b_stride);
      const Vector line = LoadLine(io, from);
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

template <int kRows, typename T>
void TimesRows(const float* const* a, const void* matrix, int64_t b_stride,
               int64_t depth, int64_t columns, float* const* y) {
  const auto* b = static_cast<const T*>(matrix);
  // Enough sums to keep the multipliers busy, and few enough for the registers.
  constexpr int kVectors = kRows > 3 ? kPanelVectors : 4;
  constexpr int64_t kWidth = kVectors * kLanes;
  for (int r = 0; r < kRows; ++r) std::fill_n(y[r], columns, 0.0F);
  for (int64_t k = 0; k < depth; k += kLinesAhead) {
    const int64_t end = std::min(k + kLinesAhead, depth);
    int64_t done = 0;
    for (; done + kWidth <= columns; done += kWidth) {
      AddRows<kRows, kVectors>(WholeVector(), a, b, b_stride, k, end, y, done);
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

float Exponentiate(float* x, float scale, float& largest, int64_t count) {
  const Vector top = hn::MaxOfLanes(
      kFloats,
      Fold(
          count, Splat(largest),
          [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
            return hn::Mul(io.Load(x + i), Splat(scale));
          },
          [](Vector a, Vector b) NNRT_INLINE_LAMBDA { return hn::Max(a, b); }));
  largest = hn::GetLane(top);
  return static_cast<float>(
      SumTerms(count, [&](auto io, int64_t i) NNRT_INLINE_LAMBDA {
        const Vector power = Exp(hn::MulSub(io.Load(x + i), Splat(scale), top));
        io.Store(power, x + i);
        return power;
      }));
}

template <typename T, int... kIndex>
LooseKernels LooseKernelsFor(std::integer_sequence<int, kIndex...> /*rows*/) {
  return {{TimesRows<kIndex + 1, T>...}, {TimesColumns<kIndex + 1, T>...}};
}

void AddAttentionKernels(Kernels& kernels) {
  constexpr auto kRows = std::make_integer_sequence<int, kMaxLooseRows>();
  kernels.hide = Hide;
  kernels.exponentiate = Exponentiate;
  kernels.loose = LooseKernelsFor<float>(kRows);
  kernels.loose_halves = LooseKernelsFor<uint16_t>(kRows);
}
