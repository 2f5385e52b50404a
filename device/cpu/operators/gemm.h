// Matrix products on packed weights: the layout, and the loops around the
// register tile.
#ifndef NNRT_DEVICE_CPU_OPERATORS_GEMM_H_
#define NNRT_DEVICE_CPU_OPERATORS_GEMM_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "device/cpu/operators/epilogue.h"

namespace nnrt::cpu {

// B [depth, columns] as the tile reads it. The depth is cut into blocks; a
// block holds panels of columns; a panel holds its rows one after another. The
// last panel may be narrower, and is padded with zeros to whole vectors.
class PackedMatrix {
 public:
  PackedMatrix(const Kernels& kernels, int64_t depth, int64_t columns,
               bool half = false);

  const Kernels& kernels() const { return *kernels_; }
  int64_t depth() const { return depth_; }
  int64_t columns() const { return columns_; }
  int64_t padded_columns() const { return RoundUp(columns_, kernels_->lanes); }
  int64_t panel() const {
    return int64_t{kernels_->lanes} * kernels_->panel_vectors;
  }
  int64_t block_depth() const { return block_depth_; }
  // Elements are float16.
  bool half() const { return half_; }
  int64_t size() const { return depth_ * padded_columns(); }
  size_t element_bytes() const {
    return half_ ? sizeof(uint16_t) : sizeof(float);
  }
  size_t bytes() const { return size() * element_bytes(); }

  // The element offset of the panel that starts at this depth and column.
  int64_t Offset(int64_t k, int64_t column) const {
    return k * padded_columns() + column * std::min(block_depth_, depth_ - k);
  }

  // Packs the panels in `columns`, whose start is that of a panel.
  void Pack(const float* from, int64_t depth_stride, int64_t column_stride,
            void* to, Range columns) const;
  void Pack(const float* from, int64_t depth_stride, int64_t column_stride,
            void* to) const {
    Pack(from, depth_stride, column_stride, to, {0, columns_});
  }

 private:
  const Kernels* kernels_;
  int64_t depth_;
  int64_t columns_;
  int64_t block_depth_;
  bool half_;
};

// Whether the target stores these weights as float16: it may, and they fit.
bool StoresAsHalf(const Target& target, const TensorView& weights);

// Where the rows of A start: they are the pixels of a stack of images.
struct RowWalk {
  int64_t stride = 0;
  int64_t width = std::numeric_limits<int64_t>::max();
  int64_t line_stride = 0;
  int64_t height = 1;
  int64_t image_stride = 0;
};

struct GemmOperands {
  const float* a;
  const void* b;
  float* c;
  int64_t c_stride;
  Finish finish;
  Activation activation;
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
    return b_.half() ? b_.block_depth() * block_columns_ : 0;
  }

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
  };
  struct Prefetch {
    uintptr_t address;
    size_t bytes;
  };

  void MultiplyBlock(const GemmOperands& operands, const DepthBlock& block,
                     const float* b, Range rows, Range columns,
                     Prefetch next) const;
  // Both use up `tile`.
  void MultiplyTiles(GemmTile& tile, int64_t height, int64_t columns,
                     const Activation& activation) const;
  void MultiplyPadded(GemmTile& tile, int64_t height, int64_t columns,
                      const Activation& activation) const;

  PackedMatrix b_;
  RowWalk rows_;
  int64_t threads_;
  int64_t block_columns_;
  absl::InlinedVector<Run, 4> runs_;
  absl::InlinedVector<DepthBlock, 2> blocks_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_GEMM_H_
