// The matrix in slot 2, whose rows hold floats or codes: see weights.h.
#include "operands.glsl"

// Of a code; 16 for bfloat16, and 0 for the floats that any slot may have.
layout(constant_id = 17) const int kBits = 0;
layout(constant_id = 18) const int kCentre = 0;
layout(constant_id = 19) const int kFactorsInRun = 1;

// Codes, with their planes after them, and their factors.
struct WeightBits {
  uvec4 codes;
  uvec2 factors;
};
const WeightBits kNoWeights = WeightBits(uvec4(0), uvec2(0));

// The four from `k` on, which is a multiple of four. Past a row's end they are
// finite.
WeightBits FetchWeights(int row, int k, int depth) {
  WeightBits bits = kNoWeights;
  row -= args.matrix.first_row;
  const int at = row * args.matrix.pitch;
  if (kBits == 0) {
    bits.codes = Fetch2(row * depth + k, depth - k);
  } else if (k >= depth) {
  } else if (kBits == 16) {
    bits.codes.xy = pairs2[(at >> 1) + (k >> 2)];
  } else {
    bits.codes.x = words2[at + (k >> (kBits == 8 ? 2 : 3))];
    const int planes = at + args.matrix.planes_at + (k >> 5) * (kBits - 4);
    [[unroll]] for (int plane = 0; plane < kBits % 4; ++plane) {
      bits.codes[1 + plane] = words2[planes + plane];
    }
    // The slot has the factors' type.
    const int factors =
        (at + args.matrix.factors_at) * (kType2 == kHalves ? 2 : 1) +
        Divide(k, args.matrix.run) * kFactorsInRun;
    [[unroll]] for (int i = 0; i < kFactorsInRun; ++i) {
      bits.factors[i] = words2[(factors + i) >> (kType2 == kHalves ? 1 : 0)];
    }
  }
  return bits;
}

vec4 DecodeWeights(WeightBits bits, int k) {
  if (kBits == 0) return Decode(kForm2, bits.codes);
  if (kBits == 16) {
    return uintBitsToFloat(bits.codes.xxyy << uvec4(16, 0, 16, 0) &
                           0xffff0000u);
  }
  uint codes = bits.codes.x;
  if (kBits < 8) codes = codes >> (k & 4) & 0x0f0f0f0fu;
  [[unroll]] for (int plane = 0; plane < kBits % 4; ++plane) {
    codes |= (bits.codes[1 + plane] >> (k >> 2 & 7) & 0x01010101u) << 4 + plane;
  }
  // A row starts with a whole word.
  const int half_word =
      kFactorsInRun == 2 ? 0 : 16 * (Divide(k, args.matrix.run) & 1);
  const vec2 factors = kType2 == kHalves
                           ? unpackHalf2x16(bits.factors.x >> half_word)
                           : uintBitsToFloat(bits.factors);
  const ivec4 steps =
      ivec4(uvec4(codes) >> uvec4(0, 8, 16, 24) & 255u) - kCentre;
  const vec4 scaled = vec4(steps) * factors.x;
  return kFactorsInRun == 2 ? scaled + factors.y : scaled;
}

vec4 Weights(int row, int k, int depth) {
  return DecodeWeights(FetchWeights(row, k, depth), k);
}
