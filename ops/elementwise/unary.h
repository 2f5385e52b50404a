// Functions of one element.
#ifndef NNRT_OPS_ELEMENTWISE_UNARY_H_
#define NNRT_OPS_ELEMENTWISE_UNARY_H_

#include "ops/op_builder.h"

namespace nnrt {

constexpr Signature Unary(OpType type, const char* name, const char* summary,
                          TypeSet types = kReals,
                          decltype(Signature::params) params = {}) {
  return {type,       name,   summary,     {In("x", types)},
          {Out("y")}, params, kElementwise};
}

class ReluBuilder final : public Builder<ReluBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_RELU, "Relu", "max(x, 0).", kNumbers);
};

class Relu6Builder final : public Builder<Relu6Builder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_RELU6, "Relu6", "min(max(x, 0), 6).", kNumbers);
};

class SigmoidBuilder final : public Builder<SigmoidBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_SIGMOID, "Sigmoid", "1 / (1 + exp(-x)).");
};

class TanhBuilder final : public Builder<TanhBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_TANH, "Tanh", "tanh(x).");
};

class SwishBuilder final : public Builder<SwishBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_SWISH, "Swish", "x / (1 + exp(-x)).");
};

class HardSigmoidBuilder final : public Builder<HardSigmoidBuilder> {
 public:
  static constexpr Signature kSignature = Unary(
      OH_NN_OPS_HARD_SIGMOID, "HardSigmoid", "min(max(x + 3, 0), 6) / 6.");
};

class HSwishBuilder final : public Builder<HSwishBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_HSWISH, "HSwish", "x * min(max(x + 3, 0), 6) / 6.");
};

class ErfBuilder final : public Builder<ErfBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_ERF, "Erf", "The Gauss error function.");
};

class SqrtBuilder final : public Builder<SqrtBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_SQRT, "Sqrt", "sqrt(x); NaN below 0.");
};

struct GeluAttrs {
  bool approximate = false;
};
class GeluBuilder final : public Builder<GeluBuilder, GeluAttrs> {
 public:
  static constexpr Signature kSignature = Unary(
      OH_NN_OPS_GELU, "Gelu",
      "x * (1 + erf(x / sqrt(2))) / 2, or its tanh form if `approximate`.",
      kReals,
      {Param<&Attrs::approximate>("approximate", OH_NN_GELU_APPROXIMATE)});
};

struct LeakyReluAttrs {
  float slope = 0;
};
class LeakyReluBuilder final
    : public Builder<LeakyReluBuilder, LeakyReluAttrs> {
 public:
  static constexpr Signature kSignature = Unary(
      OH_NN_OPS_LEAKY_RELU, "LeakyRelu", "x where x >= 0, else slope * x.",
      kReals, {Param<&Attrs::slope>("slope", OH_NN_LEAKY_RELU_NEGATIVE_SLOPE)});
};

struct ClipAttrs {
  float min = 0;
  float max = 0;
};
class ClipBuilder final : public Builder<ClipBuilder, ClipAttrs> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_CLIP, "Clip", "x limited to [min, max].", kNumbers,
            {Param<&Attrs::min>("min", OH_NN_CLIP_MIN),
             Param<&Attrs::max>("max", OH_NN_CLIP_MAX)});

  absl::Status Infer(const OpView& op) const override;
};

using UnaryOps =
    OpList<ReluBuilder, Relu6Builder, SigmoidBuilder, TanhBuilder, SwishBuilder,
           HardSigmoidBuilder, HSwishBuilder, ErfBuilder, SqrtBuilder,
           GeluBuilder, LeakyReluBuilder, ClipBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_ELEMENTWISE_UNARY_H_
