// What both kinds of attention share. Slots 1 to 3 have the queries, the keys
// and the values, and 4 to 6 may have a scale, a bias and a mask.
#define ARGS AttentionArgs
#include "operands.glsl"

// The queries are the last of the keys' tokens, and see none after their own.
layout(constant_id = 17) const bool kIsCausal = false;
layout(constant_id = 18) const bool kMaskHides = false;
layout(constant_id = 19) const bool kBiasLast = false;
layout(constant_id = 20) const bool kZeroForNan = false;

int KeysSeenBy(int query) {
  return kIsCausal ? args.keys - args.queries + query + 1 : args.keys;
}

float Score(int batch, int query, int key, float product) {
  if (key >= KeysSeenBy(query)) return -INFINITY;
  const int i = (batch * args.queries + query) * args.keys + key;
  const float bias = Read5(i, 1).x;
  if (kAccess6 != 0 && (Read6(i, 1).x != 0) == kMaskHides) {
    return args.fill + (kBiasLast ? bias : 0);
  }
  return product * (kAccess4 != 0 ? Read4(0, 1).x : args.scale) + bias;
}

// What is taken off the scores. While all are hidden, their weights are zero.
vec4 Shift(vec4 largest) {
  return mix(largest, vec4(0), equal(largest, vec4(-INFINITY)));
}

void WriteMean(int batch, int query, int column, vec4 sum, float weight) {
  if (query >= args.queries || column >= args.width) return;
  const bool is_zero =
      args.keys == 0 || (kZeroForNan && (isnan(weight) || weight == 0));
  Write((batch * args.queries + query) * args.width + column,
        args.width - column,
        is_zero       ? vec4(0)
        : weight == 0 ? vec4(NAN)
                      : sum / weight);
}
