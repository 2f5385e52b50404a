// Changes of data type.
#ifndef NNRT_OPS_ELEMENTWISE_CONVERT_H_
#define NNRT_OPS_ELEMENTWISE_CONVERT_H_

#include <optional>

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

struct QuantDTypeCastAttrs {
  // OpenHarmony demands both, and numbers them in no fixed way, so only the
  // tensors' own types count.
  std::optional<int64_t> source_type;
  std::optional<int64_t> target_type;
  int64_t axis = 0;
};
class QuantDTypeCastBuilder final
    : public Builder<QuantDTypeCastBuilder, QuantDTypeCastAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_QUANT_DTYPE_CAST,
      .name = "QuantDTypeCast",
      .summary =
          "The real values of x in the output's type and quantisation; "
          "per-channel entries follow `axis`. `source_type` and `target_type` "
          "must be given, and their values are ignored.",
      .inputs = {In("x", kReals)},
      .outputs = {Out("y").Declared(kReals)},
      .params = {
          Param<&Attrs::source_type>("source_type",
                                     OH_NN_QUANT_DTYPE_CAST_SRC_T)
              .AnyCount(),
          Param<&Attrs::target_type>("target_type",
                                     OH_NN_QUANT_DTYPE_CAST_DST_T)
              .AnyCount(),
          Param<&Attrs::axis>("axis", OH_NN_QUANT_DTYPE_CAST_AXIS).AnyCount()}};

  absl::Status CheckAtFinish() const override;
  absl::Status Infer(const OpView& op) const override;
  int ChannelAxis(const OpView& op, int operand) const override;
};

using ConvertOps = OpList<CastBuilder, QuantDTypeCastBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_ELEMENTWISE_CONVERT_H_
