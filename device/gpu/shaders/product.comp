#version 450
#extension GL_GOOGLE_include_directive : require
// Matrix products and convolutions, a tile of the result to each workgroup. The
// rows come from slot 1, and each row of the matrix in slot 2 gives a column. A
// convolution's rows are its windows, and its batches are its groups.
#ifdef MATRICES
#extension GL_KHR_cooperative_matrix : require
#extension GL_KHR_memory_scope_semantics : require
#extension GL_KHR_shader_subgroup_basic : require
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
#endif
#define ARGS ProductArgs
#include "matrix.glsl"
#include "operands.glsl"
#include "tail.glsl"

layout(constant_id = 20) const int kKind = kPlainRows;
// Whether each four of the depth are neighbours in one pixel.
layout(constant_id = 21) const bool kHasQuads = true;
layout(constant_id = 22) const int kTileRows = 32;
layout(constant_id = 23) const int kTileColumns = 32;

// This workgroup's share.
int batch, first_row, first_column, part;
ivec2 phase, first_tap;

// Of one phase.
ivec2 Outputs() {
  const ivec2 phases = ivec2(args.x.phases, args.y.phases);
  return (ivec2(args.x.outputs, args.y.outputs) + phases - 1) / phases;
}

// A row's output pixel, and its image.
ivec3 PixelOf(int row) {
  const int x = TakeDigit(row, Outputs().x);
  const int y = TakeDigit(row, Outputs().y);
  return ivec3(ivec2(x, y) * ivec2(args.x.phases, args.y.phases) + phase, row);
}

int SourceOf(Slide axis, int output_at, int tap) {
  if (kKind == kWindows)
    return output_at * axis.stride - axis.before + tap * axis.dilation;
  const int distance = output_at + axis.before - tap * axis.dilation;
  return tap < axis.taps && distance >= 0 && distance % axis.stride == 0
             ? distance / axis.stride
             : -1;
}

// The tap and the channel at a depth.
ivec3 TapOf(int k) {
  const int tap = Divide(k, args.by_channels), y = Divide(tap, args.by_taps);
  ivec2 own = ivec2(tap - y * args.by_taps.x, y);
  if (kKind == kSpreadWindows)
    own = own * ivec2(args.x.phases, args.y.phases) + first_tap;
  return ivec3(own, k - tap * args.by_channels.x);
}

vec4 FromImage(ivec3 pixel, int k) {
  const ivec3 tap = TapOf(k);
  const int x = SourceOf(args.x, pixel.x, tap.x),
            y = SourceOf(args.y, pixel.y, tap.y);
  if (k >= args.depth || uint(x) >= uint(args.x.inputs) ||
      uint(y) >= uint(args.y.inputs)) {
    return vec4(0);
  }
  const int at = (pixel.z * args.y.inputs + y) * args.x.inputs + x;
  return Read1((at * args.batches + batch) * args.by_channels.x + tap.z,
               kHasQuads ? 4 : 1);
}

vec4 FromSpreadFilter(int row, int k) {
  const ivec3 tap = TapOf(k);
  if (k >= args.depth || tap.x >= args.x.taps || tap.y >= args.y.taps)
    return vec4(0);
  const int at = (row * args.y.taps + tap.y) * args.x.taps + tap.x;
  return Read2(at * args.by_channels.x + tap.z, kHasQuads ? 4 : 1);
}

#define QUAD_OF(Function, line, k)                  \
  if (kHasQuads) return Function(line, k);          \
  vec4 quad = vec4(0);                              \
  [[dont_unroll]] for (int j = 0; j < 4; ++j) {     \
    quad = vec4(quad.yzw, Function(line, k + j).x); \
  }                                                 \
  return quad

// Rows and columns past the end repeat the last, and are never written.
vec4 FetchRow(int row, ivec3 pixel, int k) {
  if (kKind == kPlainRows) {
    return Run1((batch * args.rows + row) * args.depth + k, args.depth - k);
  }
  QUAD_OF(FromImage, pixel, k);
}

vec4 FetchColumn(int column, int k) {
  const int row = batch * args.columns + min(column, args.end_column - 1);
  if (kKind != kSpreadWindows)
    return k < args.depth ? Weights(row, k, args.depth) : vec4(0);
  QUAD_OF(FromSpreadFilter, row, k);
}

void Deliver(int row, int column, vec4 y) {
  row += first_row;
  column += first_column;
  if (row >= args.rows || column >= args.end_column) return;
  if (kKind == kSpreadWindows) {
    const ivec3 pixel = PixelOf(row);
    if (pixel.x >= args.x.outputs || pixel.y >= args.y.outputs) return;
    row = (pixel.z * args.y.outputs + pixel.y) * args.x.outputs + pixel.x;
  }
  const int line = kKind == kPlainRows ? batch * args.rows + row
                                       : row * args.batches + batch;
  Finish(part * args.part_size + line * args.columns + column,
         args.end_column - column, y);
}

#ifdef MATRICES
#include "matrix_tile.glsl"
#else
#include "plain_tile.glsl"
#endif

// A tile is fetched a quad at a time, and each thread keeps to one depth.
const int kFetchedLines = kThreads / kTileQuads;
const int kRowFetches = (kTileRows + kFetchedLines - 1) / kFetchedLines;
const int kColumnFetches = (kTileColumns + kFetchedLines - 1) / kFetchedLines;

void main() {
  part = Group();
  first_column =
      args.matrix.first_row +
      kTileColumns *
          TakeDigit(part, CeilDiv(args.end_column - args.matrix.first_row,
                                  kTileColumns));
  first_row = kTileRows * TakeDigit(part, CeilDiv(args.rows, kTileRows));
  batch = TakeDigit(part, args.batches);
  phase = ivec2(0);
  if (kKind == kSpreadWindows) {
    phase.x = TakeDigit(part, args.x.phases);
    phase.y = TakeDigit(part, args.y.phases);
    first_tap = (phase + ivec2(args.x.before, args.y.before)) %
                ivec2(args.x.phases, args.y.phases);
  }
  const int quad = Thread() % kTileQuads, line = Thread() / kTileQuads;
  int rows[kRowFetches];
  ivec3 pixels[kRowFetches];
  [[unroll]] for (int i = 0; i < kRowFetches; ++i) {
    rows[i] = min(first_row + line + i * kFetchedLines, args.rows - 1);
    pixels[i] = kKind == kPlainRows ? ivec3(0) : PixelOf(rows[i]);
  }

  Clear();
  const int begin = part * args.part_depth,
            end = min(begin + args.part_depth, args.depth);
  // Each turn multiplies one slice of the depth while it waits for the next.
  for (int k = begin;; k += 4 * kTileQuads) {
    vec4 a[kRowFetches], b[kColumnFetches];
    if (k < end) {
      [[unroll]] for (int i = 0; i < kRowFetches; ++i) {
        if (line + i * kFetchedLines < kTileRows)
          a[i] = FetchRow(rows[i], pixels[i], k + 4 * quad);
      }
      [[unroll]] for (int i = 0; i < kColumnFetches; ++i) {
        const int own = line + i * kFetchedLines;
        if (own < kTileColumns)
          b[i] = FetchColumn(first_column + own, k + 4 * quad);
      }
    }
    if (k > begin) Multiply();
    if (k >= end) break;
    barrier();
    [[unroll]] for (int i = 0; i < kRowFetches; ++i) {
      const int own = line + i * kFetchedLines;
      if (own < kTileRows) KeepRow(own, quad, a[i]);
    }
    [[unroll]] for (int i = 0; i < kColumnFetches; ++i) {
      const int own = line + i * kFetchedLines;
      if (own < kTileColumns) KeepColumn(own, quad, b[i]);
    }
    barrier();
  }
  DeliverTile();
}
