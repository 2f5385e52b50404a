#include "ops/shape/extents.h"

namespace nnrt {

absl::StatusOr<Shape> ShapeFromInput(const OpView& op, int input) {
  NNRT_ASSIGN_OR_RETURN(const int64_t rank, op.ListLength(input));
  if (rank == kDynamic) return Shape::UnknownRank();
  const std::optional<Dims> extents = op.KnownInts(input);
  if (!extents) return Shape::Dynamic(static_cast<int>(rank));
  Shape shape(*extents);
  if (shape.IsStatic()) return shape;
  return op.InputError(input, "no negative entry", ToString(*extents));
}

absl::Status YieldWithAxis(const OpView& op, int64_t axis, int64_t extent) {
  Shape shape = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int position,
                        NormalizeAxis("axis", axis, shape.rank() + 1));
  shape.dims().insert(shape.dims().begin() + position, extent);
  return op.Yield(std::move(shape));
}

}  // namespace nnrt
