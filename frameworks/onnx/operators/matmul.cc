#include "ops/nn/matmul.h"

#include "frameworks/onnx/converter.h"
#include "ops/elementwise/binary.h"
#include "ops/nn/algebra.h"

namespace nnrt::onnx {

namespace {

TensorId MatMul(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorIds inputs = {node.In(0), node.In(1)};
  const bool matrices =
      graph.shape(inputs[0]).rank() > 1 && graph.shape(inputs[1]).rank() > 1;
  return graph.Add<MatMulBuilder>(inputs, {.numpy_vectors = !matrices});
}

TensorId Scaled(NodeReader& node, TensorId x, float factor) {
  GraphWriter& graph = node.graph();
  if (factor == 1) return x;
  if (!IsFloat(graph.type(x))) return node.Unsupported("a factor on integers");
  return graph.Add<MulBuilder>({x, graph.Scalar(graph.type(x), factor)});
}

TensorId Gemm(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorIds inputs = {node.In(0), node.In(1)};
  for (const TensorId id : inputs) {
    if (!Merge(graph.shape(id), Shape::Dynamic(2))) {
      return node.Invalid("expected matrices, found ",
                          graph.shape(id).ToString());
    }
  }
  const MatMulAttrs attrs = {node.Flag("transA"), node.Flag("transB")};
  const float alpha = node.Float("alpha", 1);
  const float beta = node.Float("beta", 1);
  const TensorId c = node.Optional(2);
  const TensorId bias =
      c == kNoTensor || beta == 0 ? kNoTensor : Scaled(node, c, beta);
  const Shape weights = graph.shape(inputs[1]);
  if (!attrs.transpose_a && attrs.transpose_b && alpha == 1 &&
      bias != kNoTensor && IsFloat(graph.type(bias)) && weights.IsStatic() &&
      graph.shape(bias) == Shape{weights[0]}) {
    return graph.Add<FullConnectionBuilder>(
        {inputs[0], inputs[1], bias},
        {.has_bias = true, .use_axis = true, .axis = 1});
  }
  const TensorId product =
      Scaled(node, graph.Add<MatMulBuilder>(inputs, attrs), alpha);
  return bias == kNoTensor ? product : graph.Add<AddBuilder>({product, bias});
}

constexpr Converter kConverters[] = {
    {"Det", Same<DeterminantBuilder>},
    {"Gemm", One<Gemm>},
    {"MatMul", One<MatMul>},
};

}  // namespace

Converters MatMulConverters() { return kConverters; }

}  // namespace nnrt::onnx
