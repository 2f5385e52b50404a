#version 450
#extension GL_GOOGLE_include_directive : require
// One element a thread, of any type: casts, comparisons, choices, and all work
// on integers, which have two words since 64-bit arithmetic is optional. The
// operands are in slots 1 and 2, and a choice's condition in 4.
#define ARGS ElementArgs
#define CHECKS_INDICES
#include "indices.glsl"
#include "operands.glsl"

layout(constant_id = 17) const int kFunction = kCopy;
// A thread has a line of `width` integers instead, such as a mask's.
layout(constant_id = 18) const bool kTakesLines = false;

ivec2 Add(ivec2 a, ivec2 b) {
  uint carry;
  const uint low = uaddCarry(uint(a.x), uint(b.x), carry);
  return ivec2(low, a.y + b.y + int(carry));
}

ivec2 Negate(ivec2 a) { return Add(~a, ivec2(1, 0)); }

ivec2 Multiply(ivec2 a, ivec2 b) {
  uint high, low;
  umulExtended(uint(a.x), uint(b.x), high, low);
  return ivec2(low, int(high) + a.x * b.y + a.y * b.x);
}

bool Less(ivec2 a, ivec2 b) {
  return a.y != b.y ? a.y < b.y : uint(a.x) < uint(b.x);
}

ivec2 Most(int type) {
  return type == kLongs ? ivec2(-1, 0x7fffffff) : ivec2(0x7fffffff, 0);
}

const float kWord = 4294967296.0;

float ToReal(ivec2 a) {
  const uvec2 size = uvec2(a.y < 0 ? Negate(a) : a);
  const float real = float(size.y) * kWord + float(size.x);
  return a.y < 0 ? -real : real;
}

// It truncates and saturates.
ivec2 ToWhole(float x) {
  if (isnan(x)) return ivec2(0);
  if (abs(x) >= (kType0 == kLongs ? kWord * kWord : kWord) / 2) {
    return x > 0 ? Most(kType0) : ~Most(kType0);
  }
  const float high = floor(abs(x) / kWord);
  const ivec2 size = ivec2(uvec2(abs(x) - high * kWord, high));
  return x < 0 ? Negate(size) : size;
}

ivec2 Compare(bool is_equal, bool is_less, bool has_a, bool has_b) {
  return ivec2(kFunction == kEqual         ? is_equal
               : kFunction == kUnequal     ? !is_equal
               : kFunction == kLess        ? is_less
               : kFunction == kLessOrEqual ? is_less || is_equal
               : kFunction == kBoth        ? has_a && has_b
                                           : has_a || has_b,
               0);
}

void FoldLine(int line) {
  const bool adds = kFunction == kSum || kFunction == kRunningSum;
  ivec2 y = adds                    ? ivec2(0)
            : kFunction == kSmaller ? Most(kType1)
                                    : ~Most(kType1);
  int place = 0;
  for (int j = 0, i = line * args.width; j < args.width; ++j, ++i) {
    const ivec2 x = Whole1(Place1(i));
    if (adds) {
      y = Add(y, x);
    } else if (kFunction == kSmaller ? Less(x, y) : Less(y, x)) {
      y = x;
      place = j;
    }
    if (kFunction == kRunningSum) WriteWhole(Place0(i), y);
  }
  if (kFunction == kPlaceOfLargest) y = ivec2(place, 0);
  if (kFunction != kRunningSum) WriteWhole(Place0(line), y);
}

void main() {
  const int i = GlobalThread();
  if (i >= args.count) return;
  if (kTakesLines) {
    FoldLine(i);
    return;
  }
  const int to = Place0(i);
  int at = Place1(i);
  if (kFunction == kPick) {
    const int index = CheckedIndex(Whole2(Place2(i)));
    if (index < 0) return;
    at += index * args.stride;
  }
  // A missing second operand is zero.
  const bool is_binary = kFunction != kPick && kAccess2 != 0;
  const bool takes_b = kFunction == kChoose && Whole4(Place4(i)).x == 0;
  if (kType1 <= kHalves) {
    const float a = Real1(at), b = is_binary ? Real2(Place2(i)) : 0;
    if (kFunction >= kEqual) {
      WriteWhole(to, Compare(a == b, a < b, a != 0, b != 0));
    } else if (kType0 <= kHalves) {
      WriteReal(to, takes_b ? b : a);
    } else {
      WriteWhole(to, ToWhole(a));
    }
    return;
  }
  ivec2 a = Whole1(at);
  const ivec2 b = is_binary ? Whole2(Place2(i)) : ivec2(0);
  if (kFunction == kSum) a = Add(a, b);
  if (kFunction == kDifference) a = is_binary ? Add(a, Negate(b)) : Negate(a);
  if (kFunction == kProduct) a = Multiply(a, b);
  if (kFunction == kLarger && Less(a, b)) a = b;
  if (kFunction == kSmaller && Less(b, a)) a = b;
  if (kFunction == kAbs && a.y < 0) a = Negate(a);
  if (kFunction >= kEqual) {
    a = Compare(a == b, Less(a, b), a != ivec2(0), b != ivec2(0));
  }
  if (kType0 <= kHalves) {
    WriteReal(to, ToReal(a));
  } else {
    WriteWhole(to, takes_b ? b : a);
  }
}
