// Vectors of 32-bit words, and the instructions on them that differ between
// targets. Like each -inl.h file here, this is a part of kernels.cc.

#undef NNRT_X86_VECTORS
#define NNRT_X86_VECTORS (HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4)
#undef NNRT_A64_VECTORS
#define NNRT_A64_VECTORS (HWY_ARCH_ARM_A64 && HWY_TARGET == HWY_NEON)

constexpr hn::RebindToSigned<decltype(kFloats)> kInts;
constexpr hn::Rebind<uint8_t, decltype(kFloats)> kBytes;
using Ints = hn::Vec<decltype(kInts)>;

HWY_INLINE Ints SplatInt(int32_t value) { return hn::Set(kInts, value); }
HWY_INLINE Ints LoadInts(const int32_t* from) { return hn::LoadU(kInts, from); }
template <typename Io>
HWY_INLINE Ints LoadInts(Io io, const int32_t* from) {
  return hn::BitCast(kInts, io.Load(reinterpret_cast<const float*>(from)));
}
HWY_INLINE Vector ToFloats(Ints v) { return hn::ConvertTo(kFloats, v); }

// As a float, since that broadcast takes no vector pipe on Zen.
HWY_INLINE Ints SplatWord(const int32_t* word) {
  float bits = 0;
  std::memcpy(&bits, word, sizeof bits);
  return hn::BitCast(kInts, Splat(bits));
}

// Field `kIndex` of each word.
template <int kBits, int kIndex>
HWY_INLINE Ints SignedField(Ints v) {
  return hn::ShiftRight<32 - kBits>(hn::ShiftLeft<32 - kBits*(kIndex + 1)>(v));
}

// sum + the dot product of each pair of 16-bit elements.
HWY_INLINE Ints DotPairs(Ints sum, Ints a, Ints b) {
#if HWY_TARGET == HWY_AVX3
  return hn::Add(sum, Ints{_mm512_madd_epi16(a.raw, b.raw)});
#elif HWY_TARGET == HWY_AVX2
  return hn::Add(sum, Ints{_mm256_madd_epi16(a.raw, b.raw)});
#elif HWY_TARGET == HWY_SSE4
  return hn::Add(sum, Ints{_mm_madd_epi16(a.raw, b.raw)});
#elif NNRT_A64_VECTORS
  const int16x8_t x = vreinterpretq_s16_s32(a.raw);
  const int16x8_t y = vreinterpretq_s16_s32(b.raw);
  return hn::Add(sum,
                 Ints(vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)),
                                 vmull_high_s16(x, y))));
#else
  return hn::Add(
      sum, hn::Add(hn::Mul(SignedField<16, 0>(a), SignedField<16, 0>(b)),
                   hn::Mul(SignedField<16, 1>(a), SignedField<16, 1>(b))));
#endif
}

#if NNRT_X86_VECTORS
// Unsigned times signed bytes, with neighbours added in 16 bits.
HWY_INLINE Ints PairsOfProducts(Ints a, Ints b) {
#if HWY_TARGET == HWY_AVX3
  return {_mm512_maddubs_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_maddubs_epi16(a.raw, b.raw)};
#else
  return {_mm_maddubs_epi16(a.raw, b.raw)};
#endif
}

// DotPairs for such bytes, where no two products overflow 16 bits.
HWY_INLINE Ints DotSplitQuads(Ints sum, Ints a, Ints b) {
  return DotPairs(sum, PairsOfProducts(a, b), SplatInt(0x10001));
}
#endif

// DotQuads is the same for four bytes, where HasQuads. Those of `b` are signed,
// and those of `a` count from kQuadOrigin. Highway's targets do not promise
// these instructions, hence the assembly.
#if HWY_TARGET == HWY_AVX3
constexpr int32_t kQuadOrigin = 0;
bool HasQuads() { return cpuinfo_initialize() && cpuinfo_has_x86_avx512vnni(); }
HWY_INLINE Ints DotQuads(Ints sum, Ints a, Ints b) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
}
#elif HWY_TARGET == HWY_AVX2
constexpr int32_t kQuadOrigin = 0;
// AVX-VNNI, which Debian's cpuinfo does not report.
bool HasQuads() {
  uint32_t eax = 7;
  uint32_t ecx = 1;
  asm("cpuid" : "+a"(eax), "+c"(ecx) : : "ebx", "edx");
  return (eax & 1U << 4) != 0;
}
HWY_INLINE Ints DotQuads(Ints sum, Ints a, Ints b) {
  asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(a.raw), "x"(b.raw));
  return sum;
}
#elif NNRT_A64_VECTORS
constexpr int32_t kQuadOrigin = 128;
bool HasQuads() { return cpuinfo_initialize() && cpuinfo_has_arm_neon_dot(); }
HWY_INLINE Ints DotQuads(Ints sum, Ints a, Ints b) {
  asm(".arch armv8.2-a+crypto+dotprod\n sdot %0.4s, %1.16b, %2.16b"
      : "+w"(sum.raw)
      : "w"(a.raw), "w"(b.raw));
  return sum;
}
#else
constexpr int32_t kQuadOrigin = NNRT_X86_VECTORS ? 0 : 128;
// Without vectors, quads are as fast as pairs and half the size.
bool HasQuads() { return !NNRT_X86_VECTORS; }
HWY_INLINE Ints DotQuads(Ints sum, Ints a, Ints b) {
  sum = hn::Add(sum, hn::Mul(SignedField<8, 0>(a), SignedField<8, 0>(b)));
  sum = hn::Add(sum, hn::Mul(SignedField<8, 1>(a), SignedField<8, 1>(b)));
  sum = hn::Add(sum, hn::Mul(SignedField<8, 2>(a), SignedField<8, 2>(b)));
  return hn::Add(sum, hn::Mul(SignedField<8, 3>(a), SignedField<8, 3>(b)));
}
#endif

template <Words kWords>
HWY_INLINE Ints Dot(Ints sum, Ints a, Ints b) {
#if NNRT_X86_VECTORS
  if constexpr (kWords == Words::kSplitQuads) return DotSplitQuads(sum, a, b);
#endif
  return kWords == Words::kPairs ? DotPairs(sum, a, b) : DotQuads(sum, a, b);
}

// One byte to a word.
HWY_INLINE Ints LoadBytes(WholeVector /*io*/, const uint8_t* from) {
  return hn::PromoteTo(kInts, hn::LoadU(kBytes, from));
}
#if HWY_TARGET == HWY_AVX3
HWY_INLINE Ints LoadBytes(PartVector io, const uint8_t* from) {
  return {_mm512_cvtepu8_epi32(
      _mm_maskz_loadu_epi8(hn::FirstN(kInts, io.count).raw, from))};
}
#else
[[maybe_unused]] HWY_NOINLINE Ints LoadBytes(PartVector io,
                                             const uint8_t* from) {
  uint8_t lanes[kLanes] = {};
  std::copy_n(from, io.count, lanes);
  return LoadBytes(WholeVector(), lanes);
}
#endif

// The low byte of each word.
HWY_INLINE void StoreBytes(WholeVector /*io*/, Ints v, uint8_t* to) {
#if HWY_TARGET == HWY_AVX2
  const __m256i halves =
      _mm256_shuffle_epi8(v.raw, _mm256_set1_epi32(0x0c080400));
  _mm_storeu_si64(to, _mm_unpacklo_epi32(_mm256_castsi256_si128(halves),
                                         _mm256_extracti128_si256(halves, 1)));
#elif HWY_TARGET == HWY_AVX3
  _mm_storeu_si128(reinterpret_cast<__m128i*>(to), _mm512_cvtepi32_epi8(v.raw));
#else
  hn::StoreU(
      hn::TruncateTo(kBytes,
                     hn::BitCast(hn::RebindToUnsigned<decltype(kInts)>(), v)),
      kBytes, to);
#endif
}
#if HWY_TARGET == HWY_AVX3
HWY_INLINE void StoreBytes(PartVector io, Ints v, uint8_t* to) {
  _mm_mask_storeu_epi8(to, hn::FirstN(kInts, io.count).raw,
                       _mm512_cvtepi32_epi8(v.raw));
}
#else
[[maybe_unused]] HWY_NOINLINE void StoreBytes(PartVector io, Ints v,
                                              uint8_t* to) {
  uint8_t lanes[kLanes];
  StoreBytes(WholeVector(), v, lanes);
  std::copy_n(lanes, io.count, to);
}
#endif

// The same for some vectors side by side, plus `offset`, whose bytes are alike.
template <int kCount>
HWY_INLINE void StoreBytes(const Ints (&words)[kCount], Ints offset,
                           uint8_t* to) {
  [[maybe_unused]] constexpr int32_t kLowBytes = 0x0c080400;
#if HWY_TARGET == HWY_AVX3
  if constexpr (kCount > 1) {
    // Word i of each quarter gets the bytes of vector i.
    __m512i all =
        _mm512_shuffle_epi8(words[0].raw, _mm512_set1_epi32(kLowBytes));
    NNRT_UNROLL
    for (int i = 1; i < kCount; ++i) {
      all =
          _mm512_mask_shuffle_epi8(all, 0x000f000f000f000fULL << 4 * i,
                                   words[i].raw, _mm512_set1_epi32(kLowBytes));
    }
    all = _mm512_permutexvar_epi32(
        _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15),
        _mm512_add_epi8(all, offset.raw));
    if constexpr (kCount == 2) {
      return _mm256_storeu_epi32(to, _mm512_castsi512_si256(all));
    }
    return _mm512_mask_storeu_epi32(to, (1U << 4 * kCount) - 1, all);
  }
#elif HWY_TARGET == HWY_AVX2
  if constexpr (kCount == 2) {
    const auto low_bytes = [&](int i) NNRT_INLINE_LAMBDA {
      return _mm256_shuffle_epi8(words[i].raw, _mm256_set1_epi32(kLowBytes));
    };
    const __m256i both = _mm256_add_epi8(
        _mm256_blend_epi32(low_bytes(0), low_bytes(1), 0xaa), offset.raw);
    return _mm_storeu_si128(
        reinterpret_cast<__m128i*>(to),
        _mm_unpacklo_epi32(_mm256_castsi256_si128(both),
                           _mm256_extracti128_si256(both, 1)));
  }
#endif
  NNRT_UNROLL
  for (int i = 0; i < kCount; ++i) {
    StoreBytes(WholeVector(), hn::Add(words[i], offset), to + i * kLanes);
  }
}

// The bytes as numbers less their zero.
template <typename Io>
HWY_INLINE Ints LoadCentred(Io io, const uint8_t* from, ByteCode code) {
  return hn::Sub(hn::Xor(LoadBytes(io, from), SplatInt(code.flip)),
                 SplatInt(code.zero));
}

// Adding this rounds a float to a whole number, which its low bits then hold.
constexpr float kRoundingShift = 0x1.8p23F;

// Byte `kIndex` of each word, less its zero. Its bits go under an exponent that
// makes them whole units.
template <int kIndex>
HWY_INLINE Vector CentredByte(Ints words, ByteCode code) {
  constexpr int kShift = kIndex % 2 * 8;
  constexpr float kBase = 0x1p23F / (1 << kShift);
  if constexpr (kIndex >= 2) words = hn::ShiftRight<16>(words);
  const Ints bits =
      hn::Xor(hn::And(words, SplatInt(0xff << kShift)),
              SplatInt(std::bit_cast<int32_t>(kBase) | code.flip << kShift));
  return hn::Sub(hn::BitCast(kFloats, bits),
                 Splat(kBase + static_cast<float>(code.zero)));
}

class Rounder {
 public:
  HWY_INLINE explicit Rounder(Rounding rounding)
      : odd_(hn::And(hn::Neg(hn::And(Bits(rounding.zero_point), SplatInt(1))),
                     SplatInt(0x01010101))),
        shift_(Shifted(rounding.zero_point)),
        low_(Shifted(rounding.low)),
        high_(Shifted(rounding.high)) {}

  // Words whose low bytes stand for value * scale, which is not NaN.
  HWY_INLINE Ints operator()(Vector value, Vector scale) const {
    return hn::Add(LessOdd(value, scale), odd_);
  }

  // Stores the bytes of some vectors side by side.
  template <int kCount>
  HWY_INLINE void Store(const Vector (&values)[kCount],
                        const Vector (&scales)[kCount], uint8_t* to) const {
    Ints words[kCount];
    NNRT_UNROLL
    for (int i = 0; i < kCount; ++i) words[i] = LessOdd(values[i], scales[i]);
    StoreBytes(words, odd_, to);
  }

 private:
  HWY_INLINE Ints LessOdd(Vector value, Vector scale) const {
    return hn::BitCast(
        kInts, hn::Min(hn::Max(hn::MulAdd(value, scale, shift_), low_), high_));
  }
  static HWY_INLINE Ints Bits(float steps) {
    return hn::BitCast(kInts, Splat(kRoundingShift + steps));
  }
  HWY_INLINE Vector Shifted(float steps) const {
    return hn::BitCast(kFloats,
                       hn::Sub(Bits(steps), hn::And(odd_, SplatInt(1))));
  }

  // An odd zero point's last 1 is added after the rounding, or it would send
  // halves the other way. Each byte has it.
  Ints odd_;
  Vector shift_;
  Vector low_;
  Vector high_;
};
