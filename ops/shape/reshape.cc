#include "ops/shape/reshape.h"

#include "ops/shape/extents.h"

namespace nnrt {

absl::Status ReshapeBuilder::Infer(const OpView& op) const {
  NNRT_ASSIGN_OR_RETURN(const int64_t rank, op.ListLength(1));
  const std::optional<Dims> target = op.KnownInts(1);
  if (!target) {
    return op.Yield(rank == kDynamic ? Shape::UnknownRank()
                                     : Shape::Dynamic(static_cast<int>(rank)));
  }
  const Shape& x = op.shape(0);
  const auto error = [&] {
    return op.InputError(1,
                         "a shape that holds the elements of " + x.ToString(),
                         ToString(*target));
  };
  Shape shape(*target);
  // Both sides without the axes that are copied, which may be dynamic or empty.
  Shape rest = x;
  Shape given = shape;
  std::optional<int> open_axis;
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] == -1 && !open_axis) {
      open_axis = axis;
      given[axis] = 1;
    } else if (shape[axis] < 0) {
      return error();
    } else if (shape[axis] == 0 && !attrs().allow_zero) {
      if (x.has_rank() && axis >= x.rank()) return error();
      shape[axis] = x.has_rank() ? std::exchange(rest[axis], 1) : kDynamic;
      given[axis] = 1;
    }
  }
  if (open_axis) {
    const int64_t placed = given.NumElements();
    if (placed == 0 || !MayDivide(rest.NumElements(), placed)) return error();
    shape[*open_axis] = DivideExtent(rest.NumElements(), placed);
  } else if (!MayEqual(x.NumElements(), shape.NumElements())) {
    return error();
  }
  return op.Yield(std::move(shape));
}

absl::Status FlattenBuilder::Infer(const OpView& op) const {
  const Shape& x = op.shape(0);
  const int64_t axis = attrs().axis;
  NNRT_RETURN_IF_ERROR(CheckInRange("axis", axis, -x.rank(), x.rank()));
  if (op.declared().shape.rank() == 1) return op.Yield({x.NumElements()});
  const auto cut = static_cast<int>(axis < 0 ? axis + x.rank() : axis);
  return op.Yield({x.Product(0, cut), x.Product(cut, x.rank())});
}

absl::Status SqueezeBuilder::Infer(const OpView& op) const {
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const uint32_t listed,
                        AxisMask("axes", attrs().axes, x.rank()));
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    if (attrs().strict && HasAxis(listed, axis)) {
      if (MayEqual(x[axis], 1)) continue;
      return op.ShapeError(0, absl::StrCat("extent 1 on axis ", axis));
    }
    const bool candidate = listed == 0 || HasAxis(listed, axis);
    if (candidate && x[axis] == kDynamic) return op.Yield(Shape::UnknownRank());
    if (!candidate || x[axis] != 1) dims.push_back(x[axis]);
  }
  return op.Yield(Shape(dims));
}

absl::Status UnsqueezeBuilder::Infer(const OpView& op) const {
  if (!attrs().axis) return InvalidError("parameter 'axis' is missing");
  return YieldWithAxis(op, *attrs().axis, 1);
}

absl::Status ExpandDimsBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(1));
  const std::optional<Dims> axis = op.KnownInts(1);
  if (!axis) return op.Yield(Shape::Dynamic(op.shape(0).rank() + 1));
  return YieldWithAxis(op, axis->front(), 1);
}

}  // namespace nnrt
