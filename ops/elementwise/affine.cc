#include "ops/elementwise/affine.h"

namespace nnrt {

namespace {

absl::Status InferSpan(const OpView& op, std::optional<int64_t> axis) {
  NNRT_ASSIGN_OR_RETURN(const int first, FirstWeightAxis(op, axis));
  const Shape span = op.shape(0).Slice(first, first + op.shape(1).rank());
  for (int i = 1; i < op.num_inputs(); ++i) {
    NNRT_RETURN_IF_ERROR(op.CheckShape(i, span));
  }
  return op.Yield(op.shape(0));
}

}  // namespace

absl::StatusOr<int> FirstWeightAxis(const OpView& op,
                                    std::optional<int64_t> axis) {
  const int rank = op.shape(0).rank();
  int first = 0;
  if (axis) {
    NNRT_ASSIGN_OR_RETURN(first, NormalizeAxis("axis", *axis, rank));
  }
  if (op.shape(1).rank() > rank - first) {
    return op.ShapeError(1, absl::StrCat("rank ", rank - first, " or less"));
  }
  return axis ? first : rank - op.shape(1).rank();
}

absl::Status BiasAddBuilder::Infer(const OpView& op) const {
  return InferSpan(op, std::nullopt);
}

absl::Status ScaleBuilder::Infer(const OpView& op) const {
  return InferSpan(op, attrs().axis);
}

absl::Status PReluBuilder::Infer(const OpView& op) const {
  const Shape& x = op.shape(0);
  const std::optional<Shape> both = Broadcast(x, op.shape(1));
  const bool may_be_one =
      Merge(op.shape(1), Shape(Dims(op.shape(1).rank(), 1))).has_value();
  if (may_be_one || (both && Merge(*both, x))) return op.Yield(x);
  return op.ShapeError(1, "a shape that broadcasts to " + x.ToString());
}

}  // namespace nnrt
