// Normalisations.
#ifndef NNRT_OPS_NN_NORM_H_
#define NNRT_OPS_NN_NORM_H_

#include "ops/op_builder.h"

namespace nnrt {

struct SoftmaxAttrs {
  int64_t axis = -1;
};
class SoftmaxBuilder final : public Builder<SoftmaxBuilder, SoftmaxAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_SOFTMAX,
      .name = "Softmax",
      .summary = "exp(x) / sum(exp(x)) along the axis.",
      .inputs = {In("x", kReals)},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axis>("axis", OH_NN_SOFTMAX_AXIS)}};

  absl::Status Infer(const OpView& op) const override;
};

struct LayerNormAttrs {
  int64_t axis = 1;
  float epsilon = 1e-7F;
  int64_t param_axis = 1;  // Accepted, and implied by `axis`.
};
class LayerNormBuilder final
    : public Builder<LayerNormBuilder, LayerNormAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_LAYER_NORM,
      .name = "LayerNorm",
      .summary =
          "(x - mean) / sqrt(variance + epsilon) * gamma + beta, over "
          "the axes from `axis` on.",
      .inputs = {In("x", kReals), In("gamma", kReals).TypeOf(0),
                 In("beta", kReals).TypeOf(0)},
      .outputs = {Out("y")},
      .params = {
          Param<&Attrs::axis>("axis", OH_NN_LAYER_NORM_BEGIN_NORM_AXIS).Rank(0),
          Param<&Attrs::epsilon>("epsilon", OH_NN_LAYER_NORM_EPSILON).Rank(0),
          Param<&Attrs::param_axis>("param_axis",
                                    OH_NN_LAYER_NORM_BEGIN_PARAM_AXIS)
              .Rank(0)}};

  absl::Status Infer(const OpView& op) const override;

 private:
  absl::Status Check(const Operands& operands) const override;
};

using NormOps = OpList<SoftmaxBuilder, LayerNormBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_NORM_H_
