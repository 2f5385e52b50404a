// Functions of one element that have attributes, or take several nodes.
#include <algorithm>
#include <cfloat>
#include <cmath>
#include <limits>

#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/affine.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/functions.h"

namespace nnrt::onnx {

namespace {

TensorId Scaled(GraphWriter& graph, TensorId x, double factor) {
  return graph.Add<MulBuilder>({x, Term(graph, x).Like(factor)});
}

TensorId Shifted(GraphWriter& graph, TensorId x, double amount) {
  return graph.Add<AddBuilder>({x, Term(graph, x).Like(amount)});
}

// `then` where x compares so with the bound, and else `otherwise`.
template <typename Comparison>
TensorId Piecewise(GraphWriter& graph, TensorId x, double bound, TensorId then,
                   TensorId otherwise) {
  return graph.Add<WhereBuilder>(
      {graph.Add<Comparison>({x, Term(graph, x).Like(bound)}), then,
       otherwise});
}

TensorId Clip(NodeReader& node) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  GraphWriter& graph = node.graph();
  TensorId x = node.In(0);
  const auto bound = [&](const char* attribute, int input,
                         float fallback) -> std::optional<double> {
    if (node.opset() < 11) {
      return node.Float(attribute, std::copysign(FLT_MAX, fallback));
    }
    return node.Has(input) ? graph.KnownScalar(node.In(input)) : fallback;
  };
  const std::optional<double> low = bound("min", 1, -kInfinity);
  const std::optional<double> high = bound("max", 2, kInfinity);
  if (low == 0 && high == 6) return graph.Add<Relu6Builder>({x});
  if (low && high &&
      (node.opset() < 11 || graph.type(x) == DataType::kFloat32)) {
    return graph.Add<ClipBuilder>(
        {x},
        {static_cast<float>(std::min(*low, *high)), static_cast<float>(*high)});
  }
  if (node.Has(1)) x = graph.Add<MaximumBuilder>({x, node.In(1)});
  return node.Has(2) ? graph.Add<MinimumBuilder>({x, node.In(2)}) : x;
}

TensorId LeakyRelu(NodeReader& node) {
  return node.graph().Add<LeakyReluBuilder>({node.In(0)},
                                            {node.Float("alpha", 0.01F)});
}

TensorId HardSigmoid(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.In(0);
  const float alpha = node.Float("alpha", 0.2F);
  const float beta = node.Float("beta", 0.5F);
  // Exporters round 1/6 in more than one way.
  if (std::abs(alpha - 1.0F / 6) < 1e-7F && beta == 0.5F) {
    return graph.Add<HardSigmoidBuilder>({x});
  }
  return graph.Add<ClipBuilder>({Shifted(graph, Scaled(graph, x, alpha), beta)},
                                {0, 1});
}

TensorId Gelu(NodeReader& node) {
  return node.graph().Add<GeluBuilder>(
      {node.In(0)}, {node.Choice<bool>("approximate", {"none", "tanh"})});
}

TensorId PRelu(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.In(0);
  TensorId slope = node.In(1);
  // Before opset 7, a list of slopes follows the channels.
  if (node.opset() < 7 && graph.shape(slope).rank() == 1) {
    slope = Term(graph, slope).Along(0, node.Rank(0) - 1);
  }
  if (IsFloat(graph.type(x))) return graph.Add<PReluBuilder>({x, slope});
  return Piecewise<LessBuilder>(graph, x, 0, graph.Add<MulBuilder>({x, slope}),
                                x);
}

template <RealFunction kFunction>
TensorId Exponential(NodeReader& node) {
  return node.graph().Add<RealFunctionBuilder>(
      {node.In(0)}, {kFunction, node.Float("alpha", 1)});
}

TensorId Selu(NodeReader& node) {
  const TensorId elu = node.graph().Add<RealFunctionBuilder>(
      {node.In(0)}, {RealFunction::kElu, node.Float("alpha", 1.67326319F)});
  return Scaled(node.graph(), elu, node.Float("gamma", 1.05070102F));
}

TensorId Mish(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId softplus =
      graph.Add<RealFunctionBuilder>({node.In(0)}, {RealFunction::kSoftplus});
  return graph.Add<MulBuilder>(
      {node.In(0), graph.Add<TanhBuilder>({softplus})});
}

TensorId Swish(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.In(0);
  const float alpha = node.Float("alpha", 1);
  if (alpha == 1) return graph.Add<SwishBuilder>({x});
  return graph.Add<MulBuilder>(
      {x, graph.Add<SigmoidBuilder>({Scaled(graph, x, alpha)})});
}

TensorId Softsign(NodeReader& node) {
  GraphWriter& graph = node.graph();
  return graph.Add<DivBuilder>(
      {node.In(0), Shifted(graph, graph.Add<AbsBuilder>({node.In(0)}), 1)});
}

TensorId ThresholdedRelu(NodeReader& node) {
  const TensorId x = node.In(0);
  return Piecewise<GreaterBuilder>(node.graph(), x, node.Float("alpha", 1), x,
                                   Term(node.graph(), x).Like(0));
}

TensorId Shrink(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const DataType type = graph.type(node.In(0));
  const TensorId x =
      graph.Cast(node.In(0), IsFloat(type) ? type : DataType::kFloat64);
  const float bias = node.Float("bias", 0);
  const float bound = node.Float("lambd", 0.5F);
  const TensorId upper = Piecewise<GreaterBuilder>(
      graph, x, bound, Shifted(graph, x, -bias), Term(graph, x).Like(0));
  return graph.Cast(
      Piecewise<LessBuilder>(graph, x, -bound, Shifted(graph, x, bias), upper),
      type);
}

TensorId Sign(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.In(0);
  return Piecewise<GreaterBuilder>(
      graph, x, 0, Term(graph, x).Like(1),
      Piecewise<LessBuilder>(graph, x, 0, Term(graph, x).Like(-1), x));
}

template <TensorId (*kGate)(NodeReader&)>
TensorId Gated(NodeReader& node) {
  const Term gate(node.graph(), kGate(node));
  const Term value = node.Operand(1);
  RequireBroadcastsTo(value, gate, "input 1");
  RequireBroadcastsTo(gate, value, "input 0");
  return gate * value;
}

constexpr Converter kConverters[] = {
    {"Celu", One<Exponential<RealFunction::kCelu>>},
    {"Clip", One<Clip>},
    {"Elu", One<Exponential<RealFunction::kElu>>},
    {"GeGLU", One<Gated<Gelu>>},
    {"Gelu", One<Gelu>},
    {"HardSigmoid", One<HardSigmoid>},
    {"LeakyRelu", One<LeakyRelu>},
    {"Mish", One<Mish>},
    {"PRelu", One<PRelu>},
    {"Selu", One<Selu>},
    {"Shrink", One<Shrink>},
    {"Sign", One<Sign>},
    {"Softsign", One<Softsign>},
    {"SwiGLU", One<Gated<Swish>>},
    {"Swish", One<Swish>},
    {"ThresholdedRelu", One<ThresholdedRelu>},
};

}  // namespace

Converters ActivationConverters() { return kConverters; }

}  // namespace nnrt::onnx
