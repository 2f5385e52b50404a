#version 450
#extension GL_GOOGLE_include_directive : require
// A product of so few rows that reading the matrix is all its cost. A workgroup
// has four columns, and its threads share the depth.
#define ARGS ProductArgs
#include "matrix.glsl"
#include "operands.glsl"
#include "tail.glsl"
#include "team.glsl"

layout(constant_id = 20) const int kRows = 1;
// A word of narrow codes has eight.
const int kQuads = 2;

void main() {
  int batch = Group();
  const int row = kRows * TakeDigit(batch, args.by_row_tiles);
  const int column =
      args.matrix.first_row + 4 * TakeDigit(batch, args.by_column_tiles);
  const int i = (batch * args.rows + row + Thread()) * args.columns + column;
  const int writes =
      Thread() < min(kRows, args.rows - row) ? args.end_column - column : 0;
  const mat4 operands = TailOperands(i, writes);
  vec4 sums[kRows];
  [[unroll]] for (int r = 0; r < kRows; ++r) sums[r] = vec4(0);
  for (int start = 4 * kQuads * Thread(); start < args.depth;
       start += 4 * kQuads * kThreads) {
    WeightBits weight_bits[4 * kQuads];
    uvec4 row_bits[kRows * kQuads];
    [[unroll]] for (int j = 0; j < 4 * kQuads; ++j) weight_bits[j] = kNoWeights;
    [[unroll]] for (int j = 0; j < kRows * kQuads; ++j) row_bits[j] = uvec4(0);
    TOGETHER [[unroll]] for (int quad = 0; quad < kQuads; ++quad) {
      const int k = start + 4 * quad;
      [[unroll]] for (int j = 0; j < 4; ++j) {
        weight_bits[4 * quad + j] = FetchWeights(
            batch * args.columns + min(column + j, args.end_column - 1), k,
            args.depth);
      }
      [[unroll]] for (int r = 0; r < kRows; ++r) {
        const int own = batch * args.rows + min(row + r, args.rows - 1);
        row_bits[kRows * quad + r] =
            Fetch1(own * args.depth + k, args.depth - k);
      }
    }
    [[unroll]] for (int quad = 0; quad < kQuads; ++quad) {
      mat4 weights;
      [[unroll]] for (int j = 0; j < 4; ++j) weights[j] =
          DecodeWeights(weight_bits[4 * quad + j], start + 4 * quad);
      [[unroll]] for (int r = 0; r < kRows; ++r) sums[r] +=
          Decode(kForm1, row_bits[kRows * quad + r]) * weights;
    }
  }
  vec4 y;
  [[unroll]] for (int r = 0; r < kRows; ++r) {
    const vec4 sum = Across(kSum, sums[r]);
    if (Thread() == r) y = sum;
  }
  if (writes > 0) Write(i, writes, ApplyTail(y, operands));
}
