#version 450
#extension GL_GOOGLE_include_directive : require
// Reduces or normalises the lines of slot 1. A line, or a part of one, goes to
// a team or to a single thread. kSquares takes slot 2 off first.
#define ARGS LineArgs
#include "operands.glsl"
#include "tail.glsl"
#include "team.glsl"

layout(constant_id = 17) const int kFunction = kSum;
// Of a workgroup, or 0. Several have neighbouring lines, and threads in turn.
layout(constant_id = 18) const int kTeams = 0;
const bool kByTeam = kTeams > 0;
const int kLines = kByTeam ? kTeams : kThreads;
const int kWidth = kByTeam ? 4 : 1;
const int kHop = kWidth * kThreads / kLines;

// This thread's first element, and the end of all.
int first, end;

#define FOR_ELEMENTS(i) for (int i = first; i < end; i += kHop)

// Past the end they are `neutral`.
vec4 Elements(int i, float neutral) {
  const int left = min(end - i, kWidth);
  return Where(Within(left), Read1(i, left), vec4(neutral));
}

float Total(int function, vec4 x) {
  if (kTeams == 1) x = Across(function, x);
  if (kTeams > 1) x = AcrossTeam(function, kLines, x);
  if (kByTeam) x = Join(function, x, x.zwxy);
  return kByTeam ? Join(function, x, x.yyyy).x : x.x;
}

float Largest(float factor) {
  vec4 x = vec4(-INFINITY);
  FOR_ELEMENTS(i) x = Larger(x, factor * Elements(i, -factor * INFINITY));
  const float nans = Total(kLarger, vec4(isnan(x)));
  const float largest = Total(kLarger, x);
  return nans > 0 ? NAN : largest;
}

float Sum() {
  vec4 sum = vec4(0);
  FOR_ELEMENTS(i) sum += Elements(i, 0);
  return Total(kSum, sum);
}

float Squares(float centre) {
  vec4 sum = vec4(0);
  FOR_ELEMENTS(i) {
    const vec4 x = Elements(i, centre) - centre;
    sum += x * x;
  }
  return Total(kSum, sum);
}

float Product() {
  vec4 product = vec4(1);
  FOR_ELEMENTS(i) product *= Elements(i, 1);
  return Total(kProduct, product);
}

shared int first_found[kLines];

int Find(float wanted) {
  int found = end;
  FOR_ELEMENTS(i) {
    const vec4 x = Elements(i, -INFINITY);
    [[unroll]] for (int j = 0; j < kWidth; ++j) {
      if (x[j] == wanted || isnan(x[j])) found = min(found, i + j);
    }
  }
  if (!kByTeam) return found;
  const int team = Thread() % kLines;
  if (Thread() < kLines) first_found[team] = end;
  barrier();
  atomicMin(first_found[team], found);
  barrier();
  return first_found[team];
}

void Normalize() {
  const float count = float(args.line_length);
  float centre = 0, factor = 1, offset = 0;
  if (kFunction == kSoftmax || kFunction == kLogSoftmax) {
    centre = Largest(1);
    // The largest's own 1 is kept apart, or a small rest would lose its digits.
    vec4 rest = vec4(0), ones = vec4(0);
    FOR_ELEMENTS(i) {
      const vec4 x = Elements(i, -INFINITY) - centre;
      const bvec4 is_largest = equal(x, vec4(0));
      ones += vec4(is_largest);
      rest += Where(is_largest, vec4(0), exp(x));
    }
    precise float others = Total(kSum, ones) - 1;
    others += Total(kSum, rest);
    if (kFunction == kSoftmax) factor = 1 / (1 + others);
    if (kFunction == kLogSoftmax) offset = Log1p(vec4(others)).x;
  } else {
    if (kFunction == kStandardize) centre = Sum() / count;
    const float squares = Squares(centre);
    factor = inversesqrt(kFunction == kOverLength
                             ? Larger(vec4(squares), vec4(args.epsilon)).x
                             : squares / count + args.epsilon);
  }
  FOR_ELEMENTS(i) {
    precise vec4 x = Elements(i, 0) - centre;
    Finish(i, min(end - i, kWidth),
           (kFunction == kSoftmax ? exp(x) : x) * factor - offset);
  }
}

void main() {
  // Neighbouring threads get neighbouring lines.
  int part = Group() * kLines + Thread() % kLines;
  const int line = TakeDigit(part, args.lines);
  // A team past the end has no elements, but must reach the barriers.
  const bool exists = part < args.parts;
  const int start = line * args.line_length;
  first = start + (exists ? part : 0) * args.part_length;
  end = exists ? min(first + args.part_length, start + args.line_length) : 0;
  first += kWidth * (Thread() / kLines);
  const bool writes = exists && Thread() < kLines;
  if (kFunction >= kSoftmax) {
    Normalize();
  } else if (kFunction == kPlaceOfLargest) {
    const int place = Find(Largest(1)) - start;
    if (writes) WriteWhole(Place0(line), ivec2(place, 0));
  } else {
    const float factor = kFunction == kSmaller ? -1.0 : 1.0;
    const float y = kFunction == kSum       ? Sum()
                    : kFunction == kProduct ? Product()
                    : kFunction == kSquares ? Squares(Read2(line, 1).x)
                                            : factor * Largest(factor);
    if (writes) Finish(line * args.parts + part, 1, vec4(y));
  }
}
