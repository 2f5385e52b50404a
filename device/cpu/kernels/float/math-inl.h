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

// Gives 0 below 2e-38, which keeps slow subnormal numbers out of later sums.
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
  // Adding it rounds to an integer n, and leaves n + 126 in the low bits.
  constexpr float kRounder = 0x1.8p23F + 126;
  constexpr float kLn2High = 0x1.62e4p-1F;  // Short, so n times it is exact.
  constexpr auto kLn2Low = static_cast<float>(std::numbers::ln2 - kLn2High);
  x = Limit(x, {-87.5F, 89});
  const Vector rounded =
      hn::MulAdd(x, Splat(std::numbers::log2e_v<float>), Splat(kRounder));
  const Vector n = hn::Sub(rounded, Splat(kRounder));
  const Vector r =
      hn::NegMulAdd(n, Splat(kLn2Low), hn::NegMulAdd(n, Splat(kLn2High), x));
  const hn::RebindToUnsigned<decltype(kFloats)> bits;
  const Vector power =
      hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(bits, rounded)));
  return hn::Mul(Polynomial(r, kTwiceExp), power);
}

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

// From the logarithm of the tail, which 1 + erf would round away.
HWY_INLINE Vector NormalCdf(Vector x) {
  constexpr float kLogOfTail[] = {
      -2.07792993e-07F, 3.89057595e-06F, -6.91017203e-06F,
      -0.000410635374F, 0.00532166893F,  -0.0366777144F,
      -0.318210512F,    -0.797893882F,   -0.693147182F};
  const Vector tail =
      Exp(Polynomial(AtMost(hn::Abs(x), Splat(13.5F)), kLogOfTail));
  return hn::IfThenElse(hn::Lt(x, Splat(0)), tail, hn::Sub(Splat(1), tail));
}

HWY_INLINE Vector Tanh(Vector x) {
  return SaturatingRational(
      x, 9, {1.33546365e-08F, 2.06090608e-05F, 0.0034955868F, 0.133810237F, 1},
      {7.77654748e-07F, 0.00032856327F, 0.0258769765F, 0.467143387F, 1});
}

// numerator / (1 + exp(-x)).
HWY_INLINE Vector TimesSigmoid(Vector numerator, Vector x) {
  return hn::Div(numerator, hn::Add(Splat(1), Exp(hn::Neg(x))));
}

HWY_NOINLINE Vector EachLane(Vector x, float (*function)(float)) {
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
