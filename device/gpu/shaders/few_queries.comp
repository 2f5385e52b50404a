#version 450
#extension GL_GOOGLE_include_directive : require
// Attention with a workgroup for each query, as a decoder's step needs. Each
// thread scores a key, and then sums four columns of some of the values.
#include "scores.glsl"
#include "team.glsl"

// A power of two, with at least a quarter of the values' width.
layout(constant_id = 21) const int kQuads = 16;

// Reads that wait for memory at the same time.
const int kTogether = 8;

shared float weights[kThreads];

void main() {
  int batch = Group();
  const int query = TakeDigit(batch, args.queries);
  FindMatrices(batch);
  const int keys = KeysSeenBy(query);
  const int column = 4 * (Thread() % kQuads);
  vec4 largest = vec4(-INFINITY), sum = vec4(0);
  float total = 0;
  for (int first = 0; first < keys; first += kThreads) {
    const int key = first + Thread();
    vec4 products = vec4(0);
    uvec4 bits[kTogether];
    for (int start = 0; start < args.depth && key < keys;
         start += 4 * kTogether) {
      uvec4 query_bits[kTogether];
      [[unroll]] for (int j = 0; j < kTogether; ++j) bits[j] = query_bits[j] =
          uvec4(0);
      TOGETHER [[unroll]] for (int j = 0; j < kTogether; ++j) {
        bits[j] = FETCH_ROW(2, key, keys, start + 4 * j);
        query_bits[j] = FETCH_ROW(1, query, args.queries, start + 4 * j);
      }
      [[unroll]] for (int j = 0; j < kTogether; ++j) products +=
          Decode(kForm1, query_bits[j]) * Decode(kForm2, bits[j]);
    }
    const vec4 scores = Scores(batch, query, key, vec4(dot(products, vec4(1))));
    const float score = Seen(query, key, scores).x;
    const vec4 now = max(largest, Across(kLarger, vec4(score)));
    const float shift = Shift(now).x, decay = exp(largest.x - shift);
    const float weight = exp(score - shift);
    largest = now;
    total = total * decay + weight;
    sum *= decay;
    weights[Thread()] = weight;
    barrier();
    const int count = min(kThreads, keys - first), hop = kThreads / kQuads;
    for (int start = Thread() / kQuads; start < count;
         start += kTogether * hop) {
      [[unroll]] for (int j = 0; j < kTogether; ++j) bits[j] = uvec4(0);
      TOGETHER [[unroll]] for (int j = 0; j < kTogether; ++j) bits[j] =
          FETCH_ROW(3, first + start + j * hop, first + count, column);
      [[unroll]] for (int j = 0; j < kTogether; ++j) sum +=
          weights[min(start + j * hop, kThreads - 1)] * Decode(kForm3, bits[j]);
    }
  }
  total = Across(kSum, vec4(total)).x;
  partials[Thread()] = sum;
  barrier();
  if (Thread() >= kQuads) return;
  [[unroll]] for (int j = kQuads; j < kThreads; j += kQuads) sum +=
      partials[Thread() + j];
  WriteMean(batch, query, column, sum, total);
}
