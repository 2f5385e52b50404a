// The vector type, and loops that end exactly where their arrays do. Like each
// -inl.h file here, this is a part of kernels.cc.

#define NNRT_UNROLL _Pragma("GCC unroll 36")
#define NNRT_INLINE_LAMBDA __attribute__((always_inline))

namespace hn = hwy::HWY_NAMESPACE;

constexpr hn::ScalableTag<float> kFloats;
using Vector = hn::Vec<decltype(kFloats)>;
constexpr int64_t kLanes = hn::MaxLanes(kFloats);
static_assert(kLanes <= kMaxLanes);
// Only there is a PartVector as fast as a WholeVector.
constexpr bool kIsAvx512 = HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3;
[[maybe_unused]] constexpr bool kHas32Registers = HWY_ARCH_ARM_A64 || kIsAvx512;

HWY_INLINE Vector Splat(float value) { return hn::Set(kFloats, value); }
HWY_INLINE Vector Zeros() { return hn::Zero(kFloats); }

// sum += a * b, here and in the register that `sum` has. Left alone, GCC moves
// a tile's sums from register to register, and then spills them.
HWY_INLINE void Accumulate(Vector a, Vector b, Vector& sum) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  asm volatile("vfmadd231ps %2, %1, %0"
               : "+v"(sum.raw)
               : "v"(a.raw), "v"(b.raw));
#else
  sum = hn::MulAdd(a, b, sum);
#endif
}

// Keeps the vector in a register here.
template <typename V>
HWY_INLINE void Pin([[maybe_unused]] V& v) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  asm volatile("" : "+v"(v.raw));
#elif HWY_ARCH_ARM_A64 && HWY_TARGET == HWY_NEON
  asm volatile("" : "+w"(v.raw));
#endif
}

HWY_INLINE float SumOf(Vector v) {
  return hn::GetLane(hn::SumOfLanes(kFloats, v));
}

// These two give `v` where it is NaN.
HWY_INLINE Vector AtLeast(Vector v, Vector low) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  return hn::Max(low, v);  // x86 gives the second operand for NaN.
#else
  return hn::IfThenElse(hn::Lt(v, low), low, v);
#endif
}
HWY_INLINE Vector AtMost(Vector v, Vector high) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  return hn::Min(high, v);
#else
  return hn::IfThenElse(hn::Gt(v, high), high, v);
#endif
}

HWY_INLINE Vector Limit(Vector v, Bounds bounds) {
  return AtMost(AtLeast(v, Splat(bounds.low)), Splat(bounds.high));
}

// NaN if either is.
HWY_INLINE Vector Larger(Vector a, Vector b) {
  return hn::IfThenElse(hn::Eq(b, b), AtLeast(a, b), b);
}
HWY_INLINE Vector Smaller(Vector a, Vector b) {
  return hn::IfThenElse(hn::Eq(b, b), AtMost(a, b), b);
}

struct WholeVector {
  static HWY_INLINE Vector Load(const float* from) {
    return hn::LoadU(kFloats, from);
  }
  static HWY_INLINE void Store(Vector v, float* to) {
    hn::StoreU(v, kFloats, to);
  }
  static HWY_INLINE Vector Padded(Vector v, Vector /*padding*/) { return v; }
};

// The first `count` lanes; the others load as 0.
struct PartVector {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
  HWY_INLINE Vector Load(const float* from) const {
    return hn::MaskedLoad(hn::FirstN(kFloats, count), kFloats, from);
  }
  HWY_INLINE void Store(Vector v, float* to) const {
    hn::BlendedStore(v, hn::FirstN(kFloats, count), kFloats, to);
  }
#else
  // Here Highway's masked operations would touch the other lanes' memory.
  HWY_NOINLINE Vector Load(const float* from) const {
    float lanes[kLanes] = {};
    std::copy_n(from, count, lanes);
    return WholeVector::Load(lanes);
  }
  HWY_NOINLINE void Store(Vector v, float* to) const {
    float lanes[kLanes];
    WholeVector::Store(v, lanes);
    std::copy_n(lanes, count, to);
  }
#endif
  HWY_INLINE Vector Padded(Vector v, Vector padding) const {
    return hn::IfThenElse(hn::FirstN(kFloats, count), v, padding);
  }

  int64_t count;
};

constexpr hn::RebindToSigned<decltype(kFloats)> kLaneInts;

// One integer of type T to a lane.
template <typename T>
HWY_INLINE hn::Vec<decltype(kLaneInts)> LoadPromoted(const void* from) {
  return hn::PromoteTo(kLaneInts, hn::LoadU(hn::Rebind<T, decltype(kFloats)>(),
                                            static_cast<const T*>(from)));
}

// Calls body(io, index) for each vector of `count` elements, where `io` is a
// WholeVector or, last, a PartVector.
template <typename Body>
HWY_INLINE void ForEachVector(int64_t count, const Body& body) {
  int64_t i = 0;
  for (; i + kLanes <= count; i += kLanes) body(WholeVector(), i);
  if (kLanes > 1 && i < count) body(PartVector{count - i}, i);
}

// Rows that end within a vector are slow. If `a` is dense and `b` repeats one
// such row, this calls kernel(a, b, y, rows, columns) for most of them as
// longer rows, and gives how many it took.
template <typename Operand, typename T, typename Kernel>
HWY_INLINE int64_t JoinShortRows(Operand a, Operand b, T* y, int64_t rows,
                                 int64_t columns, const Kernel& kernel) {
  constexpr int64_t kShort = 128;
  if (columns % kLanes == 0 || columns >= kShort || rows < 4 * kLanes ||
      a.row_stride != columns || a.column_stride != 1 || b.row_stride != 0 ||
      b.column_stride != 1) {
    return 0;
  }
  T repeated[kShort * kLanes];
  for (int64_t i = 0; i < kLanes; ++i) {
    std::copy_n(b.data, columns, repeated + i * columns);
  }
  a.row_stride *= kLanes;
  b.data = repeated;
  kernel(a, b, y, rows / kLanes, columns * kLanes);
  return rows / kLanes * kLanes;
}

template <typename Io>
HWY_INLINE Vector LoadBias(Io io, const Finish& finish, int64_t column) {
  return finish.bias != nullptr ? io.Load(finish.bias + column) : Zeros();
}

// The rest of Finish, for a sum that has its bias.
template <typename Io>
HWY_INLINE Vector Finished(Io io, Vector sum, const Finish& finish, int64_t row,
                           int64_t column) {
  if (finish.addend != nullptr) {
    sum = hn::Add(sum,
                  io.Load(finish.addend + row * finish.addend_stride + column));
  }
  return Limit(sum, finish.bounds);
}

// Where the CPU has no conversion, Highway's own mishandles infinity and NaN.
#undef NNRT_CONVERTS_HALVES
#if (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || \
    (HWY_ARCH_ARM_A64 && HWY_TARGET == HWY_NEON)
#define NNRT_CONVERTS_HALVES 1
#else
#define NNRT_CONVERTS_HALVES 0
#endif

HWY_INLINE Vector LoadHalves(const uint16_t* from) {
#if NNRT_CONVERTS_HALVES
  const hn::Rebind<hwy::float16_t, decltype(kFloats)> halves;
  return hn::PromoteTo(
      kFloats,
      hn::LoadU(halves, reinterpret_cast<const hwy::float16_t*>(from)));
#else
  float lanes[kLanes];
  std::transform(from, from + kLanes, lanes, fp16_ieee_to_fp32_value);
  return WholeVector::Load(lanes);
#endif
}
