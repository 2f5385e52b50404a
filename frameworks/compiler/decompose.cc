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

TensorIds CacheAttention(GraphWriter& graph, const Node& node) {
  using B = CacheAttentionBuilder;
  const auto heads_first = [&](int input) {
    return Term(graph, node.inputs[input]).Transpose({0, 2, 1, 3});
  };
  const auto extended = [&](int past, int update) {
    const Term old(graph, node.inputs[past]);
    return Concat({old, heads_first(update).Cast(old.type())}, B::kTokenAxis);
  };
  const Term query = heads_first(B::kQuery);
  const Term keys = extended(B::kPastKeys, B::kKey);
  const Term values = extended(B::kPastValues, B::kValue);
  const Term own = query.Extent(2).Iota() + (keys.Extent(2) - query.Extent(2));
  const Term hidden = IsLess(own.Unsqueeze(1), keys.Extent(2).Iota());
  const auto shared = [&](const Term& x) {
    return x.Cast(query.type()).Unsqueeze(2);
  };
  const Term y(
      graph,
      Attention(graph,
                {AttentionBuilder::Make({.mask_hides = true}),
                 {query.Split(1, keys.Extent(1)), shared(keys), shared(values),
                  query.Like(AttrsOf<CacheAttentionAttrs>(node).scale),
                  kNoTensor, hidden}}));
  return {y.Merge(1, 3).Transpose({0, 2, 1, 3}), keys, values};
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

// It gives nothing where it does not apply.
using Formula = TensorIds (*)(GraphWriter& graph, const Node& node);

template <auto kFormula>
TensorIds One(GraphWriter& graph, const Node& node) {
  const TensorId y = kFormula(graph, node);
  return y != kNoTensor ? TensorIds{y} : TensorIds();
}

constexpr std::pair<OpType, Formula> kFormulas[] = {
    {kOpAttention, One<Attention>},     {kOpCacheAttention, CacheAttention},
    {kOpBlockGather, One<BlockGather>}, {kOpBlockMatMul, One<BlockMatMul>},
    {kOpRmsNorm, One<RmsNorm>},         {kOpRotary, One<Rotary>}};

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
    return refused.contains(node.op.get()) ? FormulaOf(node)(writer, node)
                                           : TensorIds();
  });
}

}  // namespace nnrt
