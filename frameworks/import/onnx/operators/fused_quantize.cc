// The layers on quantised weights that ONNX Runtime's tools write.
#include <utility>

#include "frameworks/import/onnx/attention.h"
#include "frameworks/import/onnx/converter.h"

namespace nnrt::onnx {

namespace {

constexpr DataType kReal = DataType::kFloat32;

// The pattern that the quantiser wrote before these nodes were fused, which
// runs as one kernel.
TensorId ScaledProduct(NodeReader& node, TensorIds operands, TensorId a_scale,
                       TensorId b_scale, TensorId bias) {
  GraphWriter& graph = node.graph();
  const Term scale =
      Term(graph, a_scale).Cast(kReal) * Term(graph, b_scale).Cast(kReal);
  const Term y =
      node.As("MatMulInteger", std::move(operands)).Cast(kReal) * scale;
  return (bias == kNoTensor ? y : y + Term(graph, bias).Cast(kReal))
      .Cast(graph.type(b_scale));
}

TensorId MatMulIntegerToFloat(NodeReader& node) {
  return ScaledProduct(
      node, {node.In(0), node.In(1), node.Optional(4), node.Optional(5)},
      node.In(2), node.In(3), node.Optional(6));
}

TensorId DynamicQuantizeMatMul(NodeReader& node) {
  const TensorIds a = node.ConvertAs("DynamicQuantizeLinear", {node.In(0)});
  return ScaledProduct(node, {a[0], node.In(1), a[2], node.Optional(3)}, a[1],
                       node.In(2), node.Optional(4));
}

TensorIds QAttention(NodeReader& node) {
  const TensorId projected = ScaledProduct(
      node, {node.In(0), node.In(1), node.Optional(6), node.Optional(7)},
      node.In(3), node.In(4), node.In(2));
  return AttendToProjected(node, {node.graph(), projected},
                           {.mask = 5, .past = 8});
}

TensorIds QEmbedLayerNormalization(NodeReader& node) {
  constexpr int kScales = 6;
  constexpr int kZeroPoints = 11;
  TensorIds inputs = {node.In(0), node.Optional(1)};
  for (int i = 2; i < 7; ++i) {
    inputs.push_back(!node.Has(i)
                         ? kNoTensor
                         : TensorId{node.As("DequantizeLinear",
                                            {node.In(i), node.In(kScales + i),
                                             node.In(kZeroPoints + i)})});
  }
  inputs.push_back(node.Optional(7));
  return node.ConvertAs("com.microsoft.EmbedLayerNormalization",
                        std::move(inputs));
}

constexpr Converter kConverters[] = {
    {"com.microsoft.DynamicQuantizeMatMul", One<DynamicQuantizeMatMul>},
    {"com.microsoft.MatMulIntegerToFloat", One<MatMulIntegerToFloat>},
    {"com.microsoft.QAttention", QAttention},
    {"com.microsoft.QEmbedLayerNormalization", QEmbedLayerNormalization},
};

}  // namespace

Converters FusedQuantizeConverters() { return kConverters; }

}  // namespace nnrt::onnx
