#include "ops/nn/norm.h"

namespace nnrt {

absl::Status SoftmaxBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(
      NormalizeAxis("axis", attrs().axis, op.shape(0).rank()).status());
  return op.Yield(op.shape(0));
}

absl::Status LayerNormBuilder::Check(const Operands& operands) const {
  const Shape& x = operands.input(0).shape;
  NNRT_RETURN_IF_ERROR(CheckInRange("axis", attrs().axis, 1, x.rank() - 1));
  const Shape tail = x.Slice(static_cast<int>(attrs().axis), x.rank());
  for (const int i : {1, 2}) {
    const Shape& found = operands.input(i).shape;
    if (found != tail) {
      return operands.InputError(i, "shape " + tail.ToString(),
                                 found.ToString());
    }
  }
  return absl::OkStatus();
}

absl::Status LayerNormBuilder::Infer(const OpView& op) const {
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis("axis", attrs().axis, x.rank()));
  NNRT_RETURN_IF_ERROR(op.CheckShape(1, x.Slice(axis, x.rank())));
  NNRT_RETURN_IF_ERROR(op.CheckShape(2, x.Slice(axis, x.rank())));
  return op.Yield(x);
}

}  // namespace nnrt
