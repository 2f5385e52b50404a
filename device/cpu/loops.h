// Loops over strided tensors, which threads share.
#ifndef NNRT_DEVICE_CPU_LOOPS_H_
#define NNRT_DEVICE_CPU_LOOPS_H_

#include "device/cpu/plan.h"
#include "device/cpu/target.h"
#include "device/plan/strided.h"

namespace nnrt::cpu {

// Shares out the rows of all blocks, and calls body(block, its rows, thread).
void ForRowsOfBlocks(Workers& workers, int64_t blocks, int64_t rows,
                     int64_t row_cost,
                     absl::FunctionRef<void(int64_t, Range, int)> body);

// Loops over coalesced axes: the last two form a matrix, and the others stack
// such matrices. Threads share it by rows, or by columns if there is one row.
class MatrixLoop {
 public:
  struct Piece {
    int64_t matrix;
    Range rows;
    Range columns;
  };

  explicit MatrixLoop(Dims extents) : extents_(std::move(extents)) {}

  int64_t rows() const { return extents_[extents_.size() - 2]; }
  int64_t columns() const { return extents_.back(); }
  // Of the piece's first element.
  int64_t Offset(const Piece& piece, const Dims& strides) const {
    const size_t rank = extents_.size();
    return OffsetOf(piece.matrix, extents_, strides, rank - 2) +
           piece.rows.begin * strides[rank - 2] +
           piece.columns.begin * strides[rank - 1];
  }

  void Run(Workers& workers, int64_t element_cost,
           absl::FunctionRef<void(const Piece&)> body) const;

 private:
  Dims extents_;
};

// What moving one element costs, in the unit of Workers::ForRanges.
inline constexpr int64_t kMoveCost = 8;

// Both have one shape and type.
Task CopyTask(const Target& target, const Strided& from, const Strided& to);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_LOOPS_H_
