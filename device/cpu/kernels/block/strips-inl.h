// The chunks of a strip, as they are packed and once they are unpacked.

constexpr int64_t kVectorBytes = 4 * kLanes;

HWY_INLINE Ints LoadWords(const std::byte* from, int index) {
  return LoadInts(
      reinterpret_cast<const int32_t*>(from + index * kVectorBytes));
}

// Moves a field of each byte up by `by`, which may be negative, and keeps
// `mask` of the result.
HWY_INLINE Ints MoveField(Ints words, int by, int32_t mask) {
  const Ints moved = by == 0  ? words
                     : by > 0 ? hn::ShiftLeftSame(words, by)
                              : hn::ShiftRightSame(words, -by);
  return hn::And(moved, SplatInt(mask * 0x01010101));
}

template <BlockFormat kFormat>
class PackedChunk {
 public:
  static constexpr BlockTraits kTraits = TraitsOf(kFormat);
  static constexpr int kBits = kTraits.bits;
  static constexpr int kRuns = kTraits.runs_in_chunk();
  static constexpr bool kHasOffset = kTraits.has_offsets;
  static constexpr bool kIsPacked = true;

  HWY_INLINE PackedChunk(const std::byte* strip, uint64_t index)
      : block_(strip + index / kTraits.chunks() * kLayout.block * kLanes),
        chunk_(block_ +
               (kLayout.head + index % kTraits.chunks() * kLayout.chunk) *
                   kLanes) {}

  HWY_INLINE void Prefetch() const {
    // Far enough to cover the wait for memory.
    constexpr int64_t kAhead = 1024;
    NNRT_UNROLL
    for (int64_t at = 0; at < (kLayout.head + kLayout.chunk) * kLanes;
         at += 64) {
      __builtin_prefetch(chunk_ + kAhead + at);
    }
  }

  HWY_INLINE Ints Codes(int step) const {
    const std::byte* codes = chunk_ + kLayout.chunk_head * kLanes;
    if constexpr (kBits == 8) return LoadWords(codes, step);
    const Ints low = MoveField(LoadWords(codes, step / 2), step % 2 * -4, 15);
    if constexpr (kBits == 4) return low;
    constexpr int kHigh = kBits == 5 ? 1 : 2;
    const int bit = step * kHigh;
    return hn::Or(low, MoveField(LoadWords(codes, 4 + bit / 8), 4 - bit % 8,
                                 ((1 << kHigh) - 1) << 4));
  }

  HWY_INLINE Vector Scale(int run) const { return Field<int8_t>(0, run); }
  HWY_INLINE Vector Offset() const {
    return hn::MulAdd(Scale(0), Splat(kTraits.middle()),
                      Field<uint8_t>(1, kRuns));
  }

 private:
  static constexpr StripLayout kLayout{kTraits};

  template <typename Factor>
  HWY_INLINE Vector Field(int of_block, int of_chunk) const {
    const Vector shared = LoadHalves(reinterpret_cast<const uint16_t*>(block_) +
                                     of_block * kLanes);
    if constexpr (kTraits.chunks() == 1) return shared;
    return hn::Mul(shared,
                   ToFloats(LoadPromoted<Factor>(chunk_ + of_chunk * kLanes)));
  }

  const std::byte* block_;
  const std::byte* chunk_;
};

// Formats that differ only in how they are packed share these kernels.
template <int kCodeBits, int kRunCount, bool kOffset>
class UnpackedChunk {
 public:
  static constexpr int kBits = kCodeBits;
  static constexpr int kRuns = kRunCount;
  static constexpr bool kHasOffset = kOffset;
  static constexpr bool kIsPacked = false;
  static constexpr int64_t kVectors = kChunkSteps + kRuns + (kOffset ? 1 : 0);

  HWY_INLINE UnpackedChunk(const std::byte* strip, uint64_t index)
      : chunk_(strip + index * kVectors * kVectorBytes) {}

  HWY_INLINE Ints Codes(int step) const { return LoadWords(chunk_, step); }
  HWY_INLINE Vector Scale(int run) const {
    return WholeVector::Load(reinterpret_cast<const float*>(chunk_) +
                             (kChunkSteps + run) * kLanes);
  }
  HWY_INLINE Vector Offset() const { return Scale(kRuns); }

 private:
  const std::byte* chunk_;
};

template <typename Chunk>
void UnpackStrip(const std::byte* strip, int64_t chunks, std::byte* to) {
  auto* at = reinterpret_cast<float*>(to);
  const auto put = [&](Vector v) NNRT_INLINE_LAMBDA {
    WholeVector::Store(v, at);
    at += kLanes;
  };
  for (int64_t index = 0; index < chunks; ++index) {
    const Chunk chunk(strip, index);
    chunk.Prefetch();
    NNRT_UNROLL
    for (int step = 0; step < kChunkSteps; ++step) {
      put(hn::BitCast(kFloats, chunk.Codes(step)));
    }
    NNRT_UNROLL
    for (int run = 0; run < Chunk::kRuns; ++run) put(chunk.Scale(run));
    if constexpr (Chunk::kHasOffset) put(chunk.Offset());
  }
}
