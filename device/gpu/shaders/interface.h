// What the host and the shaders agree on. This file is both C++ and GLSL.
#ifndef NNRT_DEVICE_GPU_SHADERS_INTERFACE_H_
#define NNRT_DEVICE_GPU_SHADERS_INTERFACE_H_

#ifdef __cplusplus
#include <array>
#include <cstdint>

namespace nnrt::gpu {

using ivec4 = std::array<int32_t, 4>;
using vec4 = std::array<float, 4>;
#endif

// A dispatch has eight buffers. The first is its result, and the last four are
// for its tail: the functions that it applies to each element of that.
const int kSlots = 8;
const int kFaultSlot = 3;
const int kFirstTailSlot = 4;
const int kSteps = 8;
const int kMostAxes = 8;

// The ids of the specialisation constants. Each slot's form comes first.
const int kFirstStepId = 8;
const int kThreadsId = 16;
const int kFirstOptionId = 17;
const int kMatrixKindId = 28;
const int kDeviceRoundsId = 31;
const int kConstantCount = 32;

// A form is a type, an access, and the rank of its walk, or 0 if it is dense.
const int kTypeMask = 3;
const int kFloats = 0;
const int kHalves = 1;
const int kInts = 2;
const int kLongs = 3;
// How four elements in a row are reached. A slot that is unused has 0.
const int kAccessMask = 12;
const int kAsOne = 4;
const int kAsVector = 8;
const int kApart = 12;
// A vector has eight halves. Only shaders of cooperative matrices take such.
const int kEights = 16;
const int kRankShift = 5;

// A step of a tail is a function of x, and perhaps of y: a slot or a number.
const int kFunctionMask = 63;
const int kSwapped = 64;
const int kSlotShift = 7;
const int kSum = 1;
const int kDifference = 2;
const int kProduct = 3;
const int kQuotient = 4;
const int kLarger = 5;
const int kSmaller = 6;
const int kPower = 7;
const int kLeak = 8;
const int kOverRoot = 9;
const int kSigmoid = 10;
const int kSwish = 11;
const int kHardSigmoid = 12;
const int kHardSwish = 13;
const int kTanh = 14;
const int kErf = 15;
const int kGelu = 16;
const int kTanhGelu = 17;
const int kRoot = 18;
const int kInverseRoot = 19;
const int kExp = 20;
const int kLog = 21;
const int kSin = 22;
const int kCos = 23;
const int kCeil = 24;
const int kFloor = 25;
const int kRound = 26;
const int kAbs = 27;
const int kSquare = 28;
const int kToHalf = 29;
const int kSoftplus = 30;
const int kElu = 31;
const int kLog1p = 32;
// Only scalar.comp has these.
const int kCopy = 33;
const int kChoose = 34;
const int kPick = 35;
const int kRunningSum = 36;
const int kEqual = 37;
const int kUnequal = 38;
const int kLess = 39;
const int kLessOrEqual = 40;
const int kBoth = 41;
const int kEither = 42;
// These are for lines.
const int kSquares = 43;
const int kPlaceOfLargest = 44;
const int kSoftmax = 45;
const int kLogSoftmax = 46;
const int kStandardize = 47;
const int kOverRootMean = 48;
const int kOverLength = 49;

// What the rows of a product are.
const int kPlainRows = 0;
const int kWindows = 1;
const int kSpreadWindows = 2;

// Of attention.comp.
const int kTileQueries = 32;
const int kTileKeys = 64;
const int kAttentionThreads = 128;

// In the structs, std140 lays out as C++ does if vectors and structs come
// first, and their sizes are multiples of 16 bytes.
struct Common {
  // By slot, the innermost first: an extent and a stride, and the multiplier
  // and the shift that divide by the extent.
  ivec4 axes[kSlots * kMostAxes];
  // By slot, in elements.
  ivec4 starts[kSlots / 4];
  // By step: y if it has no slot, and a parameter.
  vec4 numbers[kSteps];
};

struct Slide {
  int inputs;
  int outputs;
  int taps;
  int stride;
  int dilation;
  int before;
  int after;
  // Of a transposed convolution: the sets of outputs that share their taps.
  int phases;
};

// A row of codes has their low 4 or 8 bits, then planes of single bits, and
// then a scale and perhaps an offset for each run. All are counted in words.
struct MatrixArgs {
  ivec4 run;
  int pitch;
  int planes_at;
  int factors_at;
  // Of the rows that are bound.
  int first_row;
};

struct ElementArgs {
  MatrixArgs matrix;
  int count;
  // The elements that share an index, or the gap between a rotation's pairs.
  int width;
  // Of the axis that is indexed.
  int extent;
  int stride;
  int taps;
  // The end of the matrix's rows that are bound.
  int end_row;
  float fill;
};

struct ProductArgs {
  MatrixArgs matrix;
  Slide y;
  Slide x;
  ivec4 by_channels;
  ivec4 by_taps;
  // The outputs of one phase.
  ivec4 by_width;
  ivec4 by_height;
  ivec4 by_column_tiles;
  ivec4 by_row_tiles;
  ivec4 by_batches;
  // Of an image's columns, rows, channels and items.
  ivec4 strides;
  int rows;
  int columns;
  int end_column;
  int depth;
  // Each part of the depth gives a result of its own.
  int part_depth;
  int part_size;
};

struct WindowArgs {
  Slide y;
  Slide x;
  ivec4 by_quads;
  ivec4 by_strips;
  ivec4 by_height;
  int images;
  int channels;
  float lowest;
};

struct LineArgs {
  int lines;
  int line_length;
  int parts;
  int part_length;
  float epsilon;
};

struct AttentionArgs {
  // By slot, from 1 to 3: of a matrix's rows, and of their elements.
  ivec4 pitches;
  ivec4 steps;
  int queries;
  int keys;
  int depth;
  int width;
  float scale;
  float fill;
};

#ifdef __cplusplus
}  // namespace nnrt::gpu
#endif

#endif  // NNRT_DEVICE_GPU_SHADERS_INTERFACE_H_
