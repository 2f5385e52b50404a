#include "ops/elementwise/convert.h"

#include <algorithm>
#include <cstring>

namespace nnrt {

absl::Status CastBuilder::Check(const Operands& operands) const {
  const Buffer& data = operands.input(1).data;
  if (!data.has_value()) {
    return operands.InputError(1, "data set before the operation is added",
                               "none");
  }
  // OpenHarmony reads four bytes, whatever the tensor's type.
  int32_t code = 0;
  std::memcpy(&code, data.data(), std::min(sizeof code, data.size()));
  if (code >= 0 && code < kDataTypeCount) return absl::OkStatus();
  return operands.InputError(1, "an OH_NN_DataType", absl::StrCat(code));
}

absl::Status CastBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckOneElement(1));
  const DataType declared = op.output().type;
  const std::optional<Dims> code = op.KnownInts(1);
  if (code && code->front() != static_cast<int>(declared)) {
    return op.InputError(1,
                         absl::StrCat(static_cast<int>(declared),
                                      ", as the output is ", Name(declared)),
                         absl::StrCat(code->front()));
  }
  return op.Yield(op.shape(0));
}

absl::Status QuantDTypeCastBuilder::CheckAtFinish() const {
  if (attrs().source_type && attrs().target_type) return absl::OkStatus();
  return WithReturnCode(
      InvalidError("parameter '",
                   attrs().source_type ? "target_type" : "source_type",
                   "' is missing"),
      OH_NN_FAILED);
}

absl::Status QuantDTypeCastBuilder::Infer(const OpView& op) const {
  for (const Quantization* entries :
       {op.input(0).quantization, op.output().quantization}) {
    if (entries != nullptr && entries->per_channel()) {
      NNRT_RETURN_IF_ERROR(
          NormalizeAxis("axis", attrs().axis, op.shape(0).rank()).status());
    }
  }
  return op.Yield(op.shape(0));
}

int QuantDTypeCastBuilder::ChannelAxis(const OpView& op, int operand) const {
  const int rank = op.operand(operand).shape.rank();
  // Where all entries are per tensor, the axis is unchecked and unused.
  const int64_t axis = attrs().axis < 0 ? attrs().axis + rank : attrs().axis;
  return static_cast<int>(std::clamp<int64_t>(axis, -1, rank));
}

}  // namespace nnrt
