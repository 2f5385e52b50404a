// Changes of data type.
#ifndef NNRT_OPS_ELEMENTWISE_CONVERT_H_
#define NNRT_OPS_ELEMENTWISE_CONVERT_H_

#include "ops/op_builder.h"

namespace nnrt {

class CastBuilder final : public Builder<CastBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_CAST,
      .name = "Cast",
      .summary =
          "x in the OH_NN_DataType that `type` holds. Floats truncate "
          "and saturate; quantisation entries play no part.",
      .inputs = {In("x"), In("type", kIntegers)},
      .outputs = {Out("y").Declared(kAnyType)},
      .traits = kElementwise};

  absl::Status Infer(const OpView& op) const override;

 private:
  absl::Status Check(const Operands& operands) const override;
};

using ConvertOps = OpList<CastBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_ELEMENTWISE_CONVERT_H_
