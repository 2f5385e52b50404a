#include "ops/nn/weighted.h"

namespace nnrt {

int WeightedBuilder::ChannelAxis(const OpView& op, int operand) const {
  return operand == 1 ? 0 : OpBuilder::ChannelAxis(op, operand);
}

absl::Status WeightedBuilder::CheckTypes(const OpView& op, bool half_weights) {
  const TensorView& x = op.input(0);
  const TensorView& weight = op.input(1);
  if (weight.quantization == nullptr && weight.type != x.type &&
      !(half_weights && weight.type == DataType::kFloat16 &&
        x.type == DataType::kFloat32)) {
    return op.InputError(1, IsFloat(x.type) ? Name(x.type) : "a quantised type",
                         Name(weight.type));
  }
  if (!op.has_input(2)) return absl::OkStatus();
  const DataType bias_type = IsFloat(x.type) ? x.type : DataType::kInt32;
  if (op.input(2).type != bias_type) {
    return op.InputError(2, Name(bias_type), Name(op.input(2).type));
  }
  if (x.quantization != nullptr && x.quantization->per_channel()) {
    return op.InputError(0, "one quantisation entry, which scales the bias",
                         absl::StrCat(x.quantization->scales.size()));
  }
  return absl::OkStatus();
}

}  // namespace nnrt
