#version 450
#extension GL_GOOGLE_include_directive : require
// Matrix products and convolutions, a tile of the result to each workgroup. The
// rows come from slot 1, and each row of the matrix in slot 2 gives a column. A
// convolution's rows are its windows, and its batches are its groups.
#define ARGS ProductArgs
#ifdef MATRICES
#include "cooperative.glsl"
#endif
#include "matrix.glsl"
#include "operands.glsl"
#include "tail.glsl"

layout(constant_id = 20) const int kKind = kPlainRows;
// Whether each four of the depth are neighbours in one pixel.
layout(constant_id = 21) const bool kHasQuads = true;
layout(constant_id = 22) const int kTileRows = 32;
layout(constant_id = 23) const int kTileColumns = 32;
// Of a worker: a thread, or with cooperative matrices a subgroup.
layout(constant_id = 24) const int kOwnRows = 16;
layout(constant_id = 25) const int kOwnColumns = 16;
// The depth that is fetched at once. Teams of workers each take a piece of it
// for the whole tile, so that a small tile can keep many threads busy.
layout(constant_id = 26) const int kSlice = 32;
layout(constant_id = 27) const int kTeams = 1;
const int kWorkersDown = kTileRows / kOwnRows;
const int kWorkersAlong = kTileColumns / kOwnColumns;

// This workgroup's share.
int batch, first_row, first_column, part, end;
ivec2 phase, first_tap;

// A row's output pixel, and its image.
ivec3 PixelOf(int row) {
  const int x = TakeDigit(row, args.by_width);
  const int y = TakeDigit(row, args.by_height);
  if (kKind != kSpreadWindows) return ivec3(x, y, row);
  return ivec3(ivec2(x, y) * ivec2(args.x.phases, args.y.phases) + phase, row);
}

// For a window: where it starts in its image, and in memory.
ivec3 CornerOf(int row) {
  const ivec3 pixel = PixelOf(row);
  const int at = all_args.starts[0][1] + pixel.z * args.strides.w +
                 batch * args.by_channels.x * args.strides.z;
  if (kKind == kSpreadWindows) return ivec3(pixel.xy, at);
  const ivec2 corner = pixel.xy * ivec2(args.x.stride, args.y.stride) -
                       ivec2(args.x.before, args.y.before);
  return ivec3(corner,
               at + corner.x * args.strides.x + corner.y * args.strides.y);
}

int SpreadSource(Slide axis, int output_at, int tap) {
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

uvec4 FromImage(ivec3 corner, int k) {
  const ivec3 tap = TapOf(k);
  ivec2 offset = tap.xy * ivec2(args.x.dilation, args.y.dilation);
  ivec2 source = corner.xy + offset;
  if (kKind == kSpreadWindows) {
    offset = source = ivec2(SpreadSource(args.x, corner.x, tap.x),
                            SpreadSource(args.y, corner.y, tap.y));
  }
  const bool exists =
      all(lessThan(uvec3(source, k), uvec3(args.x.inputs, args.y.inputs, end)));
  const ivec3 far = ivec3(offset, tap.z) * args.strides.xyz;
  return FetchAt1(corner.z + (far.x + far.y + far.z), args.strides.z,
                  exists ? 4 : 0);
}

uvec4 FromSpreadFilter(int row, int k) {
  const ivec3 tap = TapOf(k);
  const bool exists =
      all(lessThan(ivec3(tap.xy, k), ivec3(args.x.taps, args.y.taps, end)));
  const int at = (row * args.y.taps + tap.y) * args.x.taps + tap.x;
  return Fetch2(at * args.by_channels.x + tap.z, exists ? 4 : 0);
}

#define QUAD_OF(Function, line, k)                                          \
  if (kHasQuads) return Function(line, k);                                  \
  uvec4 quad;                                                               \
  [[unroll]] for (int j = 0; j < 4; ++j) quad[j] = Function(line, k + j).x; \
  return quad

// Rows and columns past the end repeat the last, and are never written. A plain
// row has only the index of its first element.
ivec3 StartOfRow(int row) {
  row = min(first_row + row, args.rows - 1);
  return kKind == kPlainRows ? ivec3((batch * args.rows + row) * args.depth)
                             : CornerOf(row);
}

uvec4 FetchRow(ivec3 start, int k) {
  if (kKind == kPlainRows) return Fetch1(start.z + k, end - k);
  QUAD_OF(FromImage, start, k);
}

// Codes are decoded at once.
const int kColumnForm = kBits == 0 ? kForm2 : kFloats;

uvec4 FetchColumn(int column, int k) {
  const int row = batch * args.columns + min(column, args.end_column - 1);
  if (kBits != 0) {
    const vec4 x = Weights(row, k, args.depth);
    return floatBitsToUint(Where(Within(end - k), x, vec4(0)));
  }
  if (kKind != kSpreadWindows)
    return Fetch2((row - args.matrix.first_row) * args.depth + k, end - k);
  QUAD_OF(FromSpreadFilter, row, k);
}

// The result's element at a row and a column of the tile, and what is left of
// its row.
ivec2 TargetOf(int row, int column) {
  row += first_row;
  column += first_column;
  bool exists = row < args.rows;
  if (kKind == kSpreadWindows) {
    const ivec3 pixel = PixelOf(row);
    exists = exists && pixel.x < args.x.outputs && pixel.y < args.y.outputs;
    row = (pixel.z * args.y.outputs + pixel.y) * args.x.outputs + pixel.x;
  }
  const int line = kKind == kPlainRows ? batch * args.rows + row
                                       : row * args.by_batches.x + batch;
  return ivec2(part * args.part_size + line * args.columns + column,
               exists ? args.end_column - column : 0);
}

#ifdef MATRICES
const int kFetchDepth = 8;
const int kWorkerRows = kM;
#else
const int kFetchDepth = 4;
const int kWorkerRows = 1;
#endif
const int kFetchesInLine = kSlice / kFetchDepth;

// Shared memory has a slice of the rows and the columns, and at the end each
// team's sums for a band of the rows. The padding spreads both over the banks.
#ifdef MATRICES
const int kSliceSize = (kTileRows + kTileColumns) * (kFetchesInLine + 1);
#else
const int kSliceSize = (kTileRows + kTileColumns + 4) * kFetchesInLine;
#endif
const int kTileQuads = kTileColumns / 4;
const int kSumPitch = kTileQuads + 2;
const int kSumsSize = kTeams * kTileRows * kSumPitch;
const int kMostBands = kOwnRows / kWorkerRows;
const int kRatio = (kSumsSize + kSliceSize - 1) / kSliceSize;
const int kWanted = kRatio <= 2 ? kRatio : kRatio <= 4 ? 4 : 8;
const int kBands = kWanted < kMostBands ? kWanted : kMostBands;
const int kBandRows = kTileRows / kBands;
const int kBandSize = kSumsSize / kBands;
shared uvec4 tile[kSliceSize > kBandSize ? kSliceSize : kBandSize];

int SumAt(int team, int row, int quad) {
  return (team * kBandRows + row % kBandRows) * kSumPitch + quad;
}

#ifdef MATRICES
#include "matrix_tile.glsl"
#else
#include "plain_tile.glsl"
#endif

void DeliverBand(int band) {
  const int kQuads = kBandRows * kTileQuads;
  // Results whose operands are read at once.
  const int kTogether = kQuads > 2 * kThreads ? 4 : kQuads > kThreads ? 2 : 1;
  [[dont_unroll]] for (int first = Thread(); first < kQuads;
                       first += kTogether * kThreads) {
    ivec2 targets[kTogether];
    mat4 operands[kTogether];
    [[unroll]] for (int j = 0; j < kTogether; ++j) {
      const int i = first + j * kThreads;
      targets[j] =
          TargetOf(band * kBandRows + i / kTileQuads, i % kTileQuads * 4);
      if (i >= kQuads) targets[j].y = 0;
      operands[j] = TailOperands(targets[j].x, targets[j].y);
    }
    [[unroll]] for (int j = 0; j < kTogether; ++j) {
      const int i = first + j * kThreads;
      vec4 y = vec4(0);
      [[unroll]] for (int team = 0; team < kTeams; ++team) {
        y += uintBitsToFloat(tile[SumAt(team, i / kTileQuads, i % kTileQuads)]);
      }
      y = ApplyTail(y, operands[j]);
      if (targets[j].y > 0) Write(targets[j].x, targets[j].y, y);
    }
  }
}

// Each thread fetches at one depth of the slice.
const int kFetchedLines = kThreads / kFetchesInLine;
const int kRowFetches = (kTileRows + kFetchedLines - 1) / kFetchedLines;
const int kColumnFetches = (kTileColumns + kFetchedLines - 1) / kFetchedLines;
const int kFetchQuads = kFetchDepth / 4;
ivec3 starts[kRowFetches];
uvec4 row_bits[kRowFetches][kFetchQuads];
uvec4 column_bits[kColumnFetches][kFetchQuads];

int FetchedLine(int i) { return Thread() / kFetchesInLine + i * kFetchedLines; }

void FetchSlice(int first) {
  [[unroll]] for (int j = 0; j < kFetchQuads; ++j) {
    const int k = first + kFetchDepth * (Thread() % kFetchesInLine) + 4 * j;
    [[unroll]] for (int i = 0; i < kRowFetches; ++i) {
      if (j == 0 || (kForm1 & kEights) == 0)
        row_bits[i][j] = FetchRow(starts[i], k);
    }
    [[unroll]] for (int i = 0; i < kColumnFetches; ++i) {
      if (j == 0 || (kColumnForm & kEights) == 0)
        column_bits[i][j] = FetchColumn(first_column + FetchedLine(i), k);
    }
  }
}

void KeepSlice() {
  const int place = Thread() % kFetchesInLine;
  [[unroll]] for (int i = 0; i < kRowFetches; ++i) {
    if (kTileRows % kFetchedLines == 0 || FetchedLine(i) < kTileRows)
      KeepRow(FetchedLine(i), place, row_bits[i]);
  }
  [[unroll]] for (int i = 0; i < kColumnFetches; ++i) {
    if (kTileColumns % kFetchedLines == 0 || FetchedLine(i) < kTileColumns)
      KeepColumn(FetchedLine(i), place, column_bits[i]);
  }
}

void main() {
  part = Group();
  first_column = args.matrix.first_row +
                 kTileColumns * TakeDigit(part, args.by_column_tiles);
  first_row = kTileRows * TakeDigit(part, args.by_row_tiles);
  batch = TakeDigit(part, args.by_batches);
  phase = ivec2(0);
  if (kKind == kSpreadWindows) {
    phase.x = TakeDigit(part, args.x.phases);
    phase.y = TakeDigit(part, args.y.phases);
    first_tap = (phase + ivec2(args.x.before, args.y.before)) %
                ivec2(args.x.phases, args.y.phases);
  }
  [[unroll]] for (int i = 0; i < kRowFetches; ++i) starts[i] =
      StartOfRow(FetchedLine(i));
  int k = part * args.part_depth;
  end = min(k + args.part_depth, args.depth);
  FetchSlice(k);
  Clear();
  // Each turn multiplies one slice of the depth while it waits for the next.
  do {
    KeepSlice();
    barrier();
    k += kSlice;
    if (k < end) FetchSlice(k);
    Multiply();
    barrier();
  } while (k < end);
  // A tail is too long to repeat for each band.
  [[dont_unroll]] for (int band = 0; band < kBands; ++band) {
    if (band > 0) barrier();
    KeepSums(band);
    barrier();
    DeliverBand(band);
  }
}
