#version 450
#extension GL_GOOGLE_include_directive : require
// Attention with a workgroup for each query, as a decoder's step needs. Each
// thread scores a key, and then sums four columns of some of the values.
#include "scores.glsl"
#include "team.glsl"

// A power of two, with at least a quarter of the values' width.
layout(constant_id = 21) const int kQuads = 16;

shared float weights[kThreads];

void main() {
  int batch = Group();
  const int query = TakeDigit(batch, args.queries);
  const int keys = KeysSeenBy(query);
  const int column = 4 * (Thread() % kQuads);
  vec4 largest = vec4(-INFINITY), sum = vec4(0);
  float total = 0;
  for (int first = 0; first < keys; first += kThreads) {
    const int key = first + Thread();
    vec4 products = vec4(0);
    for (int k = 0; k < args.depth && key < keys; k += 4) {
      products +=
          Run1(Group() * args.depth + k, args.depth - k) *
          Run2((batch * args.keys + key) * args.depth + k, args.depth - k);
    }
    const float score = Score(batch, query, key, dot(products, vec4(1)));
    const vec4 now = max(largest, Across(kLarger, vec4(score)));
    const float shift = Shift(now).x, decay = exp(largest.x - shift);
    const float weight = exp(score - shift);
    largest = now;
    total = total * decay + weight;
    sum *= decay;
    weights[Thread()] = weight;
    barrier();
    for (int j = Thread() / kQuads; j < min(kThreads, keys - first);
         j += kThreads / kQuads) {
      sum += weights[j] *
             Run3((batch * args.keys + first + j) * args.width + column,
                  args.width - column);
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
