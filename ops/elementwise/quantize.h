// ONNX's quantisation, where scales and zero points are operands and the
// integers are plain ones.
#ifndef NNRT_OPS_ELEMENTWISE_QUANTIZE_H_
#define NNRT_OPS_ELEMENTWISE_QUANTIZE_H_

#include <array>

#include "ops/extension_types.h"
#include "ops/nn/conv.h"
#include "ops/op_builder.h"

namespace nnrt {

inline constexpr TypeSet kEightBits = {DataType::kInt8, DataType::kUint8};
inline constexpr TypeSet kSteps =
    kEightBits | TypeSet{DataType::kInt16, DataType::kUint16};

class LinearBuilderBase : public OpBuilder {
 public:
  absl::Status Infer(const OpView& op) const override;
};

class QuantizeLinearBuilder final
    : public Builder<QuantizeLinearBuilder, NoAttrs, LinearBuilderBase> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpQuantizeLinear,
      .name = "QuantizeLinear",
      .summary =
          "round(x / scale) + zero_point, saturated. Halves round to even, and "
          "NaN gives the zero point. The last two inputs broadcast to x.",
      .inputs = {In("x", {DataType::kFloat32}),
                 In("scale", {DataType::kFloat32}), In("zero_point", kSteps)},
      .outputs = {Out("y").TypeOf(2)},
      .traits = kElementwise};
};

class DequantizeLinearBuilder final
    : public Builder<DequantizeLinearBuilder, NoAttrs, LinearBuilderBase> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpDequantizeLinear,
      .name = "DequantizeLinear",
      .summary =
          "(x - zero_point) * scale. The last two inputs broadcast to x.",
      .inputs = {In("x", kSteps | TypeSet{DataType::kInt32}),
                 In("scale", {DataType::kFloat32}), In("zero_point").TypeOf(0)},
      .outputs = {Out("y").TypeOf(1)},
      .traits = kElementwise};
};

struct DynamicQuantizeAttrs {
  // Each entry of this many first axes has its own scale and zero point, which
  // then have the rank of x.
  int64_t kept_axes = 0;
  // The zero point is 128, and the largest magnitude 127 steps from it.
  bool symmetric = false;
};

class DynamicQuantizeLinearBuilder final
    : public Builder<DynamicQuantizeLinearBuilder, DynamicQuantizeAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpDynamicQuantizeLinear,
      .name = "DynamicQuantizeLinear",
      .summary =
          "QuantizeLinear with the scale and the zero point that span x and 0: "
          "one pair for each entry of the first `kept_axes` axes. If "
          "`symmetric`, the zero point is 128.",
      .inputs = {In("x", {DataType::kFloat32})},
      .outputs = {Out("y").Type(DataType::kUint8), Out("scale"),
                  Out("zero_point").Type(DataType::kUint8)},
      .params = {Extension<&Attrs::kept_axes>("kept_axes"),
                 Extension<&Attrs::symmetric>("symmetric")}};

  struct Steps {
    float scale;
    uint8_t zero_point;
  };
  // For low <= 0 <= high.
  static Steps Spanning(float low, float high, bool symmetric);

  absl::Status Infer(const OpView& op) const override;
};

class ReinterpretBuilder final : public Builder<ReinterpretBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpReinterpret,
      .name = "Reinterpret",
      .summary =
          "The bytes of x, with the output's type and its quantisation "
          "entries, if it has any.",
      .inputs = {In("x", kEightBits)},
      .outputs = {Out("y").Declared(kEightBits)}};
};

class MatMulIntegerBuilder final : public Builder<MatMulIntegerBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpMatMulInteger,
      .name = "MatMulInteger",
      .summary =
          "(a [.., K] - a_zero) times (b [K, N] - b_zero). b_zero has one "
          "element, or one per column; a_zero has one, or the shape [.., 1].",
      .inputs = {In("a", kEightBits), In("b", kEightBits),
                 In("a_zero").TypeOf(0), In("b_zero").TypeOf(1)},
      .outputs = {Out("y").Type(DataType::kInt32)}};

  absl::Status Infer(const OpView& op) const override;
};

class ConvIntegerBuilder final : public Builder<ConvIntegerBuilder, ConvAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpConvInteger,
      .name = "ConvInteger",
      .summary =
          "Conv2D of x - x_zero with weight - weight_zero, and no bias. "
          "weight_zero has one element, or one per filter.",
      .inputs = {In("x", kEightBits), In("weight", kEightBits),
                 In("x_zero").TypeOf(0), In("weight_zero").TypeOf(1)},
      .outputs = {Out("y").Type(DataType::kInt32)},
      .params = {Extension<&Attrs::strides>("strides"),
                 Extension<&Attrs::dilations>("dilations"),
                 Extension<&Attrs::pad_mode>("pad_mode").UpTo(2),
                 Extension<&Attrs::pads>("pads"),
                 Extension<&Attrs::groups>("groups"),
                 Extension<&Attrs::same_lower>("same_lower")}};

  // Those of the Conv2D that gives the same sums, without their data.
  static std::array<TensorView, 3> RealInputs(const OpView& op);

  absl::Status Infer(const OpView& op) const override;
};

using QuantizeOps = OpList<QuantizeLinearBuilder, DequantizeLinearBuilder,
                           DynamicQuantizeLinearBuilder, ReinterpretBuilder,
                           MatMulIntegerBuilder, ConvIntegerBuilder>;

// The least value of INT8 or UINT8.
constexpr int32_t LowestByte(DataType type) {
  return type == DataType::kInt8 ? -128 : 0;
}

}  // namespace nnrt

#endif  // NNRT_OPS_ELEMENTWISE_QUANTIZE_H_
