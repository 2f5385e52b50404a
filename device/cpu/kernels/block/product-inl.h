// Products with narrow weights, for every format that Unpack knows.

// The steps of a panel's depth, from `k` on, that share their scales.
struct NarrowGroup {
  HWY_INLINE NarrowGroup(const NarrowPanels& b, int64_t k) {
    const int64_t index = (b.first + k) / b.group;
    end = std::min(b.depth, (index + 1) * b.group - b.first);
    offset = index * b.group_stride;
  }

  template <WeightFormat kFormat>
  HWY_INLINE Vector ZeroPoints(const NarrowPanels& b, int64_t column) const {
    return b.zero_points != nullptr
               ? WholeVector::Load(b.zero_points + offset + column)
               : Splat(TraitsOf(kFormat).middle);
  }
  template <WeightFormat kFormat>
  HWY_INLINE Vector Scales(const NarrowPanels& b, int64_t column) const {
    return TraitsOf(kFormat).is_scaled
               ? WholeVector::Load(b.scales + offset + column)
               : Splat(1);
  }

  int64_t end;
  int64_t offset;
};

template <WeightFormat kFormat>
void UnpackPanel(const NarrowPanels& shared, float* to) {
  constexpr WeightTraits kTraits = TraitsOf(kFormat);
  constexpr int kSteps = kTraits.per_element();
  const NarrowPanels b = shared;  // No store can alias a copy.
  const std::byte* from = b.codes;
  for (int64_t k = 0; k < b.depth;) {
    const NarrowGroup group(b, k);
    for (; k < group.end; k += kSteps) {
      for (int64_t i = 0; i < b.width; i += kLanes) {
        Vector weights[kSteps];
        Unpack<kFormat>(from, weights);
        from += kLanes * kTraits.element_bytes();
        NNRT_UNROLL
        for (int step = 0; step < kSteps; ++step) {
          if constexpr (kTraits.is_scaled) {
            weights[step] =
                hn::Mul(hn::Sub(weights[step], group.ZeroPoints<kFormat>(b, i)),
                        group.Scales<kFormat>(b, i));
          }
          WholeVector::Store(weights[step], to + (k + step) * b.width + i);
        }
      }
    }
  }
}

// A group's sum is scaled once, in place of each of its weights.
template <WeightFormat kFormat, int kRows, int kVectors, int kStreams,
          bool kCentres = TraitsOf(kFormat).is_scaled>
void NarrowThin(const float* a, int64_t a_stride, const NarrowPanels& b,
                float* totals, int64_t totals_stride) {
  constexpr WeightTraits kTraits = TraitsOf(kFormat);
  constexpr int kSteps = kTraits.per_element();
  // On AVX2 the subtraction competes with the widening, which sets the pace.
  if constexpr (kCentres && kTraits.middle == 0) {
    if (b.zero_points == nullptr) {
      NarrowThin<kFormat, kRows, kVectors, kStreams, false>(
          a, a_stride, b, totals, totals_stride);
      return;
    }
  }
  constexpr int kAll = kStreams * kVectors;
  constexpr int64_t kVectorBytes = kLanes * kTraits.element_bytes();
  // Far enough to cover the wait for memory.
  constexpr int64_t kAhead = 1024;
  const int64_t row_bytes = b.width * kTraits.element_bytes();
  const int64_t panel_bytes = b.panel_bytes;
  const auto column = [&](int v) NNRT_INLINE_LAMBDA {
    return v / kVectors * b.panel_columns + v % kVectors * kLanes;
  };
  const std::byte* row = b.codes;
  for (int64_t k = 0; k < b.depth;) {
    const NarrowGroup group(b, k);
    Vector zero_points[kAll];
    Vector sums[kRows][kAll];
    NNRT_UNROLL
    for (int v = 0; v < kAll; ++v) {
      zero_points[v] = group.ZeroPoints<kFormat>(b, column(v));
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) sums[r][v] = Zeros();
    }
    for (; k < group.end; k += kSteps, row += row_bytes) {
      NNRT_UNROLL
      for (int v = 0; v < kAll; ++v) {
        const std::byte* from =
            row + v / kVectors * panel_bytes + v % kVectors * kVectorBytes;
        if (v % kVectors * kVectorBytes % 64 == 0) {
          __builtin_prefetch(from + kAhead);
        }
        Vector weights[kSteps];
        Unpack<kFormat>(from, weights);
        NNRT_UNROLL
        for (int step = 0; step < kSteps; ++step) {
          const Vector weight =
              kCentres ? hn::Sub(weights[step], zero_points[v]) : weights[step];
          NNRT_UNROLL
          for (int r = 0; r < kRows; ++r) {
            sums[r][v] = hn::MulAdd(Splat(a[r * a_stride + k + step]), weight,
                                    sums[r][v]);
          }
        }
      }
    }
    NNRT_UNROLL
    for (int v = 0; v < kAll; ++v) {
      const Vector scale = group.Scales<kFormat>(b, column(v));
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        float* const total = totals + r * totals_stride + column(v);
        WholeVector::Store(
            hn::MulAdd(sums[r][v], scale, WholeVector::Load(total)), total);
      }
    }
  }
}

template <WeightFormat kFormat, int... kIndex>
NarrowKernels KernelsFor(std::integer_sequence<int, kIndex...> /*rows*/) {
  return {UnpackPanel<kFormat>,
          {NarrowThin<kFormat, kIndex + 1, kPanelVectors,
                      StreamsOfThinTile(kIndex + 1)>...},
          {NarrowThin<kFormat, kIndex + 1, 1, 1>...}};
}

void AddNarrowKernels(Kernels& kernels) {
  [&]<int... kIndex>(std::integer_sequence<int, kIndex...>) {
    ((kernels.narrow_gemm[kIndex] = KernelsFor<WeightFormat{kIndex}>(
          std::make_integer_sequence<int, kMaxThinRows>())),
     ...);
  }
  (std::make_integer_sequence<int, kWeightFormatCount>());
}
