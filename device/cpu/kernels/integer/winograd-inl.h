// The transforms of Winograd convolution in integers; winograd.h says why they
// are exact. All arithmetic wraps.

// Turns a line of kSide + 2 cells, `step` apart, into as many points.
template <int kSide, typename V>
HWY_INLINE void CellsToPoints(V* line, int step) {
  const auto at = [&](int i)
                      NNRT_INLINE_LAMBDA -> V& { return line[i * step]; };
  const V d0 = at(0);
  const V d1 = at(1);
  const V d2 = at(2);
  const V d3 = at(3);
  if constexpr (kSide == 2) {
    at(0) = hn::Sub(d0, d2);
    at(1) = hn::Add(d1, d2);
    at(2) = hn::Sub(d2, d1);
    at(3) = hn::Sub(d1, d3);
  } else {
    const V near_even = hn::Sub(at(4), hn::ShiftLeft<2>(d2));
    const V near_odd = hn::Sub(d3, hn::ShiftLeft<2>(d1));
    const V far_even = hn::Sub(at(4), d2);
    const V odd = hn::Sub(d3, d1);
    at(0) = hn::Add(hn::ShiftLeft<2>(hn::Sub(d0, d2)), far_even);
    at(1) = hn::Add(near_even, near_odd);
    at(2) = hn::Sub(near_even, near_odd);
    at(3) = hn::Add(far_even, hn::Add(odd, odd));
    at(4) = hn::Sub(far_even, hn::Add(odd, odd));
    at(5) = hn::Sub(hn::Sub(at(5), d3), hn::ShiftLeft<2>(odd));
  }
}

// Turns a line of points into kSide outputs, in the place of the first ones.
template <int kSide>
HWY_INLINE void PointsToOutputs(Ints* line, int step) {
  const auto at = [&](int i)
                      NNRT_INLINE_LAMBDA -> Ints& { return line[i * step]; };
  const Ints near_even = hn::Add(at(1), at(2));
  const Ints near_odd = hn::Sub(at(1), at(2));
  if constexpr (kSide == 2) {
    at(0) = hn::Add(at(0), near_even);
    at(1) = hn::Sub(near_odd, at(3));
  } else {
    const Ints far_even = hn::Add(at(3), at(4));
    const Ints far_odd = hn::ShiftLeft<1>(hn::Sub(at(3), at(4)));
    at(0) = hn::Add(at(0), hn::Add(near_even, far_even));
    at(1) = hn::Add(near_odd, far_odd);
    at(2) = hn::Add(near_even, hn::ShiftLeft<2>(far_even));
    at(3) = hn::Add(near_odd, hn::ShiftLeft<2>(hn::Add(far_odd, at(5))));
  }
}

template <int kSide>
void WinogradInput(const uint8_t* const* cells, int64_t channels, ByteCode code,
                   int16_t* points, int64_t point_stride) {
  constexpr int kSpan = kSide + 2;
  constexpr hn::ScalableTag<int16_t> kShorts;
  constexpr int64_t kCount = hn::MaxLanes(kShorts);
  const auto flip = hn::Set(kShorts, static_cast<int16_t>(code.flip));
  const auto zero = hn::Set(kShorts, static_cast<int16_t>(code.zero));
  for (int64_t next = 0; next < channels; next += kCount) {
    // The last vector may overlap the one before.
    const int64_t c = std::min(next, channels - kCount);
    hn::Vec<decltype(kShorts)> tile[kSpan * kSpan];
    for (int y = 0; y < kSpan; ++y) {
      NNRT_UNROLL
      for (int x = 0; x < kSpan; ++x) {
        const auto bytes = hn::LoadU(hn::Rebind<uint8_t, decltype(kShorts)>(),
                                     cells[y * kSpan + x] + c);
        tile[y * kSpan + x] =
            hn::Sub(hn::Xor(hn::PromoteTo(kShorts, bytes), flip), zero);
      }
      CellsToPoints<kSide>(tile + y * kSpan, 1);
    }
    for (int x = 0; x < kSpan; ++x) {
      CellsToPoints<kSide>(tile + x, kSpan);
      NNRT_UNROLL
      for (int y = 0; y < kSpan; ++y) {
        hn::StoreU(tile[y * kSpan + x], kShorts,
                   points + (y * kSpan + x) * point_stride + c);
      }
    }
  }
}

template <int kSide>
void WinogradOutput(const IntegerWinogradTile& given) {
  constexpr int kSpan = kSide + 2;
  const IntegerWinogradTile job =
      given;  // The stores could alias the original.
  const SumsOutput output = *job.output;
  const Rounder round(output.rounding);
  ForEachVector(job.channels, [&](auto io, int64_t c) NNRT_INLINE_LAMBDA {
    Ints tile[kSpan * kSpan];
    for (int x = 0; x < kSpan; ++x) {
      NNRT_UNROLL
      for (int y = 0; y < kSpan; ++y) {
        tile[y * kSpan + x] =
            LoadInts(job.points + (y * kSpan + x) * job.point_stride + c);
      }
      PointsToOutputs<kSide>(tile + x, kSpan);
    }
    const Vector scale = io.Load(output.scales + job.channel + c);
    const Vector bias = LoadIntegerBias(io, output, job.channel + c);
    for (int64_t y = 0; y < job.rows; ++y) {
      Ints* const line = tile + y * kSpan;
      PointsToOutputs<kSide>(line, 1);
      NNRT_UNROLL
      for (int x = 0; x < kSide; ++x) {
        if (x >= job.columns) break;
        constexpr int32_t kInverseOfNine = 0x38e38e39;
        const Ints sum = hn::ShiftRight<WinogradShift(kSide)>(
            kSide == 2 ? line[x] : hn::Mul(line[x], SplatInt(kInverseOfNine)));
        StoreBytes(io, round(hn::Add(ToFloats(sum), bias), scale),
                   job.first + (y * job.output_width + x) * output.stride + c);
      }
    }
  });
}
