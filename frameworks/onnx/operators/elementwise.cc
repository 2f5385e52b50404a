#include <cmath>
#include <limits>

#include "frameworks/onnx/converter.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/unary.h"

namespace nnrt::onnx {

namespace {

// For Sum, Max and Min, which take any number of inputs.
template <typename B>
TensorId Chain(NodeReader& node) {
  TensorId result = node.In(0);
  for (int i = 1; i < node.input_count(); ++i)
    result = node.graph().Add<B>({result, node.In(i)});
  return result;
}

TensorId Cast(NodeReader& node) {
  // Both concern only the 8-bit floats.
  node.Ignore("saturate");
  node.Ignore("round_mode");
  return node.graph().Cast(node.In(0), node.Type("to"));
}

TensorId Mod(NodeReader& node) {
  return node.graph().Add<ModBuilder>({node.In(0), node.In(1)},
                                      {.floored = !node.Flag("fmod")});
}

TensorId Pow(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const DataType base = graph.type(node.In(0));
  const DataType type = !IsFloat(base) && IsFloat(graph.type(node.In(1)))
                            ? DataType::kFloat64
                            : base;
  return graph.Cast(graph.Add<PowBuilder>({graph.Cast(node.In(0), type),
                                           graph.Cast(node.In(1), type)}),
                    base);
}

TensorId Clip(NodeReader& node) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  GraphWriter& graph = node.graph();
  TensorId x = node.In(0);
  const auto bound = [&](const char* attribute, int input,
                         float fallback) -> std::optional<double> {
    if (node.opset() < 11) return node.Float(attribute, fallback);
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
  if (std::abs(alpha - 1.0F / 6) < 1e-7F && beta == 0.5F)
    return graph.Add<HardSigmoidBuilder>({x});
  const TensorId scaled =
      graph.Add<MulBuilder>({x, graph.Scalar(graph.type(x), alpha)});
  return graph.Add<ClipBuilder>(
      {graph.Add<AddBuilder>({scaled, graph.Scalar(graph.type(x), beta)})},
      {0, 1});
}

TensorId Gelu(NodeReader& node) {
  const std::string form = node.String("approximate", "none");
  if (form != "none" && form != "tanh")
    return node.Invalid("'approximate' cannot be ", Quoted(form));
  return node.graph().Add<GeluBuilder>({node.In(0)}, {form == "tanh"});
}

constexpr Converter kConverters[] = {
    {"Abs", Same<AbsBuilder>},
    {"Add", Same<AddBuilder>},
    {"And", Same<LogicalAndBuilder>},
    {"Cast", One<Cast>},
    {"Ceil", Same<CeilBuilder>},
    {"Clip", One<Clip>},
    {"Cos", Same<CosBuilder>},
    {"Div", Same<DivBuilder>},
    {"Equal", Same<EqualBuilder>},
    {"Erf", Same<ErfBuilder>},
    {"Exp", Same<ExpBuilder>},
    {"Floor", Same<FloorBuilder>},
    {"Gelu", One<Gelu>},
    {"Greater", Same<GreaterBuilder>},
    {"GreaterOrEqual", Same<GreaterEqualBuilder>},
    {"HardSigmoid", One<HardSigmoid>},
    {"HardSwish", Same<HSwishBuilder>},
    {"LeakyRelu", One<LeakyRelu>},
    {"Less", Same<LessBuilder>},
    {"LessOrEqual", Same<LessEqualBuilder>},
    {"Log", Same<LogBuilder>},
    {"Max", One<Chain<MaximumBuilder>>},
    {"Min", One<Chain<MinimumBuilder>>},
    {"Mod", One<Mod>},
    {"Mul", Same<MulBuilder>},
    {"Neg", Same<NegBuilder>},
    {"Not", Same<LogicalNotBuilder>},
    {"Or", Same<LogicalOrBuilder>},
    {"Pow", One<Pow>},
    {"Reciprocal", Same<ReciprocalBuilder>},
    {"Relu", Same<ReluBuilder>},
    {"Round", Same<RoundBuilder>},
    {"Sigmoid", Same<SigmoidBuilder>},
    {"Sin", Same<SinBuilder>},
    {"Sqrt", Same<SqrtBuilder>},
    {"Sub", Same<SubBuilder>},
    {"Sum", One<Chain<AddBuilder>>},
    {"Tanh", Same<TanhBuilder>},
    {"Where", Same<WhereBuilder>},
    {"Xor", Same<NotEqualBuilder>},
};

}  // namespace

Converters ElementwiseConverters() { return kConverters; }

}  // namespace nnrt::onnx
