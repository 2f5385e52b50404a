#version 450
#extension GL_GOOGLE_include_directive : require
// A tail on slot 1. With kRotates, on its rotation: slot 2 is the other element
// of each pair, and 3 and 4 have the cosines and the sines. With several parts,
// on their sum.
#define ARGS ElementArgs
#include "operands.glsl"
#include "tail.glsl"

layout(constant_id = 17) const bool kRotates = false;
layout(constant_id = 18) const int kMoreParts = 0;

void main() {
  if (GlobalThread() >= CeilDiv(args.count, 4)) return;
  const int i = 4 * GlobalThread(), left = args.count - i;
  vec4 x = Read1(i, left);
  [[unroll]] for (int part = 1; part <= kMoreParts; ++part) x +=
      ReadShifted1(i, left, part * args.stride);
  if (kRotates) {
    const vec4 signs = 2 * ((i + ivec4(0, 1, 2, 3)) / args.width & 1) - 1;
    x = x * Read3(i, left) + signs * Read2(i, left) * Read4(i, left);
  }
  Finish(i, left, x);
}
