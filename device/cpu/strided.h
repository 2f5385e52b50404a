// Tensors whose elements lie at fixed distances: transposes, slices and
// broadcasts of dense ones.
#ifndef NNRT_DEVICE_CPU_STRIDED_H_
#define NNRT_DEVICE_CPU_STRIDED_H_

#include <initializer_list>
#include <optional>

#include "device/cpu/plan.h"
#include "device/cpu/target.h"

namespace nnrt::cpu {

struct Strided {
  Ref ref;
  DataType type = DataType::kFloat32;
  Shape shape;
  Dims strides;

  static Strided Dense(Ref ref, DataType type, const Shape& shape) {
    return {ref, type, shape, DenseStrides(shape)};
  }

  bool IsDense() const;
  // Whether the elements along the last axis are neighbours.
  bool HasDenseRows() const {
    return shape.rank() == 0 || shape.back() == 1 || strides.back() == 1;
  }
  Ref At(int64_t elements) const {
    return {ref.storage,
            ref.bytes + elements * static_cast<int64_t>(SizeOf(type))};
  }

  // The same elements in the same order, if strides can say that.
  std::optional<Strided> Reshaped(const Shape& to) const;
  Dims StridesAs(const Shape& wider) const;
};

// Drops axes of extent 1 and joins neighbours that every list of strides steps
// through evenly, then adds leading axes until there are `min_rank`.
void Coalesce(Dims& extents, std::initializer_list<Dims*> strides,
              int min_rank);

// The offset of the row-major `position` among the first `rank` axes.
inline int64_t OffsetOf(int64_t position, const Dims& extents,
                        const Dims& strides, size_t rank) {
  int64_t offset = 0;
  for (size_t axis = rank; axis-- > 0 && position != 0;
       position /= extents[axis]) {
    offset += position % extents[axis] * strides[axis];
  }
  return offset;
}

// Shares out the rows of all blocks, and calls body(block, rows within it).
void ForRowsOfBlocks(Workers& workers, int64_t blocks, int64_t rows,
                     int64_t row_cost,
                     absl::FunctionRef<void(int64_t, Range)> body);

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

#endif  // NNRT_DEVICE_CPU_STRIDED_H_
