#include "ops/nn/matmul.h"

#include "frameworks/import/onnx/converter.h"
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

Term Scaled(NodeReader& node, const Term& x, float factor) {
  if (factor == 1) return x;
  if (!IsFloat(x.type())) node.Unsupported("a factor on integers");
  return x * double{factor};
}

TensorId Gemm(NodeReader& node) {
  const MatMulAttrs attrs = {node.Flag("transA"), node.Flag("transB")};
  const float alpha = node.Float("alpha", 1);
  const float beta = node.Float("beta", 1);
  const bool biased = node.Optional(2) != kNoTensor && beta != 0;
  // FLOAT16 may hold the result, but not a factor or the product before it.
  const bool scales = alpha != 1 || (biased && beta != 1);
  const auto operand = [&](int input) {
    const Term x = input < 2 ? node.Operand(input, 2) : node.Operand(input);
    return scales ? x.Widened() : x;
  };
  const Term a = operand(0);
  const Term b = operand(1);
  const DataType type = node.Operand(0).type();
  const auto product = [&] {
    return Scaled(node, a.Apply<MatMulBuilder>({b}, attrs), alpha);
  };
  if (!biased) return product().Cast(type);
  const Term bias = Scaled(node, operand(2), beta);
  if (!attrs.transpose_a && attrs.transpose_b && alpha == 1 &&
      IsFloat(bias.type()) && b.shape().IsStatic() &&
      bias.shape() == Shape{b.dim(0)}) {
    return a
        .Apply<FullConnectionBuilder>(
            {b, bias}, {.has_bias = true, .use_axis = true, .axis = 1})
        .Cast(type);
  }
  const Term y = product();
  node.graph().Require(
      IsLess({node.graph(), Term(node.graph(), bias).AxisCount()}, y.Int(3)),
      "C has more than two axes");
  RequireBroadcastsTo(bias, y, "C");
  return (y + bias).Cast(type);
}

constexpr Converter kConverters[] = {
    {"Det", Same<DeterminantBuilder>},
    {"Gemm", One<Gemm>},
    {"MatMul", One<MatMul>},
};

}  // namespace

Converters MatMulConverters() { return kConverters; }

}  // namespace nnrt::onnx
