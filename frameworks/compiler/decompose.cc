#include "frameworks/compiler/decompose.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "frameworks/compiler/rewriter.h"
#include "frameworks/writer/term.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/matmul.h"
#include "ops/nn/narrow.h"
#include "ops/nn/norm.h"
#include "ops/nn/transformer.h"

namespace nnrt {

namespace {

bool Has(const Node& node, int input) {
  return input < std::ssize(node.inputs) && node.inputs[input] != kNoTensor;
}

TensorId Attention(GraphWriter& graph, const Node& node) {
  using enum AttentionBuilder::Input;
  const auto& attrs = AttrsOf<AttentionAttrs>(node);
  const auto in = [&](int input) { return Term(graph, node.inputs[input]); };
  // The scale comes first, and keeps the product within FLOAT16's range.
  Term scores = (in(kQuery)*in(kScale).Reshape({}))
                    .Apply<MatMulBuilder>(
                        {in(kKey)}, {.transpose_b = !attrs.transposed_keys});
  if (Has(node, kBias) && !attrs.bias_last) scores = scores + in(kBias);
  if (Has(node, kMask)) {
    const Term mask(graph, graph.WithRank(in(kMask), 2));
    const Term fill = scores.Like(attrs.fill);
    scores = attrs.mask_hides ? Where(mask, fill, scores)
                              : Where(mask, scores, fill);
  }
  if (Has(node, kBias) && attrs.bias_last) scores = scores + in(kBias);
  Term weights = scores.Apply<SoftmaxBuilder>();
  if (attrs.nan_fill) {
    weights = Where(weights.With<NotEqualBuilder>(weights),
                    weights.Like(*attrs.nan_fill), weights);
  }
  return weights.With<MatMulBuilder>(in(kValue));
}

TensorId RmsNorm(GraphWriter& graph, const Node& node) {
  const Term x(graph, node.inputs[0]);
  const double epsilon = AttrsOf<RmsNormAttrs>(node).epsilon;
  const Term y =
      x * ((x * x).Mean({x.rank() - 1}) + epsilon).Apply<RsqrtBuilder>();
  return Has(node, 1) ? y * Term(graph, node.inputs[1]) : y;
}

TensorId Rotary(GraphWriter& graph, const Node& node) {
  const Term x(graph, node.inputs[0]);
  const int last = x.rank() - 1;
  const Term width = x.Extent(last);
  const Term half = width / 2.0;
  const bool interleaved = AttrsOf<RotaryAttrs>(node).interleaved;
  const Term step = x.Int(interleaved ? 2 : 1);
  const Terms parts = {
      x.Slice(last, interleaved ? x.Int(1) : half, width, step)
          .Apply<NegBuilder>(),
      x.Slice(last, x.Int(0), interleaved ? width : half, step)};
  const Term turned = interleaved ? Stack(parts, last + 1).Merge(last, last + 2)
                                  : Concat(parts, last);
  return x * Term(graph, node.inputs[1]) + turned * Term(graph, node.inputs[2]);
}

// The FLOAT32 matrix [N, K]; kNoTensor unless its operands are constants.
TensorId Decoded(GraphWriter& graph, const Node& node) {
  std::vector<TensorView> inputs(node.inputs.size());
  for (int i = 1; i < std::ssize(inputs); ++i) {
    if (!Has(node, i)) continue;
    if (!graph.IsConstant(node.inputs[i])) return kNoTensor;
    inputs[i] = graph.tensor(node.inputs[i]).View();
  }
  const Graph unused;
  const NarrowMatrix matrix({unused, node, inputs, {}});
  OutputBuffer reals;
  const TensorView like = {DataType::kFloat32, {matrix.rows(), matrix.depth()}};
  if (const absl::Status status = reals.Claim(like); !status.ok()) {
    return graph.Fail(status);
  }
  for (int64_t row = 0; like.size() > 0 && row < matrix.rows(); ++row) {
    matrix.DecodeRow(row, reals.view().As<float>() + row * matrix.depth());
  }
  return graph.AddTensor(
      {.type = like.type, .shape = like.shape, .data = reals.Release()});
}

TensorId BlockMatMul(GraphWriter& graph, const Node& node) {
  const TensorId weights = Decoded(graph, node);
  if (weights == kNoTensor) return kNoTensor;
  const Term x(graph, node.inputs[0]);
  const Term y = Term(graph, graph.WithRank(x, 2))
                     .Apply<MatMulBuilder>({weights}, {.transpose_b = true});
  return x.rank() == 1 ? y.Squeeze(0) : y;
}

TensorId BlockGather(GraphWriter& graph, const Node& node) {
  const TensorId weights = Decoded(graph, node);
  if (weights == kNoTensor) return kNoTensor;
  return Term(graph, weights).Take(0, {graph, node.inputs[0]});
}

using Formula = TensorId (*)(GraphWriter& graph, const Node& node);

constexpr std::pair<OpType, Formula> kFormulas[] = {
    {kOpAttention, Attention},
    {kOpBlockGather, BlockGather},
    {kOpBlockMatMul, BlockMatMul},
    {kOpRmsNorm, RmsNorm},
    {kOpRotary, Rotary}};

Formula FormulaOf(const Node& node) {
  for (const auto& [type, formula] : kFormulas) {
    if (type == node.type()) return formula;
  }
  return nullptr;
}

using Operations = std::unordered_set<const Operation*>;

void AddComposites(const Node& node, Operations& found) {
  if (FormulaOf(node) != nullptr) found.insert(node.op.get());
  for (const Graph& subgraph : node.subgraphs) {
    for (const Node& inner : subgraph.nodes) AddComposites(inner, found);
  }
}

}  // namespace

bool HasComposite(const Graph& graph) {
  Operations found;
  for (const Node& node : graph.nodes) AddComposites(node, found);
  return !found.empty();
}

absl::Status Decompose(Graph& graph, const std::vector<absl::Status>& support) {
  Operations refused;
  for (size_t i = 0; i < support.size(); ++i) {
    if (!support[i].ok()) AddComposites(graph.nodes[i], refused);
  }
  return Rewriter::Sweep(graph, [&](Rewriter& writer, const Node& node) {
    const TensorId result = refused.contains(node.op.get())
                                ? FormulaOf(node)(writer, node)
                                : kNoTensor;
    return result != kNoTensor ? TensorIds{result} : TensorIds();
  });
}

}  // namespace nnrt
