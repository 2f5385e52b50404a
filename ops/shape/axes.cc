#include "ops/shape/axes.h"

#include <bit>

#include "graph/limits.h"
#include "ops/shape/extents.h"

namespace nnrt {

namespace {

absl::StatusOr<uint32_t> DistinctAxes(const Dims& axes, int rank) {
  NNRT_RETURN_IF_ERROR(CheckInRange("rank", rank, 0, kMaxRank));
  NNRT_ASSIGN_OR_RETURN(const uint32_t mask, AxisMask("axes", axes, rank));
  if (std::popcount(mask) == std::ssize(axes)) return mask;
  return InvalidError("'axes': expected distinct axes, found ", ToString(axes));
}

}  // namespace

absl::Status SqueezeAxesBuilder::Infer(const OpView& op) const {
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int64_t count, op.ListLength(1));
  if (count == kDynamic) return op.Yield(Shape::UnknownRank());
  if (count > x.rank()) return op.CheckMinRank(0, static_cast<int>(count));
  const std::optional<Dims> axes = op.KnownInts(1);
  if (!axes) {
    return op.Yield(Shape::Dynamic(x.rank() - static_cast<int>(count)));
  }
  NNRT_ASSIGN_OR_RETURN(const uint32_t dropped, DistinctAxes(*axes, x.rank()));
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (!HasAxis(dropped, axis)) {
      dims.push_back(x[axis]);
    } else if (!MayEqual(x[axis], 1)) {
      return op.ShapeError(0, absl::StrCat("extent 1 on axis ", axis));
    }
  }
  return op.Yield(Shape(dims));
}

absl::Status UnsqueezeAxesBuilder::Infer(const OpView& op) const {
  NNRT_ASSIGN_OR_RETURN(const int64_t count, op.ListLength(1));
  if (count == kDynamic) return op.Yield(Shape::UnknownRank());
  const int rank = op.shape(0).rank() + static_cast<int>(count);
  const std::optional<Dims> axes = op.KnownInts(1);
  if (!axes) return op.Yield(Shape::Dynamic(rank));
  NNRT_ASSIGN_OR_RETURN(const uint32_t added, DistinctAxes(*axes, rank));
  Dims dims;
  for (int axis = 0, next = 0; axis < rank; ++axis) {
    dims.push_back(HasAxis(added, axis) ? 1 : op.shape(0)[next++]);
  }
  return op.Yield(Shape(dims));
}

absl::StatusOr<MarginList> ReadMargins(const Dims& pads,
                                       const std::optional<Dims>& axes,
                                       int rank) {
  const int64_t count = axes ? std::ssize(*axes) : rank;
  if (std::ssize(pads) != 2 * count) {
    return InvalidError("'pads': expected ", 2 * count, " values, found ",
                        pads.size());
  }
  if (axes) NNRT_RETURN_IF_ERROR(DistinctAxes(*axes, rank).status());
  for (const int64_t pad : pads) {
    NNRT_RETURN_IF_ERROR(
        CheckInRange("pads", pad, -kMaxElements, kMaxElements));
  }
  MarginList margins(rank);
  for (int64_t i = 0; i < count; ++i) {
    margins[axes ? ((*axes)[i] + rank) % rank : i] = {pads[i], pads[count + i]};
  }
  return margins;
}

absl::Status PadAxesBuilder::Infer(const OpView& op) const {
  Shape shape = op.shape(0);
  if (op.has_input(2)) NNRT_RETURN_IF_ERROR(op.CheckOneElement(2));
  const std::optional<Dims> pads = op.KnownInts(1);
  const std::optional<Dims> axes =
      op.has_input(3) ? op.KnownInts(3) : std::nullopt;
  if (!pads || (op.has_input(3) && !axes)) {
    return op.Yield(Shape::Dynamic(shape.rank()));
  }
  NNRT_ASSIGN_OR_RETURN(const MarginList margins,
                        ReadMargins(*pads, axes, shape.rank()));
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] == kDynamic) continue;
    const int64_t kept = margins[axis].kept(shape[axis]);
    shape[axis] += margins[axis].before + margins[axis].after;
    if (shape[axis] < 0 ||
        (kept <= 0 && shape[axis] > 0 && attrs().mode != Outside::kConstant)) {
      return op.InputError(
          1, absl::StrCat("pads that leave an element of axis ", axis),
          ToString(*pads));
    }
  }
  return op.Yield(std::move(shape));
}

}  // namespace nnrt
