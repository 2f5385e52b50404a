// Transcendental functions, within 4e-7 of the true value, relatively. The
// coefficients are minimax fits on the stated ranges. All keep NaN.

// Coefficients are listed from the highest power down.
template <size_t kCount>
HWY_INLINE Vector Polynomial(Vector x, const float (&coefficients)[kCount]) {
  Vector sum = Splat(coefficients[0]);
  NNRT_UNROLL
  for (size_t i = 1; i < kCount; ++i) {
    sum = hn::MulAdd(sum, x, Splat(coefficients[i]));
  }
  return sum;
}

// The same from its odd and even halves, which need not wait for each other.
template <size_t kCount>
HWY_INLINE Vector SplitPolynomial(Vector x,
                                  const float (&coefficients)[kCount]) {
  const Vector square = hn::Mul(x, x);
  Vector halves[2] = {Splat(coefficients[0]), Splat(coefficients[1])};
  NNRT_UNROLL
  for (size_t i = 2; i < kCount; ++i) {
    halves[i % 2] = hn::MulAdd(halves[i % 2], square, Splat(coefficients[i]));
  }
  return hn::MulAdd(halves[kCount % 2], x, halves[1 - kCount % 2]);
}

// Adding it rounds to an integer n, and leaves n + 126 in the low bits.
constexpr float kExponentRounder = 0x1.8p23F + 126;

// 2^(n - 1) from such a sum, and 0 for n = -126.
HWY_INLINE Vector HalfPower(Vector rounded) {
  const hn::RebindToUnsigned<decltype(kFloats)> bits;
  return hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(bits, rounded)));
}

constexpr float kLn2High = 0x1.62e4p-1F;  // Short, so n times it is exact.
constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);

// x - kSign * n * ln(2).
template <int kSign = 1>
HWY_INLINE Vector LessLn2Times(Vector x, Vector n) {
  return hn::NegMulAdd(n, Splat(kSign * kLn2Low),
                       hn::NegMulAdd(n, Splat(kSign * kLn2High), x));
}

#if HWY_TARGET == HWY_AVX3
// exp(kSign * x) is power * rest * 2^floor(n).
struct ExpFactors {
  Vector power;
  Vector rest;
  Vector n;
};

// Two registers hold 2^(i / 32), which leaves little to the polynomial.
template <int kSign>
HWY_INLINE ExpFactors FactorExp(Vector x) {
  static constexpr auto kPowers = [] {
    std::array<float, 2 * kLanes> powers = {};
    double power = 1;
    for (float& entry : powers) {
      entry = static_cast<float>(power);
      power *= 1.0218971486541166;
    }
    return powers;
  }();
  // For |r| <= ln(2) / 64.
  constexpr float kExp[] = {0.5F, kSign * 1.00001466F, 1};
  constexpr float kRounder = 0x1.8p18F;
  const Vector rounded = hn::MulAdd(
      x, Splat(kSign * std::numbers::log2e_v<float>), Splat(kRounder));
  const Vector n = hn::Sub(rounded, Splat(kRounder));
  const Vector power = {_mm512_permutex2var_ps(
      WholeVector::Load(kPowers.data()).raw, _mm512_castps_si512(rounded.raw),
      WholeVector::Load(kPowers.data() + kLanes).raw)};
  return {power, Polynomial(LessLn2Times<kSign>(x, n), kExp), n};
}
#endif

// Gives 0 below 2e-38, which keeps slow subnormal numbers out of later sums.
#if HWY_TARGET == HWY_AVX3
HWY_INLINE Vector Exp(Vector x) {
  x = AtMost(x, Splat(89));
  const auto [power, rest, n] = FactorExp<1>(x);
  return {_mm512_maskz_scalef_ps(
      _mm512_cmp_ps_mask(x.raw, Splat(-87).raw, _CMP_NLT_UQ),
      hn::Mul(power, rest).raw, n.raw)};
}
#else
HWY_INLINE Vector Exp(Vector x) {
  // 2 * exp(r) for |r| <= ln(2) / 2. The 2 lets 2^(n - 1) reach the top of the
  // range.
  constexpr float kTwiceExp[] = {0.00276292264F,
                                 0.0167374201F,
                                 0.0833367748F,
                                 0.333330414F,
                                 0.99999987F,
                                 2,
                                 2};
  x = Limit(x, {-87.5F, 89});
  const Vector rounded = hn::MulAdd(x, Splat(std::numbers::log2e_v<float>),
                                    Splat(kExponentRounder));
  const Vector n = hn::Sub(rounded, Splat(kExponentRounder));
  return hn::Mul(Polynomial(LessLn2Times(x, n), kTwiceExp), HalfPower(rounded));
}
#endif

// Exp, down through the subnormal numbers: for a result that is not summed.
HWY_INLINE Vector ExpWithTail(Vector x) {
  constexpr float kLift = 32;
  constexpr float kExpOfMinusLift = 1.26641655e-14F;
  const auto small = hn::Lt(x, Splat(-80));
  return hn::Mul(Exp(hn::Add(x, hn::IfThenElseZero(small, Splat(kLift)))),
                 hn::IfThenElse(small, Splat(kExpOfMinusLift), Splat(1)));
}

// x * p(x^2) / q(x^2), and exactly +-1 from `limit` on.
template <size_t kCount>
HWY_INLINE Vector SaturatingRational(Vector x, float limit,
                                     const float (&p)[kCount],
                                     const float (&q)[kCount]) {
  const Vector square = hn::Mul(x, x);
  const Vector inside =
      hn::Div(hn::Mul(x, Polynomial(square, p)), Polynomial(square, q));
  return hn::IfThenElse(hn::Ge(square, Splat(limit * limit)),
                        hn::CopySignToAbs(Splat(1), x), Limit(inside, {-1, 1}));
}

HWY_INLINE Vector Erf(Vector x) {
  return SaturatingRational(x, 3.9F,
                            {2.06646655e-06F, 0.000285063434F, 0.00373839447F,
                             0.0526682325F, 0.18966794F, 1.12837911F},
                            {3.82700164e-05F, 0.00115738821F, 0.0149143739F,
                             0.11381942F, 0.50142163F, 1});
}

// From the logarithm of the normal distribution's tail, which 1 + erf would
// round away.
HWY_INLINE Vector Gelu(Vector x) {
  constexpr float kLog2OfTail[] = {
      -2.99781921e-07F, 5.61291463e-06F, -9.96927092e-06F,
      -0.000592421618F, 0.00767754537F,  -0.0529147567F,
      -0.459080728F,    -1.15111755F,    -1};
  // 2 * 2^r for |r| <= 1 / 2.
  constexpr float kTwicePower[] = {0.00265294542F, 0.0193430257F, 0.111014675F,
                                   0.480444842F,   1.38629396F,   2};
  const Vector size = hn::Abs(AtMost(x, Splat(13.5F)));
  const Vector log = AtLeast(
      SplitPolynomial(AtMost(size, Splat(13.5F)), kLog2OfTail), Splat(-126));
  const Vector rounded = hn::Add(log, Splat(kExponentRounder));
  const Vector r = hn::Sub(log, hn::Sub(rounded, Splat(kExponentRounder)));
  return hn::NegMulAdd(hn::Mul(size, HalfPower(rounded)),
                       Polynomial(r, kTwicePower), AtLeast(x, Zeros()));
}

HWY_INLINE Vector Tanh(Vector x) {
  return SaturatingRational(
      x, 9, {1.33546365e-08F, 2.06090608e-05F, 0.0034955868F, 0.133810237F, 1},
      {7.77654748e-07F, 0.00032856327F, 0.0258769765F, 0.467143387F, 1});
}

// numerator / (1 + exp(-x)).
HWY_INLINE Vector TimesSigmoid(Vector numerator, Vector x) {
#if HWY_TARGET == HWY_AVX3
  const auto [power, rest, n] = FactorExp<-1>(Limit(x, {-89, 30}));
  return hn::Div(
      numerator,
      hn::MulAdd(Vector{_mm512_scalef_ps(power.raw, n.raw)}, rest, Splat(1)));
#else
  return hn::Div(numerator, hn::Add(Splat(1), Exp(hn::Neg(x))));
#endif
}

template <typename Function>
HWY_NOINLINE Vector EachLane(Vector x, Function function) {
  float lanes[kLanes];
  WholeVector::Store(x, lanes);
  std::transform(lanes, lanes + kLanes, lanes, function);
  return WholeVector::Load(lanes);
}

// `y` where x is in the range that Highway's function covers, and elsewhere
// what the C library gives.
HWY_INLINE Vector WithinOr(Vector x, Bounds range, Vector y,
                           float (*function)(float)) {
  const auto inside =
      hn::And(hn::Ge(x, Splat(range.low)), hn::Le(x, Splat(range.high)));
  return hn::AllTrue(kFloats, inside)
             ? y
             : hn::IfThenElse(inside, y, EachLane(x, function));
}

HWY_INLINE Vector WholePower(Vector x, int power) {
  Vector y = Splat(1);
  for (int left = std::abs(power); left != 0; left /= 2) {
    if (left % 2 != 0) y = hn::Mul(y, x);
    if (left > 1) x = hn::Mul(x, x);
  }
  return power < 0 ? hn::Div(Splat(1), y) : y;
}

// For a power that is not whole. With x as m * 2^e, the large part of the
// result's exponent is e * power, which is taken exactly.
HWY_INLINE Vector BrokenPower(Vector x, float power) {
  const auto bits = hn::BitCast(kLaneInts, x);
  const auto e = hn::ShiftRight<23>(hn::Sub(
      bits, hn::BitCast(kLaneInts, Splat(std::numbers::sqrt2_v<float> / 2))));
  const Vector m = hn::BitCast(kFloats, hn::Sub(bits, hn::ShiftLeft<23>(e)));
  const Vector exponent = hn::ConvertTo(kFloats, e);
  const auto high =
      std::bit_cast<float>(std::bit_cast<uint32_t>(power) & ~0xffU);
  const Vector large = hn::Mul(exponent, Splat(high));
  const Vector rounded = hn::Add(large, Splat(kExponentRounder + 1));
  const Vector fraction =
      hn::MulAdd(exponent, Splat(power - high),
                 hn::Sub(large, hn::Sub(rounded, Splat(kExponentRounder + 1))));
  const Vector s = hn::Div(hn::Sub(m, Splat(1)), hn::Add(m, Splat(1)));
  const Vector log = hn::Mul(
      s,
      Polynomial(hn::Mul(s, s), {2.0F / 9, 2.0F / 7, 2.0F / 5, 2.0F / 3, 2}));
  const Vector rest = Exp(hn::MulAdd(
      log, Splat(power), hn::Mul(fraction, Splat(std::numbers::ln2_v<float>))));
  const auto is_zero = hn::Eq(x, Zeros());
  const Vector y = hn::IfThenElse(is_zero, Splat(power > 0 ? 0 : Bounds().high),
                                  hn::Mul(rest, HalfPower(rounded)));
  const auto is_usual =
      hn::And(hn::And(hn::Ge(x, Splat(1e-37F)), hn::Le(x, Splat(1e38F))),
              hn::Le(hn::Abs(large), Splat(120)));
  const auto is_done = hn::Or(is_zero, is_usual);
  return hn::AllTrue(kFloats, is_done)
             ? y
             : hn::IfThenElse(is_done, y, EachLane(x, [power](float base) {
                                return std::pow(base, power);
                              }));
}
