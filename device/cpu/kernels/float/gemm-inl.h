// The register tile of every matrix product and dense convolution.

constexpr int kPanelVectors = kHas32Registers ? 4 : 2;

// Repeats one float, or two.
template <int kCount>
HWY_INLINE Vector SplatGroup(const float* from) {
  std::conditional_t<kCount == 1, float, double> group;
  std::memcpy(&group, from, sizeof group);
  return hn::BitCast(kFloats,
                     hn::Set(hn::ScalableTag<decltype(group)>(), group));
}

// The sums of kRows rows and kStreams panels of kVectors vectors.
template <int kRows, int kVectors, int kStreams>
struct TileSums {
  static constexpr int64_t kPanel = kVectors * kLanes;
  static constexpr int64_t kWidth = kStreams * kPanel;

  // An implicit one would be compiled for another instruction set.
  HWY_INLINE TileSums() {}  // NOLINT(modernize-use-equals-default)

  HWY_INLINE void Start() {
    NNRT_UNROLL
    for (int v = 0; v < kStreams * kVectors; ++v) {
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) sums[r][v] = Zeros();
    }
  }

  // Takes kDepth steps at once, in neighbouring lanes.
  template <int kDepth = 1>
  HWY_INLINE void Step(const float* const (&a)[kRows], int64_t k,
                       const float* b, int64_t panel_stride) {
    NNRT_UNROLL
    for (int stream = 0; stream < kStreams; ++stream, b += panel_stride) {
      Vector weights[kVectors];
      NNRT_UNROLL
      for (int v = 0; v < kVectors; ++v) {
        weights[v] = WholeVector::Load(b + v * kLanes);
      }
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const Vector x = SplatGroup<kDepth>(a[r] + k);
        NNRT_UNROLL
        for (int v = 0; v < kVectors; ++v) {
          Accumulate(x, weights[v], sums[r][stream * kVectors + v]);
        }
      }
    }
  }

  // Calls body(io, sum, address) for the sums and a matrix that they lie over.
  template <typename Last, typename T, typename Body>
  HWY_INLINE void Over(Last last, T* matrix, int64_t stride, const Body& body) {
    constexpr int kLast = kStreams * kVectors - 1;
    NNRT_UNROLL
    for (int r = 0; r < kRows; ++r, matrix += stride) {
      NNRT_UNROLL
      for (int v = 0; v < kLast; ++v) {
        body(WholeVector(), sums[r][v], matrix + v * kLanes);
      }
      body(last, sums[r][kLast], matrix + kLast * kLanes);
    }
  }

  // The rows of C are too far apart for the CPU to foresee. Asked for before
  // the sums are made, they arrive in time.
  HWY_INLINE void PrefetchRows(const float* matrix, int64_t stride) const {
    NNRT_UNROLL
    for (int r = 0; r < kRows; ++r, matrix += stride) {
      __builtin_prefetch(matrix + kWidth - 1);
    }
  }

  HWY_INLINE void Store(const GemmTile& tile, int64_t row, int64_t column) {
    const Finish& finish = tile.finish;
    const auto last = [&]() NNRT_INLINE_LAMBDA {
      if constexpr (kIsAvx512) {
        return PartVector{tile.last_lanes};
      } else {
        return WholeVector();
      }
    }();
    const auto add =
        [](auto io, Vector& sum, const float* at)
            NNRT_INLINE_LAMBDA { sum = hn::Add(sum, io.Load(at)); };
    // Last, since a sum that starts from a large bias rounds each of its terms
    // to the bias's precision.
    if (finish.bias != nullptr) Over(last, finish.bias + column, 0, add);
    if (finish.addend != nullptr) {
      Over(last, finish.addend + row * finish.addend_stride + column,
           finish.addend_stride, add);
    }
    float* const c = tile.c + row * tile.c_stride + column;
    const auto change = [&](const auto& function) NNRT_INLINE_LAMBDA {
      NNRT_UNROLL
      for (int i = 0; i < kRows * kStreams * kVectors; ++i) {
        Vector& sum = sums[i % kRows][i / kRows];
        sum = function(sum);
      }
    };
    const auto [low, high] = finish.bounds;
    if (low != Bounds().low) {
      change([v = Splat(low)](Vector x)
                 NNRT_INLINE_LAMBDA { return AtLeast(x, v); });
    }
    if (high != Bounds().high) {
      change([v = Splat(high)](Vector x)
                 NNRT_INLINE_LAMBDA { return AtMost(x, v); });
    }
    Over(last, c, tile.c_stride,
         [](auto io, Vector& sum, float* at)
             NNRT_INLINE_LAMBDA { io.Store(sum, at); });
  }

  Vector sums[kRows][kStreams * kVectors];
};

// Adds up the neighbouring lanes of sums that were taken in pairs.
template <int kRows, int kHalves, int kVectors>
HWY_INLINE void AddPairs(const TileSums<kRows, kHalves, 1>& halves,
                         TileSums<kRows, kVectors, 1>& whole) {
#if HWY_TARGET != HWY_SCALAR
  NNRT_UNROLL
  for (int i = 0; i < kRows * kVectors; ++i) {
    const Vector* const row = halves.sums[i / kVectors];
    const Vector low = row[i % kVectors * 2];
    const Vector high = row[std::min(i % kVectors * 2 + 1, kHalves - 1)];
    whole.sums[i / kVectors][i % kVectors] = hn::Add(
        hn::ConcatEven(kFloats, high, low), hn::ConcatOdd(kFloats, high, low));
  }
#endif
}

// With a kDepth of 2, for one panel in pairs.
template <int kRows, int kVectors, int kStreams = 1, int kDepth = 1>
void Gemm(const GemmTile& shared) {
  using Sums = TileSums<kRows, kVectors, kStreams>;
  constexpr int kUnroll = kStreams == 1 && kDepth == 1 ? 4 : 1;
  // GCC would keep what it read of the tile, and these counts, in vector
  // registers. The next tile's addresses would then wait for this one's sums.
  const GemmTile* tile = &shared;
  volatile int64_t index = 0;
  volatile int64_t panel = 0;
  const float* a[kRows];
  NNRT_UNROLL
  for (int r = 0; r < kRows; ++r) a[r] = tile->a[r];
  uintptr_t prefetch = tile->prefetch;
  const auto draw_in = [&]() NNRT_INLINE_LAMBDA {
    // NOLINTNEXTLINE(performance-no-int-to-ptr): it may point nowhere.
    __builtin_prefetch(reinterpret_cast<const void*>(prefetch), 0, 2);
    prefetch += tile->prefetch_step;
  };
  const auto hide = [](auto& value) NNRT_INLINE_LAMBDA {
    asm volatile("" : "+r"(value));
  };
  do {
    hide(tile);
    const float* b = tile->b + panel * tile->panel_stride;
    Sums sums;
    sums.Start();
    TileSums<kRows, CeilDiv(kVectors, kDepth), kStreams> whole;
    whole.PrefetchRows(
        tile->c + index * kRows * tile->c_stride + panel * Sums::kPanel,
        tile->c_stride);
    const Run* run = tile->runs;
    do {
      hide(tile);
      const int64_t b_step = kDepth == 1 ? Sums::kPanel : tile->panel_stride;
      int64_t k = run->offset + index * tile->a_step;
      const int64_t end = k + run->length;
      for (; k + kUnroll * kDepth <= end; k += kUnroll * kDepth) {
        if (kIsAvx512 && kUnroll > 1 && kVectors > 2 && tile->adds_prefetches) {
          NNRT_UNROLL
          for (int i = 0; i < kExtraPrefetches; ++i) draw_in();
        }
        NNRT_UNROLL
        for (int i = 0; i < kUnroll; ++i, b += b_step) {
          if (kStreams == 1 && i % DepthPerPrefetch(kRows) == 0) draw_in();
          sums.template Step<kDepth>(a, k + i, b, tile->panel_stride);
        }
        // Or their last values are worked out again, with products.
        hide(k), hide(b), hide(prefetch);
      }
      for (; kUnroll > 1 && k < end; ++k, b += b_step) {
        sums.Step(a, k, b, tile->panel_stride);
        hide(b);
      }
    } while (++run != tile->runs + tile->run_count);
    hide(tile);
    if constexpr (kDepth == 1) {
      sums.Store(*tile, index * kRows, panel * Sums::kPanel);
    } else {
      AddPairs(sums, whole);
      whole.Store(*tile, index * kRows, 0);
    }
    panel = panel + kStreams;
    if (panel < tile->panels) continue;
    panel = 0;
    index = index + 1;
  } while (index < tile->tiles);
}

#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
void AddPairedKernels(Kernels& kernels) {
  [&]<int... kRow>(std::integer_sequence<int, kRow...>) {
    ((kernels.paired_gemm[kRow][1] = Gemm<kRow + 1, 2, 1, 2>), ...);
    if constexpr (kIsAvx512) {
      ((kernels.paired_gemm[kRow][0] = Gemm<kRow + 1, 1, 1, 2>), ...);
      ((kernels.paired_gemm[kRow][2] = Gemm<kRow + 1, 3, 1, 2>), ...);
    }
  }
  (std::make_integer_sequence<int, kMaxTileRows>());
}
#else
void AddPairedKernels(Kernels& /*kernels*/) {}
#endif

// Every tile has kMaxTileRows, of which the first `rows` count.
template <int kColumns>
void SlimGemm(const GemmTile& tile, int64_t rows) {
  const Finish finish = tile.finish;
  const int64_t b_stride = tile.panel_stride;
  const float* a[kMaxTileRows];
  NNRT_UNROLL
  for (int r = 0; r < kMaxTileRows; ++r) a[r] = tile.a[r < rows ? r : 0];
  for (int64_t index = 0; index < tile.tiles; ++index) {
    Vector parts[kMaxTileRows * kColumns];
    NNRT_UNROLL
    for (int i = 0; i < kMaxTileRows * kColumns; ++i) parts[i] = Zeros();
    const float* b = tile.b;
    for (const Run* run = tile.runs; run != tile.runs + tile.run_count;
         b += run++->length) {
      const int64_t first = run->offset + index * tile.a_step;
      ForEachVector(run->length, [&](auto io, int64_t k) NNRT_INLINE_LAMBDA {
        Vector weights[kColumns];
        NNRT_UNROLL
        for (int c = 0; c < kColumns; ++c) {
          weights[c] = io.Load(b + c * b_stride + k);
          Pin(weights[c]);
        }
        NNRT_UNROLL
        for (int r = 0; r < kMaxTileRows; ++r) {
          Vector x = io.Load(a[r] + first + k);
          Pin(x);
          NNRT_UNROLL
          for (int c = 0; c < kColumns; ++c) {
            Vector& part = parts[r * kColumns + c];
            part = hn::MulAdd(x, weights[c], part);
          }
        }
      });
    }
    float sums[kMaxTileRows * kColumns];
    NNRT_UNROLL
    for (int i = 0; i < kMaxTileRows * kColumns; ++i) {
      sums[i] = SumOf(parts[i]);
    }
    for (int64_t i = 0; i < rows * kColumns; ++i) {
      const int64_t row = index * rows + i / kColumns;
      const int64_t c = i % kColumns;
      float sum = finish.bias != nullptr ? sums[i] + finish.bias[c] : sums[i];
      if (finish.addend != nullptr) {
        sum += finish.addend[row * finish.addend_stride + c];
      }
      tile.c[row * tile.c_stride + c] =
          std::min(std::max(sum, finish.bounds.low), finish.bounds.high);
    }
  }
}

void AddGemmKernels(Kernels& kernels) {
  kernels.panel_vectors = kPanelVectors;
  kernels.spares_lanes = kIsAvx512;
  AddPairedKernels(kernels);
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    ((kernels.gemm[kIndex / kPanelVectors][kIndex % kPanelVectors] =
          Gemm<kIndex / kPanelVectors + 1, kIndex % kPanelVectors + 1>),
     ...);
  }
  (std::make_integer_sequence<int, kMaxTileRows * kPanelVectors>());
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    ((kernels.thin_gemm[kIndex] =
          Gemm<kIndex + 1, kPanelVectors, StreamsOfThinTile(kIndex + 1)>),
     ...);
  }
  (std::make_integer_sequence<int, kMaxThinRows>());
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    ((kernels.slim_gemm[kIndex] = SlimGemm<kIndex + 1>), ...);
  }
  (std::make_integer_sequence<int, kLanes / 4>());
}
