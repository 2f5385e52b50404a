#include "ops/shape/reshape.h"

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
  std::optional<int> open_axis;
  for (int axis = 0; axis < rank; ++axis) {
    if (shape[axis] == -1 && !open_axis) {
      open_axis = axis;
      shape[axis] = 1;
    } else if (shape[axis] < 0) {
      return error();
    } else if (shape[axis] == 0 && !attrs().allow_zero) {
      if (x.has_rank() && axis >= x.rank()) return error();
      shape[axis] = x.has_rank() ? x[axis] : kDynamic;
    }
  }
  const int64_t total = x.NumElements();
  const int64_t placed = shape.NumElements();
  if (total == kDynamic || placed == kDynamic) {
    if (open_axis) shape[*open_axis] = kDynamic;
  } else if (open_axis && placed != 0 && total % placed == 0) {
    shape[*open_axis] = total / placed;
  } else if (open_axis || placed != total) {
    return error();
  }
  return op.Yield(std::move(shape));
}

absl::Status FlattenBuilder::Infer(const OpView& op) const {
  const Shape& x = op.shape(0);
  const int64_t axis = attrs().axis;
  NNRT_RETURN_IF_ERROR(CheckInRange("axis", axis, -x.rank(), x.rank()));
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
  Dims dims = op.shape(0).dims();
  NNRT_ASSIGN_OR_RETURN(const int axis, NormalizeAxis("axis", *attrs().axis,
                                                      op.shape(0).rank() + 1));
  dims.insert(dims.begin() + axis, 1);
  return op.Yield(Shape(dims));
}

}  // namespace nnrt
