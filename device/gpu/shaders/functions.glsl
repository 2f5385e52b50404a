// Functions of elements. Vulkan promises little of its own for sines, tanh and
// quotients, and nothing outside their domains.
#include "operands.glsl"

vec4 IfLess(vec4 x, float limit, vec4 a, vec4 b) {
  return Where(lessThan(x, vec4(limit)), a, b);
}

vec4 Larger(vec4 x, vec4 y) {
  [[unroll]] for (int j = 0; j < 4; ++j) x[j] =
      x[j] < y[j] || isnan(y[j]) ? y[j] : x[j];
  return x;
}
vec4 Smaller(vec4 x, vec4 y) {
  [[unroll]] for (int j = 0; j < 4; ++j) x[j] =
      x[j] > y[j] || isnan(y[j]) ? y[j] : x[j];
  return x;
}

// A whole quotient must come out whole, since a Floor or a Cast may follow.
vec4 Quotient(vec4 x, vec4 y) {
  precise vec4 rough = x / y;
  precise vec4 nearest = roundEven(rough);
  const bvec4 is_close = lessThan(abs(nearest - rough), abs(rough) * 4e-7);
  return Where(is_close, Where(equal(nearest * y, x), nearest, rough), rough);
}

vec4 Sigmoid(vec4 x) { return 1 / (1 + exp(-x)); }
vec4 HardSigmoid(vec4 x) {
  return IfLess(-x, -3, vec4(1), IfLess(x, -3, vec4(0), (x + 3) * (1.0 / 6)));
}

vec4 Expm1(vec4 x) {
  const vec4 series =
      x +
      x * x *
          (1.0 / 2 +
           x * (1.0 / 6 + x * (1.0 / 24 + x * (1.0 / 120 + x * (1.0 / 720)))));
  return IfLess(abs(x), 0.25, series, exp(x) - 1);
}

vec4 Log(vec4 x) {
  return IfLess(x, 0, vec4(NAN),
                Where(equal(x, vec4(0)), vec4(-INFINITY), log(x)));
}

vec4 Log1p(vec4 x) {
  const vec4 t = x / (2 + x), s = t * t;
  const vec4 series =
      2 * t * (1 + s * (1.0 / 3 + s * (1.0 / 5 + s * (1.0 / 7))));
  return IfLess(abs(x), 0.25, series, Log(1 + x));
}

vec4 Tanh(vec4 x) {
  const vec4 rest = Expm1(-2 * abs(x));
  const vec4 size = -rest / (2 + rest);
  return IfLess(x, 0, -size, size);
}

// Of x >= 0, by formula 7.1.26 of Abramowitz and Stegun.
vec4 Erfc(vec4 x) {
  const vec4 t = 1 / (1 + 0.3275911 * x);
  return exp(-x * x) * t *
         (0.254829592 +
          t * (-0.284496736 +
               t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))));
}

vec4 Erf(vec4 x) {
  const vec4 s = x * x, size = 1 - Erfc(abs(x));
  const vec4 series =
      1.1283791671 * x *
      (1 - s * (1.0 / 3 -
                s * (1.0 / 10 -
                     s * (1.0 / 42 - s * (1.0 / 216 - s * (1.0 / 1320))))));
  return IfLess(abs(x), 0.5, series, IfLess(x, 0, -size, size));
}

vec4 Gelu(vec4 x) {
  const vec4 tail = 0.5 * Erfc(abs(x) * 0.70710678119);
  return x * IfLess(x, 0, tail, 1 - tail);
}

// Of x plus that many quarter turns. A quarter turn is taken off in parts that
// are short enough for their multiples to be exact.
vec4 Sine(vec4 x, int quarters) {
  const vec4 turns = roundEven(x * 0.63661977237);
  precise vec4 r = x - turns * 1.5703125 - turns * 4.8351287841796875e-4 -
                   turns * 3.1391647865e-7;
  r = Where(greaterThan(abs(r), vec4(1)), sign(r), r);
  const vec4 s = r * r;
  const vec4 sine =
      r -
      r * s *
          (1.0 / 6 - s * (1.0 / 120 - s * (1.0 / 5040 - s * (1.0 / 362880))));
  const vec4 cosine =
      1 - s * (1.0 / 2 - s * (1.0 / 24 - s * (1.0 / 720 - s * (1.0 / 40320))));
  const ivec4 quarter = ivec4(turns - 4 * floor(turns / 4)) + quarters;
  const vec4 y = Where(equal(quarter & 1, ivec4(0)), sine, cosine);
  return Where(equal(quarter & 2, ivec4(0)), y, -y);
}

float Power(float x, float y) {
  const bool is_whole = y == floor(y);
  if (is_whole && abs(y) < 32) {
    float power = 1;
    [[unroll]] for (int bit = 0; bit < 5; ++bit, x *= x) {
      if ((int(abs(y)) >> bit & 1) != 0) power *= x;
    }
    return y < 0 ? 1 / power : power;
  }
  if (x == 1 || (x == -1 && isinf(y))) return 1;
  if (isnan(y) || (x < 0 && !is_whole && !isinf(x))) return NAN;
  const float size = x == 0 ? (y < 0 ? INFINITY : 0) : exp2(y * log2(abs(x)));
  return x < 0 && is_whole && fract(y / 2) == 0.5 ? -size : size;
}

vec4 Apply(int function, vec4 x, vec4 y, float parameter) {
  switch (function) {
    case kSum:
      return x + y;
    case kDifference:
      return x - y;
    case kProduct:
      return x * y;
    case kQuotient:
      return Quotient(x, y);
    case kLarger:
      return Larger(x, y);
    case kSmaller:
      return Smaller(x, y);
    case kPower:
      [[unroll]] for (int j = 0; j < 4; ++j) x[j] = Power(x[j], y[j]);
      return x;
    case kLeak:
      return IfLess(x, 0, x * y, x);
    case kOverRoot:
      return x * inversesqrt(y + parameter);
    case kSigmoid:
      return Sigmoid(x);
    case kSwish:
      return x * Sigmoid(x);
    case kHardSigmoid:
      return HardSigmoid(x);
    case kHardSwish:
      return x * HardSigmoid(x);
    case kTanh:
      return Tanh(x);
    case kErf:
      return Erf(x);
    case kGelu:
      return Gelu(x);
    case kTanhGelu:
      return x * Sigmoid(1.5957691216 * (x + 0.044715 * x * x * x));
    case kRoot:
      return IfLess(x, 0, vec4(NAN), sqrt(x));
    case kInverseRoot:
      return IfLess(x, 0, vec4(NAN), 1 / sqrt(x));
    case kExp:
      return exp(x);
    case kLog:
      return Log(x);
    case kSin:
      return Sine(x, 0);
    case kCos:
      return Sine(x, 1);
    case kCeil:
      return ceil(x);
    case kFloor:
      return floor(x);
    case kRound:
      return roundEven(x);
    case kAbs:
      return abs(x);
    case kSquare:
      return x * x;
    case kToHalf:
      return FromHalves(ToHalves(x));
    case kSoftplus:
      return max(x, 0) + Log1p(exp(-abs(x)));
    case kElu:
      return IfLess(x, 0, y * Expm1(x * parameter), x);
    case kLog1p:
      return Log1p(x);
  }
  return x;
}
