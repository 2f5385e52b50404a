// The rounding of inputs to 8 bits, and the tile that multiplies them.

// How a run's products of weights and inputs are summed, exactly. `kQuads` has
// the instruction that sums four products of bytes.
template <bool kAreBytes, bool kQuads>
struct RunSums {
  // Otherwise x86 multiplies an unsigned byte by a signed one, and adds pairs
  // into 16 bits. Once centred, a whole run of narrow codes fits those.
  static constexpr bool kInHalves = NNRT_X86_VECTORS && !kQuads && !kAreBytes;
  // Whether bytes are made unsigned. Narrower codes always are.
  static constexpr bool kLiftsBytes = NNRT_X86_VECTORS && kQuads;

  static HWY_INLINE Ints Prepare(Ints codes) {
    return kAreBytes && kLiftsBytes ? hn::Xor(codes, SplatInt(~0x7f7f7f7f))
                                    : codes;
  }

#if NNRT_X86_VECTORS
  static HWY_INLINE Ints Add(Ints sum, Ints weights, Ints x) {
    if constexpr (kQuads) return DotQuads(sum, weights, x);
    const hn::Repartition<int16_t, decltype(kInts)> halves;
    if constexpr (kInHalves) {
      return hn::BitCast(
          kInts, hn::Add(hn::BitCast(halves, sum),
                         hn::BitCast(halves, PairsOfProducts(weights, x))));
    }
    // Two products of unsigned bytes could overflow, so the inputs take the
    // weights' signs. Two sets of narrow codes are slower.
    const hn::Repartition<int8_t, decltype(kInts)> bytes;
#if HWY_TARGET == HWY_AVX3
    const Ints turned = {_mm512_mask_sub_epi8(x.raw,
                                              _mm512_movepi8_mask(weights.raw),
                                              _mm512_setzero_si512(), x.raw)};
#elif HWY_TARGET == HWY_AVX2
    const Ints turned = {_mm256_sign_epi8(x.raw, weights.raw)};
#else
    const Ints turned = {_mm_sign_epi8(x.raw, weights.raw)};
#endif
    return DotSplitQuads(
        sum, hn::BitCast(kInts, hn::Abs(hn::BitCast(bytes, weights))), turned);
  }
#elif NNRT_A64_VECTORS
  static HWY_INLINE Ints Add(Ints sum, Ints weights, Ints x) {
    if constexpr (kQuads) return DotQuads(sum, weights, x);
    const int8x16_t a = vreinterpretq_s8_s32(weights.raw);
    const int8x16_t b = vreinterpretq_s8_s32(x.raw);
    return Ints(vpadalq_s16(sum.raw,
                            vpaddq_s16(vmull_s8(vget_low_s8(a), vget_low_s8(b)),
                                       vmull_high_s8(a, b))));
  }
#else
  static HWY_NOINLINE Ints Add(Ints sum, Ints weights, Ints x) {
    return DotQuads(sum, weights, x);
  }
#endif

  static HWY_INLINE Vector Total(Ints sum) {
    return ToFloats(
        kInHalves ? DotPairs(hn::Zero(kInts), sum, SplatInt(0x10001)) : sum);
  }
};

template <int kBits, int kRuns, bool kQuads>
void RoundChunks(const float* x, int64_t chunks, RoundedChunk* to,
                 int64_t stride) {
  using Sums = RunSums<kBits == 8, kQuads>;
  constexpr int kVectors = kChunk / kLanes;
  constexpr int kMiddle = kBits < 8 || Sums::kLiftsBytes ? 1 << (kBits - 1) : 0;
  constexpr float kLeast = 1e-30F;
  // The last two of each four codes count in the high half of a word.
  const auto is_high =
      hn::TestBit(hn::Iota(kInts, 0), SplatInt(Sums::kInHalves ? 2 : 1 << 30));
  for (; chunks > 0; --chunks, x += kChunk, to += stride) {
    // Compared as integers, a NaN is the largest, and so reaches the result.
    Ints top = hn::Zero(kInts);
    NNRT_UNROLL
    for (int v = 0; v < kVectors; ++v) {
      top = hn::Max(
          top, hn::BitCast(kInts, hn::Abs(WholeVector::Load(x + v * kLanes))));
    }
    const auto largest =
        std::bit_cast<float>(hn::GetLane(hn::MaxOfLanes(kInts, top)));
    const Vector inverse = Splat(largest > kLeast ? 127 / largest : 0);
    int32_t total = 0;
    NNRT_UNROLL
    for (int run = 0; run < kRuns; ++run) {
      Ints sums = hn::Zero(kInts);
      NNRT_UNROLL
      for (int v = run * kVectors / kRuns; v < (run + 1) * kVectors / kRuns;
           ++v) {
        const Ints bits =
            hn::BitCast(kInts, hn::MulAdd(WholeVector::Load(x + v * kLanes),
                                          inverse, Splat(kRoundingShift)));
        StoreBytes(WholeVector(), bits,
                   reinterpret_cast<uint8_t*>(to->steps) + v * kLanes);
        sums = hn::Add(sums, SignedField<8, 0>(bits));
      }
      const int32_t both = hn::GetLane(hn::SumOfLanes(
          kInts, hn::IfThenElse(is_high, hn::ShiftLeft<16>(sums), sums)));
      const int32_t low = static_cast<int16_t>(both);
      const int32_t high = (both - low) >> 16;
      to->starts[run] = Sums::kInHalves
                            ? (-kMiddle * low & 0xffff) | -kMiddle * high << 16
                            : -kMiddle * low;
      total += low + high;
    }
    to->scale = largest / 127;
    to->sum = to->scale * static_cast<float>(total);
  }
}

template <typename Chunk, bool kQuads, int kRows, int kStrips>
class RoundedTile {
 public:
  static void Multiply(const BlockTile& tile) {
    const int64_t chunks = tile.chunks;
    const int64_t strip_step = tile.panels * tile.strip_bytes;
    uintptr_t prefetch = tile.prefetch;
    for (int64_t panel = 0; panel < tile.panels; ++panel) {
      alignas(kVectorBytes) float totals[kRows * kStrips * kLanes];
      NNRT_UNROLL
      for (int i = 0; i < kRows * kStrips; ++i) {
        WholeVector::Store(Zeros(), totals + i * kLanes);
      }
      const std::byte* const b = tile.b + panel * tile.strip_bytes;
      for (int64_t index = 0; index < chunks; ++index) {
        const auto chunk = [&](int s) NNRT_INLINE_LAMBDA {
          return Chunk(b + s * strip_step, index);
        };
        if constexpr (Chunk::kIsPacked) {
          NNRT_UNROLL
          for (int s = 0; s < kStrips; ++s) chunk(s).Prefetch();
        } else {
          // NOLINTNEXTLINE(performance-no-int-to-ptr): it may point nowhere.
          __builtin_prefetch(reinterpret_cast<const void*>(prefetch), 0, 2);
          prefetch += tile.prefetch_step;
        }
        NNRT_UNROLL
        for (int run = 0; run < Chunk::kRuns; ++run) {
          AddRun(tile.a + index * kRows, chunk, run, totals);
        }
        // Keeps the totals in memory, since the integer sums need the registers
        // more.
        if constexpr (kRows > 1) asm volatile("" : "+m"(totals));
      }
      Store(tile, totals, panel);
    }
  }

 private:
  using Sums = RunSums<Chunk::kBits == 8, kQuads>;
  static constexpr int kSteps = kChunkSteps / Chunk::kRuns;

  template <typename ChunkOf>
  static HWY_INLINE void AddRun(const RoundedChunk* a, const ChunkOf& chunk,
                                int run, float* totals) {
    Ints sums[kRows][kStrips];
    NNRT_UNROLL
    for (int step = run * kSteps; step < (run + 1) * kSteps; ++step) {
      Ints weights[kStrips];
      NNRT_UNROLL
      for (int s = 0; s < kStrips; ++s) {
        weights[s] = Sums::Prepare(chunk(s).Codes(step));
      }
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        const Ints x = SplatWord(a[r].steps + step);
        NNRT_UNROLL
        for (int s = 0; s < kStrips; ++s) {
          sums[r][s] = Sums::Add(
              step % kSteps == 0 ? SplatWord(a[r].starts + run) : sums[r][s],
              weights[s], x);
          Pin(sums[r][s]);
        }
      }
    }
    NNRT_UNROLL
    for (int s = 0; s < kStrips; ++s) {
      const Vector scale = chunk(s).Scale(run);
      const Vector offset = Chunk::kHasOffset ? chunk(s).Offset() : Zeros();
      NNRT_UNROLL
      for (int r = 0; r < kRows; ++r) {
        float* const at = totals + (r * kStrips + s) * kLanes;
        Vector total = hn::MulAdd(Sums::Total(sums[r][s]),
                                  hn::Mul(scale, Splat(a[r].scale)),
                                  WholeVector::Load(at));
        if constexpr (Chunk::kHasOffset) {
          total = hn::MulAdd(offset, Splat(a[r].sum), total);
        }
        WholeVector::Store(total, at);
      }
    }
  }

  static HWY_INLINE void Store(const BlockTile& tile, const float* totals,
                               int64_t panel) {
    const Finish finish = tile.finish;
    float* const c = tile.c;
    const int64_t stride = tile.c_stride;
    const int64_t rows = kRows == 1 ? 1 : tile.rows;
    NNRT_UNROLL
    for (int s = 0; s < kStrips; ++s) {
      const int64_t column = (panel + s * tile.panels) * kLanes;
      ForEachVector(
          std::min(kLanes, tile.columns - column),
          [&](auto io, int64_t /*first*/) NNRT_INLINE_LAMBDA {
            const Vector bias = LoadBias(io, finish, column);
            for (int64_t r = 0; r < rows; ++r) {
              const Vector sum = hn::Add(
                  WholeVector::Load(totals + (r * kStrips + s) * kLanes), bias);
              io.Store(Finished(io, sum, finish, r, column),
                       c + r * stride + column);
            }
          });
    }
  }
};

template <typename Chunk, bool kQuads, int kRows, int kStrips>
constexpr BlockProduct kProduct = {
    RoundedTile<Chunk, kQuads, kRows, kStrips>::Multiply, kRows, kStrips};

template <BlockFormat kFormat, bool kQuads>
BlockKernels BlockKernelsFor() {
  using Packed = PackedChunk<kFormat>;
  using Unpacked = UnpackedChunk<Packed::kBits == 8 ? 8 : 4, Packed::kRuns,
                                 Packed::kHasOffset>;
  constexpr int kStrips = kHas32Registers ? 4 : 2;
  return {RoundChunks<Packed::kBits, Packed::kRuns, kQuads>,
          UnpackStrip<Packed>, kProduct<Packed, kQuads, 1, kMostStrips>,
          kProduct<Packed, kQuads, 4, 2>,
          kProduct<Unpacked, kQuads, 4, kStrips>};
}
