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

}  // namespace nnrt
