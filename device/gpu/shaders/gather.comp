#version 450
#extension GL_GOOGLE_include_directive : require
// Runs of `width` elements, each from where an index says along one axis.
#define ARGS ElementArgs
#define CHECKS_INDICES
#include "indices.glsl"
#include "matrix.glsl"
#include "operands.glsl"
#include "tail.glsl"

// Slot 1 has the indices, and slot 2 a matrix or a tensor. A table has `taps`
// pairs of an index and a weight for each output; its -1 stands for `fill`.
layout(constant_id = 20) const bool kFromMatrix = false;
layout(constant_id = 21) const bool kByTable = false;

void main() {
  int run = GlobalThread();
  const int k = 4 * TakeDigit(run, CeilDiv(args.width, 4));
  if (run >= args.count) return;
  const int i = run * args.width + k, left = args.width - k;
  const int at = Place1(i);
  vec4 x = vec4(0);
  if (kByTable) {
    for (int tap = 0; tap < args.taps; ++tap) {
      const uvec2 entry = pairs1[at / 2 + tap];
      const int index = int(entry.x);
      x += index < 0 ? vec4(args.fill)
                     : uintBitsToFloat(entry.y) *
                           ReadShifted2(i, left, index * args.stride);
    }
  } else {
    const int index = CheckedIndex(Whole1(at));
    if (index < args.matrix.first_row || index >= args.end_row) return;
    x = kFromMatrix ? Weights(index, k, args.width)
                    : ReadShifted2(i, left, index * args.stride);
  }
  Finish(i, left, x);
}
