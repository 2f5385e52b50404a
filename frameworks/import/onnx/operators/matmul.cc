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
  const int rank = node.opset() < 29 ? 2 : node.Rank(0);
  const MatMulAttrs attrs = {.transpose_a = node.Flag("transA") && rank > 1,
                             .transpose_b = node.Flag("transB"),
                             .numpy_vectors = rank < 2};
  const float alpha = node.Float("alpha", 1);
  const float beta = node.Float("beta", 1);
  const bool biased = node.Optional(2) != kNoTensor && beta != 0;
  // FLOAT16 may hold the result, but not a factor or the product before it.
  const bool scales = alpha != 1 || (biased && beta != 1);
  const auto operand = [&](int input) {
    const Term x = input < 2 ? node.Operand(input, input == 0 ? rank : 2)
                             : node.Operand(input);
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
  if (rank == 2 && !attrs.transpose_a && attrs.transpose_b && alpha == 1 &&
      IsFloat(bias.type()) && b.shape().IsStatic() &&
      bias.shape() == Shape{b.dim(0)}) {
    return a
        .Apply<FullConnectionBuilder>(
            {b, bias}, {.has_bias = true, .use_axis = true, .axis = 1})
        .Cast(type);
  }
  const Term y = product();
  node.graph().Require(
      IsLess({node.graph(), Term(node.graph(), bias).AxisCount()},
             y.Int(rank + 1)),
      "C has more axes than the result");
  RequireBroadcastsTo(bias, y, "C");
  return (y + bias).Cast(type);
}

// Every group's product is taken, as one large one runs faster than many small
// ones, and no weights are copied.
TensorId GroupedMatMul(NodeReader& node) {
  const Term x = node.Operand(0, 2);
  Term all = x.Apply<MatMulBuilder>({node.Operand(1, 3)},
                                    {.transpose_b = node.Flag("transB")});
  if (node.Has(3)) all = all + node.Operand(3, 2).Unsqueeze(1);
  const Term groups = node.Operand(2, 2).Cast(DataType::kInt64);
  RequireEqual(groups.Extent(0), x.Extent(0),
               "expected group indices for each row");
  return all.Merge(0, 2).Take(0, groups * x.Extent(0) + groups.Positions(0));
}

TensorId FusedMatMul(NodeReader& node) {
  const auto operand = [&](int input, const char* batch_flag) {
    const Term x = node.Operand(input).Widened();
    if (!node.Flag(batch_flag) || node.Rank(input) < 3) return x;
    Dims order = AxisRange(1, x.rank());
    order.insert(order.end() - 1, 0);
    return x.Transpose(order);
  };
  const Term a = operand(0, "transBatchA");
  const Term b = operand(1, "transBatchB");
  const Term y = a.Apply<MatMulBuilder>(
      {b}, {.transpose_a = node.Flag("transA") && node.Rank(0) > 1,
            .transpose_b = node.Flag("transB") && node.Rank(1) > 1,
            .numpy_vectors = a.rank() < 2 || b.rank() < 2});
  return Scaled(node, y, node.Float("alpha", 1)).Cast(node.Operand(0).type());
}

constexpr Converter kConverters[] = {
    {"Det", Same<DeterminantBuilder>},
    {"Gemm", One<Gemm>},
    {"GroupedMatMul", One<GroupedMatMul>},
    {"MatMul", One<MatMul>},
    {"com.microsoft.FusedMatMul", One<FusedMatMul>},
    {"com.microsoft.TransposeMatMul", One<FusedMatMul>},
};

}  // namespace

Converters MatMulConverters() { return kConverters; }

}  // namespace nnrt::onnx
