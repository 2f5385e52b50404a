// The SIMD kernels for 8-bit tensors, as plain function pointers. Sums are
// exact in 32 bits: no product or pair of products saturates.
#ifndef NNRT_DEVICE_CPU_KERNELS_INTEGER_KERNELS_H_
#define NNRT_DEVICE_CPU_KERNELS_INTEGER_KERNELS_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "device/cpu/kernels/float/kernels.h"

namespace nnrt::cpu {

// Kernels see INT8 and UINT8 alike, as the number `byte ^ flip` from 0 to 255.
struct ByteCode {
  int32_t flip = 0;
  // The number that stands for a real 0.
  int32_t zero = 0;
};

// Steps become bytes as clamp(round(steps) + zero_point), with these three in
// the output's own type. A half may go either way.
struct Rounding {
  float zero_point = 0;
  float low = 0;
  float high = 0;
};

// How a 32-bit word holds the operands of a dot product.
enum class Words : int32_t {
  kPairs,  // Two of 16 bits, less their zero points.
  kQuads,  // Four of 8 bits; the weights are signed.
  // kQuads for x86 without VNNI, which adds each two products in 16 bits. Where
  // two weights could overflow those, the second moves to a row of Rests.
  kSplitQuads,
};

constexpr int64_t ElementsPerWord(Words words) {
  return words == Words::kPairs ? 2 : 4;
}

inline constexpr int kIntegerTileRows = 6;

// What becomes of the sums of a matrix product.
struct SumsOutput {
  enum class Type : uint8_t {
    kBytes,   // rounding((sum + bias[column]) * scales[column]).
    kFloats,  // finish((sum + bias[column]) * scales[column * scale_stride]).
    kSums,
  };

  Type type = Type::kSums;
  void* data = nullptr;
  int64_t stride = 0;
  const float* scales = nullptr;
  int64_t scale_stride = 1;
  const int32_t* bias = nullptr;
  Rounding rounding;
  Finish finish;
  // For kFloats, or null: a further factor for each row.
  const float* row_scales = nullptr;
};

// The further rows of B that kSplitQuads needs.
struct Rests {
  // Where the rows of each vector of columns start, and where the last end.
  const int32_t* starts;
  // By row: the word of A that it meets, and a vector of weights.
  const int32_t* words;
  const int32_t* weights;
};

// For rows whose runs meet only some of the words of B.
struct SomeWords {
  // Where a run starts: bytes into the row, and words into B.
  struct Start {
    int64_t a;
    int64_t b;
  };

  // The sums of those words, by column of the output.
  const int32_t* sums;
  const Start* starts;
  // Of a column of B.
  int64_t all_words;
};

// Some rows of A times `panels` panels of B, in words. A panel of quads starts
// with the sums of its columns, and then any zero points.
struct IntegerTile {
  const int32_t* a;
  // In bytes, since windows may overlap.
  int64_t a_stride;
  // A row is `runs` runs of this many, each `run_stride` bytes after the last.
  int64_t words;
  int64_t runs = 1;
  int64_t run_stride = 0;
  // Or null. Only with quads, and no zero points of B's.
  const SomeWords* some = nullptr;
  // This many tiles lie one below the other.
  int64_t tiles = 1;
  const int32_t* b;
  int64_t panels;
  Rests rests;
  // What a real 0 is in the elements of A.
  int32_t a_zero;
  // Or null. By row, with `a_zero` at 0: the bytes of A that are a real 0.
  const uint8_t* row_zeros;
  int32_t row_zero_flip;
  // Each row of A is then followed by its sum.
  bool has_zero_points;
  const SumsOutput* output;
  // Where the tile starts in the output, and where the output's rows end.
  int64_t row;
  int64_t column;
  int64_t column_end;
  // As in GemmTile, once in four words.
  uintptr_t prefetch;
  size_t prefetch_step;
};

// The step with which `tiles` tiles draw in one panel of this width.
constexpr size_t PrefetchStep(int64_t width, int64_t tiles) {
  constexpr int64_t kCacheLine = 64;
  return std::min((16 * width + tiles - 1) / tiles, kCacheLine);
}

// Runs of bytes that become parts of the rows of A.
struct ByteRuns {
  const uint8_t* from;
  int64_t from_stride;
  int64_t rows;
  int64_t count;
  std::byte* to;
  int64_t to_stride;
};

struct ProductKernels {
  // By [rows - 1][vectors - 1]. Null if the CPU lacks the instruction.
  void (*tile[kIntegerTileRows][kMaxTileVectors])(const IntegerTile& tile);
  int panel_vectors;
  // Writes (byte ^ code.flip) - code.zero as elements of A.
  void (*stage)(const ByteRuns& runs, ByteCode code);
  // For quads: puts the sum of a row's `depth` elements, each less `zero`,
  // after its words.
  void (*append_sums)(int32_t* rows, int64_t stride, int64_t count,
                      int64_t depth, int32_t zero);
  // For quads: the number that is staged as 0.
  int32_t origin;
};

// Two output rows of a depthwise convolution with at least `lanes` channels.
struct IntegerDepthwiseRows {
  // `kernel_height` input rows for each; a row of padding is filled with the
  // zero point.
  const uint8_t* const* inputs;
  // If these are the same, the first row's results stand.
  uint8_t* outputs[2];
  // The window slides down as it does across.
  bool square;
  int64_t kernel_height;
  int64_t kernel_width;
  // For each vector of channels, its taps less their zero points, and then
  // their sum. The last vector ends with the channels.
  const float* weights;
  int64_t stride;
  int64_t dilation;
  int64_t pad_left;
  int64_t input_width;
  int64_t output_width;
  int64_t channels;
  ByteCode code;
  SumsOutput output;  // Of kBytes.
};

// The power of two by which Winograd's outputs are too large.
constexpr int WinogradShift(int side) { return side == 2 ? 2 : 6; }

// Some channels of one tile. The points are padded to whole vectors.
struct IntegerWinogradTile {
  const int32_t* points;
  int64_t point_stride;
  int64_t channel;
  int64_t channels;
  // The part of the tile that lies inside the output.
  int64_t rows;
  int64_t columns;
  int64_t output_width;
  uint8_t* first;
  const SumsOutput* output;  // Of kBytes.
};

struct IntegerWinogradKernels {
  // As in WinogradKernels, for at least 2 * `lanes` channels.
  void (*input)(const uint8_t* const* cells, int64_t channels, ByteCode code,
                int16_t* points, int64_t point_stride);
  void (*output)(const IntegerWinogradTile& tile);
};

// steps = a * x + b * y + product * x * y, where x and y are less their zeros.
struct ByteArithmetic {
  ByteCode x;
  ByteCode y;
  float a = 0;
  float b = 0;
  float product = 0;
  Rounding rounding;
};

// As Rows.
struct ByteRows {
  const uint8_t* data;
  int64_t row_stride;
  int64_t column_stride;
};

// The cells of a pooling window that lie inside the input; at least one.
struct ByteCells {
  const uint8_t* first;
  int64_t rows;
  int64_t row_stride;
  int64_t columns;
  int64_t column_stride;
  int64_t channels;
  ByteCode code;
  // Of such windows in a row, and the distance between them.
  int64_t count = 1;
  int64_t stride = 0;
};

// A row of floats is multiplied as this many rows of bytes, the digits of its
// whole numbers. Each counts from 128, and the lowest comes first.
inline constexpr int kDigits = 3;
inline constexpr float kLargestOfDigits = 0x7f7f00;

// y = (unit * the number in the digits' sums - total * zeros) * scales + bias.
struct DigitSums {
  const int32_t* sums;
  int64_t stride;
  float unit;
  float total;
  const float* zeros;
  const float* scales;
  const float* bias;  // It may be null.
};

inline constexpr int64_t kLeastByteChannels = 16;

struct IntegerKernels {
  int lanes;
  // By Words.
  ProductKernels products[3];
  void (*depthwise)(const IntegerDepthwiseRows& rows);
  IntegerWinogradKernels winograd2;
  IntegerWinogradKernels winograd4;

  void (*arithmetic)(const ByteArithmetic& function, ByteRows x, ByteRows y,
                     uint8_t* result, int64_t rows, int64_t columns);
  void (*look_up)(const uint8_t* table, const uint8_t* x, uint8_t* y,
                  int64_t count);
  // The steps are `scale` times the largest or the sum, less the zeros.
  void (*max_pool)(const ByteCells& cells, float scale, Rounding rounding,
                   uint8_t* y);
  void (*sum_pool)(const ByteCells& cells, float scale, Rounding rounding,
                   uint8_t* y);
  // A max_pool that changes no byte, for kLeastByteChannels or more.
  void (*largest_bytes)(const ByteCells& cells, uint8_t* y);

  // The steps are x / scale, or 0 for NaN. Halves go to even steps as in ONNX,
  // or to the byte that is further from zero as in OpenHarmony.
  void (*quantize_to_even)(const float* x, float scale, Rounding rounding,
                           uint8_t* y, int64_t count);
  void (*quantize_away)(const float* x, float scale, Rounding rounding,
                        uint8_t* y, int64_t count);
  void (*dequantize)(const uint8_t* x, ByteCode code, float scale, float* y,
                     int64_t count);
  void (*flags_to_floats)(const uint8_t* x, float* y, int64_t count);
  void (*sums_to_floats)(const int32_t* x, float* y, int64_t count);
  // For quads: writes the digits of factor * x, `stride` bytes apart.
  void (*split_digits)(const float* x, int64_t count, float factor, uint8_t* to,
                       int64_t stride);
  void (*join_digits)(const DigitSums& digits, float* y, int64_t count);
  // The range of 0 and the values that are not NaN.
  Bounds (*span)(const float* x, int64_t count);

  const ProductKernels& product(Words words) const {
    return products[static_cast<int>(words)];
  }
};

// For the instruction set that BestKernels chooses.
const IntegerKernels& BestIntegerKernels();

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_KERNELS_INTEGER_KERNELS_H_
