// The register tile of every matrix product and dense convolution.

constexpr int kPanelVectors =
    HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3) ? 4 : 2;

template <int kRows, int kVectors>
struct TileSums {
  static constexpr int64_t kWidth = kVectors * kLanes;

  HWY_INLINE void Start(const Finish& finish, int64_t column) {
    NNRT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      const Vector bias = LoadBias(WholeVector(), finish, column + v * kLanes);
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) sums[r][v] = bias;
    }
  }

  HWY_INLINE void Step(const float* const (&a)[kRows], int64_t k,
                       const float* b) {
    Vector weights[kVectors];
    NNRT_UNROLL
    for (int v = 0; v < kVectors; ++v)
      weights[v] = WholeVector::Load(b + v * kLanes);
    NNRT_UNROLL
    for (int r = 0; r < kRows; ++r) {
      const Vector x = Splat(a[r][k]);
      NNRT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        sums[r][v] = hn::MulAdd(x, weights[v], sums[r][v]);
        Pin(sums[r][v]);
      }
    }
  }

  template <typename Body>
  HWY_INLINE void ForEach(const Body& body) {
    NNRT_UNROLL
    for (int r = 0; r < kRows; ++r) {
      NNRT_UNROLL
      for (int v = 0; v < kVectors; ++v) body(sums[r][v], r, v * kLanes);
    }
  }

  HWY_INLINE void Store(const GemmTile& tile, int64_t column) {
    if (const float* addend = tile.finish.addend; addend != nullptr) {
      const int64_t stride = tile.finish.addend_stride;
      ForEach([&](Vector& sum, int r, int64_t i) NNRT_INLINE_LAMBDA {
        sum = hn::Add(sum, WholeVector::Load(addend + column + r * stride + i));
      });
    }
    const Bounds bounds = tile.finish.bounds;
    float* const c = tile.c + column;
    const int64_t stride = tile.c_stride;
    ForEach([&](Vector& sum, int r, int64_t i) NNRT_INLINE_LAMBDA {
      WholeVector::Store(Limit(sum, bounds), c + r * stride + i);
    });
  }

  Vector sums[kRows][kVectors];
};

template <int kRows, int kVectors>
void Gemm(const GemmTile& tile) {
  using Sums = TileSums<kRows, kVectors>;
  constexpr int kUnroll = 4;
  const float* a[kRows];
  NNRT_UNROLL
  for (int r = 0; r < kRows; ++r) a[r] = tile.a[r];
  const float* b = tile.b;
  uintptr_t prefetch = tile.prefetch;
  const size_t prefetch_step = tile.prefetch_step;
  for (int64_t column = 0; column < tile.panels * Sums::kWidth;
       column += Sums::kWidth) {
    Sums sums;
    sums.Start(tile.finish, column);
    for (const Run* run = tile.runs; run != tile.runs + tile.run_count; ++run) {
      int64_t k = run->offset;
      const int64_t end = k + run->length;
      for (; k + kUnroll <= end; k += kUnroll, b += kUnroll * Sums::kWidth) {
        NNRT_UNROLL
        for (int i = 0; i < kUnroll; ++i) {
          if (i % DepthPerPrefetch(kRows) == 0) {
            // NOLINTNEXTLINE(performance-no-int-to-ptr): it may point nowhere.
            __builtin_prefetch(reinterpret_cast<const void*>(prefetch), 0, 2);
            prefetch += prefetch_step;
          }
          sums.Step(a, k + i, b + i * Sums::kWidth);
        }
      }
      for (; k < end; ++k, b += Sums::kWidth) sums.Step(a, k, b);
    }
    sums.Store(tile, column);
  }
}

void AddGemmKernels(Kernels& kernels) {
  kernels.panel_vectors = kPanelVectors;
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    ((kernels.gemm[kIndex / kPanelVectors][kIndex % kPanelVectors] =
          Gemm<kIndex / kPanelVectors + 1, kIndex % kPanelVectors + 1>),
     ...);
  }
  (std::make_integer_sequence<int, kMaxTileRows * kPanelVectors>());
}
