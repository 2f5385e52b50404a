// The matrix in slot 2, whose rows hold floats or codes: see weights.h.
#include "operands.glsl"

// Of a code; 16 for bfloat16, and 0 for the floats that any slot may have.
layout(constant_id = 17) const int kBits = 0;
layout(constant_id = 18) const int kCentre = 0;
layout(constant_id = 19) const int kFactorsInRun = 1;

// The four from `k` on, which is a multiple of four and less than `depth`. Past
// a row's end they are finite.
vec4 Weights(int row, int k, int depth) {
  row -= args.matrix.first_row;
  if (kBits == 0) return Run2(row * depth + k, depth - k);
  const int at = row * args.matrix.pitch;
  if (kBits == 16) {
    const uvec2 pair = pairs2[(at >> 1) + (k >> 2)];
    return uintBitsToFloat(uvec4(pair.x << 16, pair.x, pair.y << 16, pair.y) &
                           0xffff0000u);
  }
  uint codes;
  if (kBits == 8) {
    codes = words2[at + (k >> 2)];
  } else {
    codes = words2[at + (k >> 3)] >> (k & 4) & 0x0f0f0f0fu;
    const int planes = at + args.matrix.planes_at + (k >> 5) * (kBits - 4);
    [[unroll]] for (int bit = 4; bit < kBits; ++bit) {
      codes |= (words2[planes + bit - 4] >> (k >> 2 & 7) & 0x01010101u) << bit;
    }
  }
  // The slot has the factors' type.
  const int factors =
      (at + args.matrix.factors_at) * (kType2 == kHalves ? 2 : 1) +
      Divide(k, args.matrix.run) * kFactorsInRun;
  const ivec4 steps =
      ivec4(uvec4(codes) >> uvec4(0, 8, 16, 24) & 255u) - kCentre;
  const vec4 scaled = vec4(steps) * Real2(factors);
  return kFactorsInRun == 2 ? scaled + Real2(factors + 1) : scaled;
}
