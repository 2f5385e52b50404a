#include "ops/nn/norm.h"

#include <algorithm>

namespace nnrt {

namespace {

absl::Status InferAlongAxis(const OpView& op, int64_t axis) {
  NNRT_RETURN_IF_ERROR(
      NormalizeAxis("axis", axis, op.shape(0).rank()).status());
  return op.Yield(op.shape(0));
}

// For a normalisation whose inputs after x all have one shape.
absl::Status InferWithWeights(const OpView& op, const Shape& weights) {
  for (int i = 1; i < op.num_inputs(); ++i) {
    NNRT_RETURN_IF_ERROR(op.CheckShape(i, weights));
  }
  return op.Yield(op.shape(0));
}

}  // namespace

absl::Status SoftmaxBuilder::Infer(const OpView& op) const {
  return InferAlongAxis(op, attrs().axis);
}

absl::Status LogSoftmaxBuilder::Infer(const OpView& op) const {
  return InferAlongAxis(op, attrs().axis);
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
  return InferWithWeights(op, x.Slice(axis, x.rank()));
}

absl::Status BatchNormBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 1));
  return InferWithWeights(op, {op.shape(0).back()});
}

absl::Status InstanceNormBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 3));
  return InferWithWeights(op, {op.shape(0)[ChannelAxis(op, 0)]});
}

int InstanceNormBuilder::ChannelAxis(const OpView& op, int operand) const {
  if (operand == 1 || operand == 2) return 0;
  const Shape& x = op.shape(0);
  if (x.rank() < 3) return 1;
  if (x.rank() == 4 && op.input(0).format == OH_NN_FORMAT_NHWC) return 3;
  const int64_t channels = std::max(op.input(1).size(), op.input(2).size());
  const bool only_last =
      !MayEqual(x[1], channels) && MayEqual(x.back(), channels);
  return only_last ? x.rank() - 1 : 1;
}

absl::StatusOr<uint32_t> L2NormalizeAttrs::Mask(int rank) const {
  if (axes.empty()) return (1U << rank) - 1;
  return AxisMask("axes", axes, rank);
}

absl::Status L2NormalizeBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(attrs().Mask(op.shape(0).rank()).status());
  return op.Yield(op.shape(0));
}

absl::Status LrnBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckMinRank(0, 1));
  if (attrs().radius < 0) {
    return InvalidError("'radius': expected 0 or more, found ", attrs().radius);
  }
  return op.Yield(op.shape(0));
}

}  // namespace nnrt
