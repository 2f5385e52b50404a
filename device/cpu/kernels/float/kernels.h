// The SIMD kernels, as plain function pointers. They know nothing of graphs,
// threads or caches, and touch no memory outside the ranges they are given.
// Elements are float32, and strides count elements.
#ifndef NNRT_DEVICE_CPU_KERNELS_FLOAT_KERNELS_H_
#define NNRT_DEVICE_CPU_KERNELS_FLOAT_KERNELS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

#include "graph/weight_format.h"
#include "ops/nn/window.h"

namespace nnrt::cpu {

// A clamp that keeps NaN. The default changes nothing.
struct Bounds {
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();

  bool operator==(const Bounds& other) const = default;
};

// What a kernel does to each sum before it stores it:
// clamp(sum + bias[column] + addend[row * addend_stride + column]).
struct Finish {
  const float* bias = nullptr;
  const float* addend = nullptr;  // It may be the output itself.
  int64_t addend_stride = 0;
  Bounds bounds;
};

// Six rows of two vectors fill 12 of AVX2's 16 registers, and leave three for
// operands. Targets with 32 registers take four vectors.
inline constexpr int kMaxTileRows = 6;
inline constexpr int kMaxTileVectors = 4;
inline constexpr int kMaxLanes = 16;

// A stretch of a row of A. A row of several is how a convolution reads its
// window in place.
struct Run {
  int64_t offset = 0;
  int64_t length = 0;
};

// C = finish(A * B) for `tiles` tiles of rows and `panels` packed panels of B.
struct GemmTile {
  // The rows of the first tile. Each later tile's are `a_step` further on.
  std::array<const float*, kMaxTileRows> a;
  int64_t a_step;
  int64_t tiles;
  const Run* runs;
  int64_t run_count;
  const float* b;
  int64_t panels;
  int64_t panel_stride;
  float* c;
  int64_t c_stride;
  Finish finish;
  // Memory to draw into the L2 cache meanwhile, `prefetch_step` bytes at a
  // time. The address need not be valid.
  uintptr_t prefetch;
  size_t prefetch_step;
  bool adds_prefetches;
  // Those of a panel's last vector that C has, if Kernels::spares_lanes.
  int64_t last_lanes = kMaxLanes;
};

// How many steps of the depth pass between two prefetches.
constexpr int DepthPerPrefetch(int tile_rows) { return tile_rows > 4 ? 2 : 1; }
// AVX-512 uses up weights faster than those bring them, unless many tiles share
// the task. So it may add this many in four steps.
inline constexpr int kExtraPrefetches = 6;

// A product of very few rows waits for memory, which delivers half as much
// again to several streams as to one. So it reads this many panels at once.
inline constexpr int kMaxThinRows = 3;
constexpr int StreamsOfThinTile(int64_t rows) { return rows == 1 ? 4 : 2; }

// Evenly spaced panels of one block of narrow weights. A row of a panel has one
// element for each column, and so may hold several steps of the depth.
struct NarrowPanels {
  const std::byte* codes;
  int64_t width;
  // From one panel to the next.
  int64_t panel_bytes;
  int64_t panel_columns;
  // The part of the matrix's depth that they hold.
  int64_t first;
  int64_t depth;
  // One row for each `group` steps of the matrix's depth, from the first
  // panel's column on. `zero_points` may be null.
  const float* scales;
  const float* zero_points;
  int64_t group;
  int64_t group_stride;
};

struct NarrowKernels {
  // sums += a * b, with the weights widened in registers.
  using Thin = void (*)(const float* a, int64_t a_stride, const NarrowPanels& b,
                        float* sums, int64_t sums_stride);

  // One panel, to float32.
  void (*unpack)(const NarrowPanels& b, float* to);
  // By [rows - 1]: for StreamsOfThinTile(rows) whole panels, and for one vector
  // of any panel. Both sum in the same order.
  Thin panels[kMaxThinRows];
  Thin vector[kMaxThinRows];
};

// y[r] = a[r] * b for a few rows, where b is not packed.
inline constexpr int kMaxLooseRows = 4;
using LooseProduct = void (*)(const float* const* a, const void* b,
                              int64_t b_stride, int64_t depth, int64_t columns,
                              float* const* y);

// By [rows - 1], for a b whose rows are dense, and one whose columns are.
struct LooseKernels {
  LooseProduct times_rows[kMaxLooseRows];
  LooseProduct times_columns[kMaxLooseRows];
};

// Some output rows of a depthwise convolution, or of one whose groups divide a
// vector.
inline constexpr int64_t kMaxDepthwiseRows = 16;
struct DepthwiseRows {
  // Their outputs are the ones to make.
  WindowAxis y;
  WindowAxis x;
  int64_t channels;
  int64_t group = 1;
  // [y.kernel, x.kernel, weight_step], for each of `group` turns. In turn t, a
  // lane has its own input, and the output that is t further round its group.
  const float* weights;
  int64_t weight_step = channels;
  // A ring, which has line i at i % input_lines.
  const float* input;
  int64_t input_lines = y.input;
  // From pixel to pixel, and from line to line.
  int64_t input_step = channels;
  int64_t input_line = x.input * input_step;
  float* output;
  int64_t output_step = channels;
  int64_t output_line = 0;
  // By channel, for the sums before the finish. It may be null.
  const float* scales;
  Finish finish;
  int64_t addend_line;
  // Memory to draw into the L2 cache meanwhile.
  const float* prefetch;
  int64_t prefetch_count;
};

// Winograd's F(m x m, 3 x 3) turns (m + 2)^2 cells into as many points.
inline constexpr int kMaxWinogradPoints = 36;
// F(4, 3) evaluates at 0, +-near, +-far and infinity. These lose about a
// quarter of the precision that the textbook's 1 and 2 do.
inline constexpr float kWinogradNear = 0.625F;
inline constexpr float kWinogradFar = 1.5F;

struct WinogradOutputTile {
  const float* points;
  int64_t point_stride;
  int64_t channels;
  // The part of the tile that lies inside the output.
  int64_t rows;
  int64_t columns;
  float* output;
  int64_t output_width;
  int64_t output_stride;
  Finish finish;
};

struct WinogradKernels {
  // Taps in, one value per point out; each is a list of `count`. A line's last
  // point is left out: it is the last tap.
  void (*weights)(const float* const* taps, int64_t count, float* points,
                  int64_t point_stride);
  // `cells` holds one pointer per cell of the tile, row by row.
  void (*input)(const float* const* cells, int64_t channels, float* points,
                int64_t point_stride);
  // False if a sum was not finite, or was lost in the rounding of far larger
  // values from outside its window.
  bool (*output)(const WinogradOutputTile& tile);
};

// The cells of one pooling window that lie inside the input; at least one.
struct PoolWindowCells {
  const float* first;
  int64_t rows;
  int64_t row_stride;
  int64_t columns;
  int64_t column_stride;
  int64_t channels;
};

enum class UnaryOp : uint8_t {
  kClamp,      // To [alpha, beta].
  kLeakyRelu,  // With slope alpha.
  kSigmoid,
  kTanh,
  kSwish,
  kHardSigmoid,
  kHardSwish,
  kErf,
  kGelu,
  kGeluTanh,
  kExp,  // Of alpha * x + beta.
  kSqrt,
  kRsqrt,
  kReciprocal,
  kSquare,
  kAbs,
  kNeg,
  kCeil,
  kFloor,
  kLog,
  kSin,
  kCos,
  kSoftplus,
  kElu,  // With alpha.
  kPow,  // To the power alpha, which SuitsPow.
  kCount,
};

// The error grows with the exponent, to 1e-6 at these.
constexpr bool SuitsPow(float alpha) { return alpha >= -8 && alpha <= 8; }

// `y` may be `x`.
using UnaryKernel = void (*)(const float* x, float* y, int64_t count,
                             float alpha, float beta);

enum class BinaryOp : uint8_t {
  kAdd,
  kSub,
  kMul,
  kDiv,
  kMax,
  kMin,
  kSquaredDifference,
  kPRelu,
  kCount,
};

// Rows of an operand that may be broadcast: a stride of 0 repeats.
struct Rows {
  const float* data = nullptr;
  int64_t row_stride = 0;
  int64_t column_stride = 0;  // 0 or 1.
};

using BinaryKernel = void (*)(const Rows& a, const Rows& b, float* y,
                              int64_t rows, int64_t columns, Bounds bounds);

// A point between two stretches of an array, given by their offsets.
struct Blend {
  int64_t low;
  int64_t high;
  float fraction;
};

// Each output is a weighted sum of `taps` rows.
struct WeightedRows {
  const int64_t* rows;
  const float* weights;
  int64_t taps;
};

// Lines of `width` elements, `stride` apart in both x and y, which may be x.
struct LineSet {
  const float* x;
  float* y;
  int64_t count;
  int64_t width;
  int64_t stride;
};

inline constexpr int kByteSquare = 16;

struct Kernels {
  const char* target;
  int lanes;
  // The vectors in a full panel of packed B.
  int panel_vectors;
  bool spares_lanes;

  // By [rows - 1][vectors - 1].
  void (*gemm[kMaxTileRows][kMaxTileVectors])(const GemmTile& tile);
  // By [rows - 1][half vectors - 1], for a panel in pairs: see PackedMatrix.
  // `panel_stride` leads from pair to pair. Some or all may be null.
  void (*paired_gemm[kMaxTileRows][3])(const GemmTile& tile);
  // By [rows - 1], for a multiple of StreamsOfThinTile(rows) whole panels.
  void (*thin_gemm[kMaxThinRows])(const GemmTile& tile);
  // By [columns - 1], for at most a quarter of `lanes`. It has the depth in its
  // lanes, and so takes B column by column, `panel_stride` apart.
  void (*slim_gemm[kMaxLanes / 4])(const GemmTile& tile, int64_t rows);
  NarrowKernels narrow_gemm[kWeightFormatCount];
  LooseKernels loose;
  LooseKernels loose_halves;
  void (*depthwise)(const DepthwiseRows& rows);
  WinogradKernels winograd2;
  WinogradKernels winograd4;
  // F(4, 3) and F(4, 5), for tiles of one row.
  WinogradKernels line_of_three;
  WinogradKernels line_of_five;

  void (*max_pool)(const PoolWindowCells& cells, float* y, Bounds bounds);
  // y = clamp(scale * sum).
  void (*sum_pool)(const PoolWindowCells& cells, float scale, float* y,
                   Bounds bounds);
  double (*sum)(const float* x, int64_t count);
  double (*sum_of_squares)(const float* x, int64_t count);
  float (*max)(const float* x, int64_t count);
  float (*min)(const float* x, int64_t count);
  // The first element that is NaN or at least that, or else `count`.
  int64_t (*find_at_least)(const float* x, int64_t count, float least);

  UnaryKernel unary[static_cast<int>(UnaryOp::kCount)];
  BinaryKernel binary[static_cast<int>(BinaryOp::kCount)];

  // Writes `width` elements for each of `count` blends.
  void (*blend)(const float* x, const Blend* blends, int64_t count,
                int64_t width, float* y);
  // Writes `count` rows of `width` elements.
  void (*weigh)(const float* x, WeightedRows sums, int64_t count, int64_t width,
                float* y);
  // One step, from the update gate and the sums for the candidate.
  void (*gru_cell)(const float* update, const float* candidate, float* hidden,
                   int64_t units);
  // One step, from the sums for the input, output, forget and cell gates.
  void (*lstm_cell)(const float* gates, float* cell, float* hidden,
                    int64_t units);

  // Down `count` neighbouring columns, in double.
  void (*running_sums)(const float* x, int64_t rows, int64_t stride,
                       int64_t count, float* y);

  // y = softmax(scale * x + mask); the mask's data may be null.
  void (*softmax)(const LineSet& lines, float scale, const Rows& mask);
  // A part of a softmax: raises `largest` to that of scale * x, sets x to
  // exp(scale * x - largest), and gives the sum of that.
  float (*exponentiate)(float* x, float scale, float& largest, int64_t count);
  // x = scale * x + bias, or `fill` where the mask's truth is `hides`. `bias`
  // may be null.
  void (*hide)(float* x, float scale, const float* bias, const uint8_t* mask,
               bool hides, float fill, int64_t count);
  void (*layer_norm)(const LineSet& lines, const float* gamma,
                     const float* beta, float epsilon);
  // The same with one gamma and one beta.
  void (*instance_norm)(const LineSet& lines, const float* gamma,
                        const float* beta, float epsilon);
  void (*log_softmax)(const float* x, float* y, int64_t count);

  // to[row][column] = from[row][column], then zeros up to `width`, which is
  // whole vectors and also the distance between the rows of `to`.
  void (*pack_rows)(const float* from, int64_t from_stride, int64_t rows,
                    int64_t columns, float* to, int64_t width);
  // The same without the zeros, for any four-byte type.
  void (*copy_rows)(const float* from, int64_t from_stride, int64_t rows,
                    int64_t columns, float* to, int64_t to_stride);
  // Each element `times` in a row, which is at most `lanes`.
  void (*repeat)(const float* from, int64_t count, int64_t times, float* to);
  // to[column][row] = from[row][column], for any four-byte type.
  void (*transpose)(const float* from, int64_t from_stride, int64_t rows,
                    int64_t columns, float* to, int64_t to_stride);
  // The same for at least kByteSquare rows and columns of bytes. It is null
  // without vectors.
  void (*transpose_bytes)(const uint8_t* from, int64_t from_stride,
                          int64_t rows, int64_t columns, uint8_t* to,
                          int64_t to_stride);
  // The same for three rows of bytes, and a dense `to`: an image's planes.
  void (*interleave)(const uint8_t* from, int64_t from_stride, int64_t columns,
                     uint8_t* to);
  // Between IEEE binary16 and float32.
  void (*widen)(const uint16_t* from, float* to, int64_t count);
  void (*narrow)(const float* from, uint16_t* to, int64_t count);
};

// The kernels for the best instruction set that this CPU has.
const Kernels& BestKernels();

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_KERNELS_FLOAT_KERNELS_H_
