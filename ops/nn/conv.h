// Convolutions over NHWC data, with weights [out, height, width, in / groups].
#ifndef NNRT_OPS_NN_CONV_H_
#define NNRT_OPS_NN_CONV_H_

#include <optional>
#include <vector>

#include "ops/nn/weighted.h"
#include "ops/nn/window.h"

namespace nnrt {

struct ConvAttrs {
  std::vector<int64_t> strides;
  std::vector<int64_t> dilations;
  std::optional<PadMode> pad_mode;
  std::vector<int64_t> pads;
  int64_t groups = 1;
  Fuse activation = Fuse::kNone;
  bool same_lower = false;
  // The weights may be FLOAT16 where x is FLOAT32.
  bool half_weights = false;
  // Conv2DTranspose only: extra rows at the bottom and columns on the right.
  std::vector<int64_t> output_pads;
};

class ConvBuilderBase : public WeightedBuilder {
 public:
  absl::Status Infer(const OpView& op) const override;

 protected:
  absl::Status Check(const Operands& operands) const override;
};

class Conv2DBuilder final
    : public Builder<Conv2DBuilder, ConvAttrs, ConvBuilderBase> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_CONV2D,
      .name = "Conv2D",
      .summary =
          "Convolves x [N, H, W, C] with weight [O, kH, kW, C / groups].",
      .inputs = {In("x", kReals), In("weight", kReals), In("bias", kBiases)},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::strides>("strides", OH_NN_CONV2D_STRIDES),
                 Param<&Attrs::dilations>("dilations", OH_NN_CONV2D_DILATION),
                 Param<&Attrs::pad_mode>("pad_mode", OH_NN_CONV2D_PAD_MODE)
                     .Also(OH_NN_CONV2D_PAD)
                     .UpTo(2),
                 Param<&Attrs::pads>("pads", OH_NN_CONV2D_PAD)
                     .Also(OH_NN_CONV2D_PAD_MODE)
                     .Count(4),
                 Param<&Attrs::groups>("groups", OH_NN_CONV2D_GROUP),
                 FuseParam<&Attrs::activation>(OH_NN_CONV2D_ACTIVATION_TYPE),
                 Extension<&Attrs::same_lower>("same_lower"),
                 Extension<&Attrs::half_weights>("half_weights")}};
};

class DepthwiseConv2DNativeBuilder final
    : public Builder<DepthwiseConv2DNativeBuilder, ConvAttrs, ConvBuilderBase> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE,
      .name = "DepthwiseConv2DNative",
      .summary = "Conv2D with one group per input channel.",
      .inputs = Conv2DBuilder::kSignature.inputs,
      .outputs = {Out("y")},
      .params = {Param<&Attrs::strides>("strides",
                                        OH_NN_DEPTHWISE_CONV2D_NATIVE_STRIDES),
                 Param<&Attrs::dilations>(
                     "dilations", OH_NN_DEPTHWISE_CONV2D_NATIVE_DILATION),
                 Param<&Attrs::pad_mode>("pad_mode",
                                         OH_NN_DEPTHWISE_CONV2D_NATIVE_PAD_MODE)
                     .Also(OH_NN_DEPTHWISE_CONV2D_NATIVE_PAD)
                     .UpTo(2),
                 Param<&Attrs::pads>("pads", OH_NN_DEPTHWISE_CONV2D_NATIVE_PAD)
                     .Also(OH_NN_DEPTHWISE_CONV2D_NATIVE_PAD_MODE)
                     .Count(4),
                 FuseParam<&Attrs::activation>(
                     OH_NN_DEPTHWISE_CONV2D_NATIVE_ACTIVATION_TYPE),
                 Extension<&Attrs::same_lower>("same_lower")}};

 private:
  absl::Status Check(const Operands& operands) const override;
};

class Conv2DTransposeBuilder final
    : public Builder<Conv2DTransposeBuilder, ConvAttrs, ConvBuilderBase> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_CONV2D_TRANSPOSE,
      .name = "Conv2DTranspose",
      .summary =
          "Spreads each pixel of x [N, H, W, C] over the output through weight "
          "[O, kH, kW, C / groups]. The pads trim the output.",
      .inputs = Conv2DBuilder::kSignature.inputs,
      .outputs = {Out("y")},
      .params = {
          Param<&Attrs::strides>("strides", OH_NN_CONV2D_TRANSPOSE_STRIDES),
          Param<&Attrs::dilations>("dilations",
                                   OH_NN_CONV2D_TRANSPOSE_DILATION),
          Param<&Attrs::pad_mode>("pad_mode", OH_NN_CONV2D_TRANSPOSE_PAD_MODE)
              .Also(OH_NN_CONV2D_TRANSPOSE_PAD)
              .UpTo(2),
          Param<&Attrs::pads>("pads", OH_NN_CONV2D_TRANSPOSE_PAD)
              .Also(OH_NN_CONV2D_TRANSPOSE_PAD_MODE)
              .Count(4),
          Param<&Attrs::output_pads>("output_pads",
                                     OH_NN_CONV2D_TRANSPOSE_OUTPUT_PADDINGS),
          Param<&Attrs::groups>("groups", OH_NN_CONV2D_TRANSPOSE_GROUP),
          FuseParam<&Attrs::activation>(OH_NN_CONV2D_TRANSPOSE_ACTIVATION_TYPE),
          Extension<&Attrs::same_lower>("same_lower")}};
};

// For all of the above, once the input and the weights have rank 4. The window
// of Conv2DTranspose slides over its output: input `i` adds to the outputs
// Position(i, tap).
absl::StatusOr<Window> ConvWindow(const OpView& op);
int64_t ConvGroups(const OpView& op);
// Whether a Conv2DTranspose is a plain convolution for each phase of its
// strides: it has no dilation, and each phase has a tap.
bool SplitsIntoPhases(const ConvAttrs& attrs, const Shape& weights);

using ConvOps =
    OpList<Conv2DBuilder, DepthwiseConv2DNativeBuilder, Conv2DTransposeBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_CONV_H_
