#include "ops/shape/index.h"

#include "graph/limits.h"
#include "ops/shape/extents.h"

namespace nnrt {

absl::StatusOr<Shape> SlicesShape(const OpView& op, int input,
                                  const Shape& whole) {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(input, 1));
  const Shape& indices = op.shape(input);
  const int64_t length = indices.back();
  if (length == kDynamic || !whole.has_rank()) return Shape::UnknownRank();
  if (length < 1 || length > whole.rank()) {
    return op.ShapeError(
        input, absl::StrCat("tuples of 1 to ", whole.rank(), " indices into ",
                            whole.ToString()));
  }
  return indices.Slice(0, indices.rank() - 1)
      .Append(whole.Slice(static_cast<int>(length), whole.rank()));
}

absl::Status GatherBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 1));
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(2));
  const Shape& x = op.shape(0);
  const std::optional<Dims> known = op.KnownInts(2);
  if (!known) {
    return op.Yield(Shape::Dynamic(x.rank() - 1 + op.shape(1).rank()));
  }
  NNRT_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis("axis", known->front(), x.rank()));
  return op.Yield(
      x.Slice(0, axis).Append(op.shape(1)).Append(x.Slice(axis + 1, x.rank())));
}

absl::Status GatherNDBuilder::Infer(const OpView& op) const {
  NNRT_ASSIGN_OR_RETURN(Shape shape, SlicesShape(op, 1, op.shape(0)));
  return op.Yield(std::move(shape));
}

absl::Status ScatterNDBuilder::Infer(const OpView& op) const {
  NNRT_ASSIGN_OR_RETURN(Shape shape, ShapeFromInput(op, 2));
  NNRT_ASSIGN_OR_RETURN(const Shape updates, SlicesShape(op, 0, shape));
  NNRT_RETURN_IF_ERROR(op.CheckShape(1, updates));
  return op.Yield(std::move(shape));
}

absl::Status SparseToDenseBuilder::Infer(const OpView& op) const {
  NNRT_ASSIGN_OR_RETURN(Shape shape, ShapeFromInput(op, 2));
  if (shape == Shape()) return op.ShapeError(2, "at least one entry");
  const int64_t length = op.input(2).size();
  if (op.shape(0).rank() != 1 || !MayEqual(length, 1)) {
    NNRT_RETURN_IF_ERROR(op.CheckShape(0, {kDynamic, length}));
  }
  if (op.input(1).size() != 1) {
    NNRT_RETURN_IF_ERROR(op.CheckShape(1, {op.shape(0)[0]}));
  }
  return op.Yield(std::move(shape));
}

absl::Status OneHotBuilder::Infer(const OpView& op) const {
  for (const int input : {1, 2, 3}) {
    NNRT_RETURN_IF_ERROR(op.CheckOneElement(input));
  }
  const std::optional<Dims> depth = op.KnownInts(1);
  if (depth) {
    NNRT_RETURN_IF_ERROR(
        CheckInRange("depth", depth->front(), 1, kMaxElements));
  }
  return YieldWithAxis(op, attrs().axis, depth ? depth->front() : kDynamic);
}

absl::Status NonZeroBuilder::Infer(const OpView& op) const {
  // The kernel decides the count.
  return op.Yield({op.shape(0).rank(), kDynamic});
}

}  // namespace nnrt
