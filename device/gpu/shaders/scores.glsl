// What all kinds of attention share. Slots 1 to 3 have the queries, the keys
// and the values, and 4 to 6 may have a scale, a bias and a mask.
#define ARGS AttentionArgs
#include "operands.glsl"

// The queries are the last of the keys' tokens, and see none after their own.
layout(constant_id = 17) const bool kIsCausal = false;
layout(constant_id = 18) const bool kMaskHides = false;
layout(constant_id = 19) const bool kBiasLast = false;
layout(constant_id = 20) const bool kZeroForNan = false;

// Where this workgroup's matrices start in memory, by slot.
ivec4 origins;
void FindMatrices(int batch) {
  origins = ivec4(0, Place1(batch * args.queries * args.depth),
                  Place2(batch * args.keys * args.depth),
                  Place3(batch * args.keys * args.width));
}

// From element `k` of a row of slot n, which gives zeros from row `end` on.
#define FETCH_ROW(n, row, end, k)                                     \
  FetchAt##n(origins[n] + (row)*args.pitches[n] +                     \
                 (k) * (kAccess##n == kAsVector ? 1 : args.steps[n]), \
             args.steps[n],                                           \
             (row) < (end) ? (n == 3 ? args.width : args.depth) - (k) : 0)
#define READ_ROW(n, row, end, k) Decode(kForm##n, FETCH_ROW(n, row, end, k))

int KeysSeenBy(int query) {
  return kIsCausal ? args.keys - args.queries + query + 1 : args.keys;
}

// Of the four keys from `key` on.
vec4 Scores(int batch, int query, int key, vec4 products) {
  const int i = (batch * args.queries + query) * args.keys + key;
  const int left = KeysSeenBy(query) - key;
  const vec4 bias = Read5(i, left);
  vec4 scores = products * (kAccess4 != 0 ? Read4(0, 1).x : args.scale);
  if (kAccess5 != 0) scores += bias;
  if (kAccess6 != 0) {
    scores = Where(equal(bvec4(Read6(i, left)), bvec4(kMaskHides)),
                   args.fill + (kBiasLast ? bias : vec4(0)), scores);
  }
  return scores;
}

vec4 Seen(int query, int key, vec4 scores) {
  return Where(Within(KeysSeenBy(query) - key), scores, vec4(-INFINITY));
}

float LargestOf(vec4 x) { return max(max(x.x, x.y), max(x.z, x.w)); }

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
