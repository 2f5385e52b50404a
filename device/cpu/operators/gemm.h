// Matrix products on packed weights: the loops around the register tile.
#ifndef NNRT_DEVICE_CPU_OPERATORS_GEMM_H_
#define NNRT_DEVICE_CPU_OPERATORS_GEMM_H_

#include <cstdint>
#include <limits>
#include <utility>

#include "device/cpu/operators/epilogue.h"
#include "device/cpu/weights/packed_matrix.h"
#include "ops/nn/window.h"

namespace nnrt::cpu {

// A product with fewer is cut by columns.
inline constexpr int64_t kLeastRowsPerThread = 32;

// Where the rows of A start: they are the pixels of a stack of images.
struct RowWalk {
  int64_t stride = 0;
  int64_t width = std::numeric_limits<int64_t>::max();
  int64_t line_stride = 0;
  int64_t height = 1;
  int64_t image_stride = 0;
};

// Memory to draw into the L2 cache during a product. It need not be valid.
struct Prefetch {
  uintptr_t address = 0;
  size_t bytes = 0;
};

struct GemmOperands {
  const float* a;
  const void* b;
  float* c;
  int64_t c_stride;
  Finish finish;
  Activation activation;
  // In place of the next weights, where B is one block that the cache keeps.
  Prefetch ahead;
};

// C = activation(finish(A * B)). Each element is summed in one order, however
// the work is cut, so results do not depend on the thread count.
class Gemm {
 public:
  // A row of A is its `runs`, one after another; by default, one run.
  Gemm(const Target& target, const PackedMatrix& b, RowWalk rows,
       absl::Span<const Run> runs = {});

  const PackedMatrix& b() const { return b_; }
  // The scratch that Multiply needs.
  int64_t scratch_floats() const {
    return b_.coding() ? b_.block_depth() * block_columns_ : 0;
  }

  // The rows are these windows, with a run for each tap, and an input that has
  // no padding: a tap is multiplied only for the rows where it is inside. Each
  // axis has one tap that always is, and the matrix has a vector of columns.
  void SkipPadding(const Window& window, absl::Span<const Run> taps);

  // `columns` starts at a panel.
  void Multiply(const GemmOperands& operands, Range rows, Range columns,
                float* scratch = nullptr) const;
  void Multiply(const GemmOperands& operands, Range rows,
                float* scratch = nullptr) const {
    Multiply(operands, rows, {0, b_.columns()}, scratch);
  }
  void MultiplyOnThreads(const GemmOperands& operands, int64_t rows,
                         const Frame& frame,
                         const ThreadScratch& scratch) const;

 private:
  struct DepthBlock {
    Range depth;
    Range runs;
    // The lines and their pixels that need it, with SkipPadding. The first
    // block has them all.
    Range lines;
    Range pixels;
  };

  bool skips_padding() const {
    return !blocks_.empty() && blocks_.front().lines.size() > 0;
  }
  // Gives those columns of the packed block that `block` is part of, as floats,
  // and what this thread most likely reads next.
  std::pair<const float*, Prefetch> ReadBlock(const GemmOperands& operands,
                                              const DepthBlock& block,
                                              Range some, Range columns,
                                              float* scratch) const;
  void MultiplyInside(const GemmOperands& operands, Range rows, Range columns,
                      float* scratch) const;
  // The first block starts the sums, and the last finishes them.
  void MultiplyBlock(const GemmOperands& operands, const DepthBlock& block,
                     bool last, const float* b, Range rows, Range columns,
                     Prefetch next) const;
  // For at most kMaxThinRows rows of one run, and narrow weights.
  void MultiplyThin(const GemmOperands& operands, int64_t rows,
                    Range columns) const;
  // These use up `tile`.
  void MultiplyPairs(GemmTile& tile, int64_t height, int64_t columns) const;
  void MultiplyTiles(GemmTile& tile, int64_t height, int64_t columns,
                     const Activation& activation) const;
  void MultiplyPadded(GemmTile& tile, int64_t height, int64_t columns,
                      const Activation& activation) const;

  PackedMatrix b_;
  RowWalk rows_;
  bool has_plain_rows_;
  // It has too few columns to fill a vector, and runs that fill several.
  bool is_slim_;
  int64_t threads_;
  int64_t floats_per_call_;
  int64_t block_columns_;
  absl::InlinedVector<Run, 4> runs_;
  absl::InlinedVector<DepthBlock, 2> blocks_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_GEMM_H_
