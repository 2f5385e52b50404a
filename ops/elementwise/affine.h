// Operators that apply learnt weights to x, and keep its shape.
#ifndef NNRT_OPS_ELEMENTWISE_AFFINE_H_
#define NNRT_OPS_ELEMENTWISE_AFFINE_H_

#include <optional>

#include "ops/op_builder.h"

namespace nnrt {

class BiasAddBuilder final : public Builder<BiasAddBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_BIAS_ADD,
      .name = "BiasAdd",
      .summary = "x + bias, which has the shape of the last axes of x.",
      .inputs = {In("x", kNumbers), In("bias", kNumbers).TypeOf(0)},
      .outputs = {Out("y")}};

  absl::Status Infer(const OpView& op) const override;
};

struct ScaleAttrs {
  std::optional<int64_t> axis;
  Fuse activation = Fuse::kNone;
};
class ScaleBuilder final : public Builder<ScaleBuilder, ScaleAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_SCALE,
      .name = "Scale",
      .summary =
          "x * scale + bias. Both have the shape of the axes of x that start "
          "at `axis`, or of the last ones.",
      .inputs = {In("x", kReals), In("scale", kReals).TypeOf(0),
                 In("bias", kReals).TypeOf(0)},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axis>("axis", OH_NN_SCALE_AXIS),
                 FuseParam<&Attrs::activation>(OH_NN_SCALE_ACTIVATIONTYPE)}};

  absl::Status Infer(const OpView& op) const override;
};

// The axis of x that the first axis of input 1 lies on: `axis`, or else the one
// that aligns their ends.
absl::StatusOr<int> FirstWeightAxis(const OpView& op,
                                    std::optional<int64_t> axis);

class PReluBuilder final : public Builder<PReluBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_PRELU,
      .name = "PRelu",
      .summary =
          "x where x > 0, else weight * x. The weight broadcasts to x, so a "
          "list of them follows the last axis.",
      .inputs = {In("x", kReals), In("weight", kReals).TypeOf(0)},
      .outputs = {Out("y")},
      .traits = kElementwise};

  absl::Status Infer(const OpView& op) const override;
};

using AffineOps = OpList<BiasAddBuilder, ScaleBuilder, PReluBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_ELEMENTWISE_AFFINE_H_
