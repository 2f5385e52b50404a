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

class RsqrtBuilder final : public Builder<RsqrtBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_RSQRT, "Rsqrt", "1 / sqrt(x); NaN below 0.");
};

class ReciprocalBuilder final : public Builder<ReciprocalBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_RECIPROCAL, "Reciprocal", "1 / x.");
};

class LogBuilder final : public Builder<LogBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_LOG, "Log", "ln(x); NaN below 0.");
};

class SinBuilder final : public Builder<SinBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_SIN, "Sin", "sin(x), in radians.");
};

class CosBuilder final : public Builder<CosBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_COS, "Cos", "cos(x), in radians.");
};

class CeilBuilder final : public Builder<CeilBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_CEIL, "Ceil", "x rounded up.");
};

class FloorBuilder final : public Builder<FloorBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_FLOOR, "Floor", "x rounded down.");
};

class RoundBuilder final : public Builder<RoundBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_ROUND, "Round",
            "The nearest integer to x; ties go to the even one.");
};

class AbsBuilder final : public Builder<AbsBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_ABS, "Abs", "The magnitude of x.", kNumbers);
};

class NegBuilder final : public Builder<NegBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_NEG, "Neg", "-x.", kNumbers);
};

class SquareBuilder final : public Builder<SquareBuilder> {
 public:
  static constexpr Signature kSignature =
      Unary(OH_NN_OPS_SQUARE, "Square", "x * x.", kNumbers);
};

struct ExpAttrs {
  static constexpr float kNaturalBase = -1;

  float base = kNaturalBase;
  float scale = 1;
  float shift = 0;
};
class ExpBuilder final : public Builder<ExpBuilder, ExpAttrs> {
 public:
  static constexpr Signature kSignature = Unary(
      OH_NN_OPS_EXP, "Exp",
      "`base` to the power scale * x + shift; a base of -1 means e.", kReals,
      {Param<&Attrs::base>("base", OH_NN_EXP_BASE),
       Param<&Attrs::scale>("scale", OH_NN_EXP_SCALE),
       Param<&Attrs::shift>("shift", OH_NN_EXP_SHIFT)});

  absl::Status Infer(const OpView& op) const override;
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
           RsqrtBuilder, ReciprocalBuilder, LogBuilder, SinBuilder, CosBuilder,
           CeilBuilder, FloorBuilder, RoundBuilder, AbsBuilder, NegBuilder,
           SquareBuilder, ExpBuilder, GeluBuilder, LeakyReluBuilder,
           ClipBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_ELEMENTWISE_UNARY_H_
