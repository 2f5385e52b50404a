#include "ops/nn/algebra.h"

#include "graph/limits.h"

namespace nnrt {

int64_t FourierBuilder::Length(const OpView& op, int64_t extent) {
  if (op.has_input(kLength)) {
    return op.input(kLength).data != nullptr ? op.input(kLength).Int(0)
                                             : kDynamic;
  }
  const auto& attrs = AttrsOf<Attrs>(op.node());
  return attrs.inverse && attrs.onesided && extent != kDynamic
             ? 2 * (extent - 1)
             : extent;
}

absl::Status FourierBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(kX, 2));
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(kAxis));
  if (op.has_input(kLength)) NNRT_RETURN_IF_ERROR(op.CheckOneElement(kLength));
  Shape shape = op.shape(kX);
  const int last = shape.rank() - 1;
  const bool halves = attrs().onesided && !attrs().inverse;
  if (!MayEqual(shape[last], 1) && (halves || shape[last] != 2)) {
    return op.ShapeError(kX,
                         halves ? "a last axis of 1" : "a last axis of 1 or 2");
  }
  shape[last] = attrs().onesided && attrs().inverse ? 1 : 2;
  if (op.input(kAxis).data == nullptr) {
    return op.Yield(Shape::Dynamic(last).Append({shape[last]}));
  }
  NNRT_ASSIGN_OR_RETURN(
      const int axis,
      NormalizeAxis("axis", op.input(kAxis).Int(0), shape.rank()));
  NNRT_RETURN_IF_ERROR(CheckInRange("axis", axis, 0, last - 1));
  const int64_t length = Length(op, shape[axis]);
  const bool known = op.has_input(kLength) ? op.input(kLength).data != nullptr
                                           : shape[axis] != kDynamic;
  if (known) {
    NNRT_RETURN_IF_ERROR(CheckInRange("length", length, 1, kMaxWindowValue));
  }
  shape[axis] = halves && known ? length / 2 + 1 : length;
  return op.Yield(std::move(shape));
}

absl::Status DeterminantBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 2));
  const Shape& x = op.shape(0);
  if (!MayEqual(x[x.rank() - 2], x.back())) {
    return op.ShapeError(0, "square matrices");
  }
  return op.Yield(x.Slice(0, x.rank() - 2));
}

}  // namespace nnrt
