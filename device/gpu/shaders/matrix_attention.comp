#version 450
#extension GL_GOOGLE_include_directive : require
// Attention in cooperative matrices, with a running softmax. Each of four
// subgroups has kM queries. Which thread holds which element of a matrix is
// unknown, so the scores pass through shared memory.
#include "scores.glsl"
// It needs the slots.
#include "cooperative.glsl"

// Powers of two, from 32 on, that hold the depth and the values' width.
layout(constant_id = 21) const int kDepth = 64;
layout(constant_id = 22) const int kWidth = 64;
// More would leave a core room for only one workgroup.
const int kKeys = 32;
const int kQueries = 4 * kM;
// The threads of a query, and the eights of scores that each has.
const int kShares = kThreads / kQueries;
const int kOwnEights = kKeys / 8 / kShares;

// The padding spreads the rows over the banks.
const int kKeyPitch = kDepth / 8 + 1;
const int kValuePitch = kWidth / 8 + 1;
const int kPitch = (kDepth > 2 * kKeys ? kDepth / 8 : kKeys / 4) + 1;
shared uvec4 key_tile[kKeys * kKeyPitch];
shared uvec4 value_tile[kKeys * kValuePitch];
// A row has its query at first, and its results at last. Between, it has its
// scores, or else its weights and then copies of the factor for its old sums.
shared uvec4 rows[kQueries * kPitch];
const int kFactorsAt = kKeys / 8;

// Each thread takes eights of `lines` rows of a slot, from row `first` on.
#define FOR_EIGHTS(lines, span)                                                \
  [[unroll]] for (int i = 0; i < (lines * span / 8 + kThreads - 1) / kThreads; \
                  ++i)
#define LINE(span) ((Thread() + i * kThreads) / (span / 8))
#define EIGHT(span) (Thread() % (span / 8))
#define FETCH(n, bits, lines, span, first, end)               \
  FOR_EIGHTS(lines, span) {                                   \
    const int line = first + LINE(span), k = 8 * EIGHT(span); \
    bits[2 * i] = FETCH_ROW(n, line, end, k);                 \
    if ((kForm##n & kEights) == 0)                            \
      bits[2 * i + 1] = FETCH_ROW(n, line, end, k + 4);       \
  }
#define KEEP(n, bits, lines, span, to, pitch)                  \
  FOR_EIGHTS(lines, span) {                                    \
    if (lines * span / 8 >= kThreads || LINE(span) < lines) {  \
      to[LINE(span) * pitch + EIGHT(span)] =                   \
          EightHalves(kForm##n, bits[2 * i], bits[2 * i + 1]); \
    }                                                          \
  }

// Joins the threads of a query.
float AlongRow(bool takes_largest, float x) {
  [[unroll]] for (int gap = kM; gap < kM * kShares; gap *= 2) {
    const float other = subgroupShuffleXor(x, gap);
    x = takes_largest ? max(x, other) : x + other;
  }
  return x;
}

void main() {
  int batch = Group();
  // In a causal one the last queries have the most keys, so they start first.
  const int tiles = CeilDiv(args.queries, kQueries);
  const int first_query = kQueries * (tiles - 1 - TakeDigit(batch, tiles));
  FindMatrices(batch);
  const int keys = KeysSeenBy(min(first_query + kQueries, args.queries) - 1);
  const int share = int(gl_SubgroupInvocationID / kM);
  const int row = int(gl_SubgroupID * kM + gl_SubgroupInvocationID % kM);
  const int own = row * kPitch, top = int(gl_SubgroupID) * kM * kPitch;
  const int query = min(first_query + row, args.queries - 1);

  uvec4 query_bits[kDepth / kShares / 4 + 2];
  uvec4 key_bits[kKeys * kDepth / kThreads / 4 + 2];
  uvec4 value_bits[kKeys * kWidth / kThreads / 4 + 2];
  FETCH(1, query_bits, kQueries, kDepth, first_query, args.queries)
  FETCH(2, key_bits, kKeys, kDepth, 0, keys)
  FETCH(3, value_bits, kKeys, kWidth, 0, keys)
  KEEP(1, query_bits, kQueries, kDepth, rows, kPitch)
  barrier();
  LEFT_MATRIX queries[kDepth / kK];
  [[unroll]] for (int k = 0; k < kDepth / kK; ++k) {
    coopMatLoad(queries[k], rows, top + k * kK / 8, kPitch, kByRows);
  }
  SUMS sums[kWidth / kN];
  [[unroll]] for (int c = 0; c < kWidth / kN; ++c) sums[c] = SUMS(0.0);
  float largest = -INFINITY, total = 0;

  for (int first_key = 0; first_key < keys; first_key += kKeys) {
    KEEP(2, key_bits, kKeys, kDepth, key_tile, kKeyPitch)
    KEEP(3, value_bits, kKeys, kWidth, value_tile, kValuePitch)
    barrier();
    if (first_key + kKeys < keys) {
      FETCH(2, key_bits, kKeys, kDepth, first_key + kKeys, keys)
      FETCH(3, value_bits, kKeys, kWidth, first_key + kKeys, keys)
    }
    SUMS products[kKeys / kN];
    [[unroll]] for (int c = 0; c < kKeys / kN; ++c) products[c] = SUMS(0.0);
    [[unroll]] for (int k = 0; k < kDepth / kK; ++k) {
      [[unroll]] for (int c = 0; c < kKeys / kN; ++c) {
        RIGHT_MATRIX some;
        coopMatLoad(some, key_tile, c * kN * kKeyPitch + k * kK / 8, kKeyPitch,
                    kByColumns);
        products[c] = coopMatMulAdd(queries[k], some, products[c]);
      }
    }
    [[unroll]] for (int c = 0; c < kKeys / kN; ++c) {
      coopMatStore(products[c], rows, top + c * kN / 4, kPitch, kByRows);
    }
    subgroupBarrier();

    vec4 scores[2 * kOwnEights], tops = vec4(largest);
    [[unroll]] for (int i = 0; i < 2 * kOwnEights; ++i) {
      const int quad = 2 * kOwnEights * share + i;
      scores[i] = Scores(batch, query, first_key + 4 * quad,
                         uintBitsToFloat(rows[own + quad]));
    }
    if (first_key + kKeys > KeysSeenBy(first_query)) {
      [[unroll]] for (int i = 0; i < 2 * kOwnEights; ++i) scores[i] =
          Seen(query, first_key + 4 * (2 * kOwnEights * share + i), scores[i]);
    }
    [[unroll]] for (int i = 0; i < 2 * kOwnEights; ++i) tops =
        max(tops, scores[i]);
    const float now = AlongRow(true, LargestOf(tops));
    const float shift = Shift(vec4(now)).x, decay = exp(largest - shift);
    largest = now;
    subgroupBarrier();
    vec4 weights = vec4(0);
    [[unroll]] for (int i = 0; i < kOwnEights; ++i) {
      const vec4 low = exp(scores[2 * i] - shift);
      const vec4 high = exp(scores[2 * i + 1] - shift);
      weights += low + high;
      rows[own + kOwnEights * share + i] =
          uvec4(packHalf2x16(low.xy), packHalf2x16(low.zw),
                packHalf2x16(high.xy), packHalf2x16(high.zw));
    }
    total = total * decay + dot(weights, vec4(1));
    [[unroll]] for (int i = 0; i < kN / 4; i += kShares) {
      if (i + share < kN / 4)
        rows[own + kFactorsAt + i + share] = uvec4(floatBitsToUint(decay));
    }
    subgroupBarrier();

    SUMS factors;
    coopMatLoad(factors, rows, top + kFactorsAt, kPitch, kByRows);
    [[unroll]] for (int c = 0; c < kWidth / kN; ++c) sums[c] =
        sums[c] * factors;
    [[unroll]] for (int k = 0; k < kKeys / kK; ++k) {
      LEFT_MATRIX some;
      coopMatLoad(some, rows, top + k * kK / 8, kPitch, kByRows);
      [[unroll]] for (int c = 0; c < kWidth / kN; ++c) {
        RIGHT_MATRIX values;
        coopMatLoad(values, value_tile, k * kK * kValuePitch + c * kN / 8,
                    kValuePitch, kByRows);
        sums[c] = coopMatMulAdd(some, values, sums[c]);
      }
    }
    barrier();
  }

  total = AlongRow(false, total);
  [[unroll]] for (int c = 0; c < kWidth / kN; ++c) {
    subgroupBarrier();
    coopMatStore(sums[c], rows, top, kPitch, kByRows);
    subgroupBarrier();
    for (int quad = share; quad < kN / 4; quad += kShares) {
      WriteMean(batch, first_query + row, c * kN + 4 * quad,
                uintBitsToFloat(rows[own + quad]), total);
    }
  }
}
