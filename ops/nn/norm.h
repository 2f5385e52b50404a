// Normalisations.
#ifndef NNRT_OPS_NN_NORM_H_
#define NNRT_OPS_NN_NORM_H_

#include <vector>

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

struct LogSoftmaxAttrs {
  int64_t axis = 0;
};
class LogSoftmaxBuilder final
    : public Builder<LogSoftmaxBuilder, LogSoftmaxAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_LOG_SOFTMAX,
      .name = "LogSoftmax",
      .summary = "x - ln(sum(exp(x))) along the axis.",
      .inputs = {In("x", kReals)},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axis>("axis", OH_NN_LOG_SOFTMAX_AXIS)}};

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

struct BatchNormAttrs {
  float epsilon = 1e-4F;
};
class BatchNormBuilder final
    : public Builder<BatchNormBuilder, BatchNormAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_BATCH_NORM,
      .name = "BatchNorm",
      .summary =
          "(x - mean) / sqrt(variance + epsilon) * scale + offset, with one "
          "value of each per channel. Channels come last.",
      .inputs = {In("x", kReals), In("scale", kReals).TypeOf(0),
                 In("offset", kReals).TypeOf(0), In("mean", kReals).TypeOf(0),
                 In("variance", kReals).TypeOf(0)},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::epsilon>("epsilon", OH_NN_BATCH_NORM_EPSILON)}};

  absl::Status Infer(const OpView& op) const override;
};

struct InstanceNormAttrs {
  float epsilon = 0;
};
class InstanceNormBuilder final
    : public Builder<InstanceNormBuilder, InstanceNormAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_INSTANCE_NORM,
      .name = "InstanceNorm",
      .summary =
          "(x - mean) / sqrt(variance + epsilon) * scale + bias, over each "
          "channel of each batch entry. Channels are on axis 1, or last if x "
          "is NHWC of rank 4 or `scale` fits only there.",
      .inputs = {In("x", kReals), In("scale", kReals).TypeOf(0),
                 In("bias", kReals).TypeOf(0)},
      .outputs = {Out("y")},
      .params = {
          Param<&Attrs::epsilon>("epsilon", OH_NN_INSTANCE_NORM_EPSILON)}};

  absl::Status Infer(const OpView& op) const override;
  // For x, also the axis that `scale` and `bias` follow.
  int ChannelAxis(const OpView& op, int operand) const override;
};

struct L2NormalizeAttrs {
  // Also the least that counts.
  static constexpr float kDefaultEpsilon = 1e-6F;

  std::vector<int64_t> axes;
  float epsilon = kDefaultEpsilon;
  Fuse activation = Fuse::kNone;

  // One bit per axis that is normalised.
  absl::StatusOr<uint32_t> Mask(int rank) const;
};
class L2NormalizeBuilder final
    : public Builder<L2NormalizeBuilder, L2NormalizeAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_L2_NORMALIZE,
      .name = "L2Normalize",
      .summary =
          "x / sqrt(max(sum(x * x), epsilon, 1e-6)) over `axes`, or over all "
          "axes if none is listed.",
      .inputs = {In("x", kReals)},
      .outputs = {Out("y")},
      .params = {
          Param<&Attrs::axes>("axes", OH_NN_L2_NORMALIZE_AXIS),
          Param<&Attrs::epsilon>("epsilon", OH_NN_L2_NORMALIZE_EPSILON),
          FuseParam<&Attrs::activation>(OH_NN_L2_NORMALIZE_ACTIVATION_TYPE)}};

  absl::Status Infer(const OpView& op) const override;
};

struct LrnAttrs {
  int64_t radius = 0;
  float bias = 0;
  float alpha = 0;
  float beta = 0;
  int32_t region = 0;  // 0, across channels, is the only one.
};
class LrnBuilder final : public Builder<LrnBuilder, LrnAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_LRN,
      .name = "LRN",
      .summary =
          "x / (bias + alpha * sum(x * x)) to the power beta, summed over the "
          "channels within `radius`. Channels come last, unless x is NCHW.",
      .inputs = {In("x", kReals)},
      .outputs = {Out("y")},
      .params = {
          Param<&Attrs::radius>("radius", OH_NN_LRN_DEPTH_RADIUS),
          Param<&Attrs::bias>("bias", OH_NN_LRN_BIAS),
          Param<&Attrs::alpha>("alpha", OH_NN_LRN_ALPHA),
          Param<&Attrs::beta>("beta", OH_NN_LRN_BETA),
          Param<&Attrs::region>("region", OH_NN_LRN_NORM_REGION).UpTo(0)}};

  absl::Status Infer(const OpView& op) const override;
};

using NormOps = OpList<SoftmaxBuilder, LogSoftmaxBuilder, LayerNormBuilder,
                       BatchNormBuilder, InstanceNormBuilder,
                       L2NormalizeBuilder, LrnBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_NORM_H_
