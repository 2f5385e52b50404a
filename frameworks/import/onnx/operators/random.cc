#include <bit>

#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/compare.h"
#include "ops/nn/norm.h"
#include "ops/reduce/series.h"
#include "ops/shape/generate.h"
#include "ops/shape/random.h"

namespace nnrt::onnx {

namespace {

Term Draw(NodeReader& node, TensorId extents, DataType type,
          RandomAttrs attrs) {
  GraphWriter& graph = node.graph();
  if (!IsFloat(type)) {
    node.Invalid("expected a type of floats, found ", Name(type));
  }
  if (node.HasAttribute("seed") && !attrs.seed) {
    attrs.seed = std::bit_cast<uint32_t>(node.Float("seed"));
  }
  attrs.stream = node.scope().library().NextRandomStream();
  const DataType drawn = type == DataType::kFloat16 ? DataType::kFloat32 : type;
  return Term(graph, graph.Add<RandomBuilder>({extents}, attrs, drawn))
      .Cast(type);
}

DataType ReadType(NodeReader& node, DataType fallback) {
  return node.HasAttribute("dtype") ? node.Type("dtype") : fallback;
}

template <bool kNormal, bool kLike>
TensorId Random(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const RandomAttrs attrs = {kNormal, node.Float(kNormal ? "mean" : "low", 0),
                             node.Float(kNormal ? "scale" : "high", 1)};
  if (!kLike) {
    if (!node.HasAttribute("shape")) {
      node.Invalid("attribute 'shape' is missing");
    }
    return Draw(node, graph.Ints(node.Ints("shape")),
                ReadType(node, DataType::kFloat32), attrs);
  }
  const Term like = node.Operand(0);
  const Term y =
      Draw(node, like.ExtentList(), ReadType(node, like.type()), attrs);
  graph.tensor(y).shape = like.shape();
  return y;
}

TensorId Bernoulli(NodeReader& node) {
  const Term chances = node.Operand(0).Widened();
  return IsLess(Draw(node, chances.ExtentList(), chances.type(), {}), chances)
      .Cast(ReadType(node, node.Operand(0).type()));
}

// A sample's class is the number of running totals that its draw reaches.
TensorId Multinomial(NodeReader& node) {
  constexpr DataType kExact = DataType::kFloat64;
  const Term logits = node.Operand(0, 2).Cast(kExact);
  const Term totals = logits.Apply<SoftmaxBuilder>({1})
                          .With<CumulateBuilder>(logits.Int(1))
                          .Unsqueeze(1);
  const Term samples = logits.Int(ReadCount(node, "sample_size", 1));
  const Term draws = Draw(
      node, Stack({logits.Extent(0), samples, logits.Int(1)}, 0), kExact, {});
  const Term short_of = IsLess(draws * totals.Slice(2, -1, Term::kEnd), totals)
                            .Cast(DataType::kInt64);
  return (logits.Extent(1) - short_of.Sum({2}))
      .Cast(ReadType(node, DataType::kInt32));
}

TensorIds Dropout(NodeReader& node) {
  GraphWriter& graph = node.graph();
  node.Ignore("ratio");
  node.Ignore("seed");
  node.Optional(1);
  const Term x = node.Operand(0);
  if (!node.Has(2) || graph.KnownScalar(node.In(2)) == 0) {
    if (node.output_count() < 2) return {x};
    const TensorId kept =
        node.opset() < 10 ? x.Like(1) : graph.Scalar(DataType::kBool, 1);
    return {x, graph.Add<FillBuilder>({kept, x.ExtentList()})};
  }
  const Term wide = x.Widened();
  const Term ratio =
      Where(node.Operand(2),
            node.Has(1) ? node.Operand(1).Cast(wide.type()) : wide.Like(0.5),
            wide.Like(0));
  RandomAttrs attrs;
  if (node.HasAttribute("seed")) attrs.seed = node.Int("seed");
  const Term kept = Draw(node, x.ExtentList(), wide.type(), attrs)
                        .With<GreaterEqualBuilder>(ratio);
  return {
      (wide * kept.Cast(wide.type()) / (wide.Like(1) - ratio)).Cast(x.type()),
      kept};
}

constexpr Converter kConverters[] = {
    {"Bernoulli", One<Bernoulli>},
    {"Multinomial", One<Multinomial>},
    {"Dropout", Dropout},
    {"RandomNormal", One<Random<true, false>>},
    {"RandomNormalLike", One<Random<true, true>>},
    {"RandomUniform", One<Random<false, false>>},
    {"RandomUniformLike", One<Random<false, true>>},
};

}  // namespace

Converters RandomConverters() { return kConverters; }

}  // namespace nnrt::onnx
