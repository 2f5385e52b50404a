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
const int kQuads = kBits == 0 ? 1 : 2;

void main() {
  int batch = Group();
  const int row = kRows * TakeDigit(batch, CeilDiv(args.rows, kRows));
  const int column =
      args.matrix.first_row +
      4 * TakeDigit(batch, CeilDiv(args.end_column - args.matrix.first_row, 4));
  vec4 sums[kRows];
  [[unroll]] for (int r = 0; r < kRows; ++r) sums[r] = vec4(0);
  for (int start = 4 * kQuads * Thread(); start < args.depth;
       start += 4 * kQuads * kThreads) {
    [[unroll]] for (int quad = 0; quad < kQuads; ++quad) {
      const int k = min(start + 4 * quad, (args.depth - 1) & ~3);
      mat4 weights;
      [[unroll]] for (int j = 0; j < 4; ++j) {
        weights[j] =
            Weights(batch * args.columns + min(column + j, args.end_column - 1),
                    k, args.depth);
      }
      if (k != start + 4 * quad) continue;
      [[unroll]] for (int r = 0; r < kRows; ++r) {
        const int own = batch * args.rows + min(row + r, args.rows - 1);
        sums[r] += Run1(own * args.depth + k, args.depth - k) * weights;
      }
    }
  }
  vec4 y;
  [[unroll]] for (int r = 0; r < kRows; ++r) {
    const vec4 sum = Across(kSum, sums[r]);
    if (Thread() == r) y = sum;
  }
  if (Thread() < min(kRows, args.rows - row)) {
    Finish((batch * args.rows + row + Thread()) * args.columns + column,
           args.end_column - column, y);
  }
}
