// Operators on single elements, and the arithmetic that exporters write for
// activations.
#include <cmath>
#include <numbers>
#include <utility>

#include "test/random_graphs/generator.h"

namespace nnrt::random_graphs {

namespace {

TensorId Either(Generator& g, const char* op, TensorId a, TensorId b,
                const Settings& settings = {}) {
  if (g.Chance(0.3)) std::swap(a, b);
  return g.Op(op, {a, b}, settings);
}

TensorId Activation(Generator& g, TensorId x) {
  switch (g.Between(0, 7)) {
    case 0:
      return g.Op("Clip", {x},
                  {{"min", g.Uniform(-2, 0.5)}, {"max", g.Uniform(0.5, 3)}});
    case 1:
      return g.Op("LeakyRelu", {x},
                  {{"slope", g.OneOf({0.0, 0.1, -0.5, 2.0})}});
    case 2:
      return g.Op("Gelu", {x}, {{"approximate", g.Chance(0.5)}});
    default:
      return g.Op(g.OneOf({"Relu", "Relu", "Relu", "Relu6", "Sigmoid", "Tanh",
                           "Swish", "HardSigmoid", "HSwish"}),
                  {x});
  }
}

TensorId Function(Generator& g, TensorId x) {
  if (g.Chance(0.15)) {
    return g.Op(
        "RealFunction", {x},
        {{"function", g.Between(0, 11)}, {"alpha", g.OneOf({1.0, 0.5})}});
  }
  if (g.Chance(0.1)) {
    return g.Op("Exp", {x},
                {{"base", g.OneOf({-1, -1, 2})},
                 {"scale", g.Uniform(-1, 1)},
                 {"shift", g.Uniform(-1, 1)}});
  }
  return g.Op(
      g.OneOf({"Abs", "Ceil", "Cos", "Erf", "Exp", "Floor", "Log", "Neg",
               "Reciprocal", "Round", "Rsqrt", "Sin", "Sqrt", "Square"}),
      {x});
}

TensorId Sum(Generator& g, TensorId x) {
  const TensorId other = g.Broadcasting(x);
  return Either(g, g.OneOf({"Add", "Add", "Add", "Mul", "Mul", "Sub", "Div"}),
                x, other, {{"activation", g.Activation()}});
}

TensorId Binary(Generator& g, TensorId x) {
  if (g.Chance(0.2)) {
    return g.Op("Pow", {x, g.Scalar(g.type(x),
                                    g.OneOf({2.0, 3.0, 0.5, 1.0, -1.0, 0.0}))});
  }
  const TensorId other = g.Broadcasting(x);
  if (g.Chance(0.1)) {
    return g.Op("Mod", {x, other}, {{"floored", g.Chance(0.5)}});
  }
  if (g.Chance(0.1)) {
    return g.Op("Eltwise", {x, other}, {{"mode", g.Between(0, 2)}});
  }
  if (IsInteger(g.type(x)) && !g.value(x).is_quantized() && g.Chance(0.3)) {
    return g.Op("Bitwise", {x, other}, {{"function", g.Between(0, 4)}});
  }
  return Either(g,
                g.OneOf({"Maximum", "Minimum", "SquaredDifference", "PRelu",
                         "BiasAdd", "Pow"}),
                x, other);
}

TensorId Choice(Generator& g, TensorId x) {
  const TensorId other = g.Broadcasting(x);
  TensorId test = Either(g,
                         g.OneOf({"Equal", "NotEqual", "Less", "LessEqual",
                                  "Greater", "GreaterEqual"}),
                         x, other);
  if (g.Chance(0.2)) test = g.Op("LogicalNot", {test});
  if (g.Chance(0.2)) {
    test = g.Op(g.OneOf({"LogicalAnd", "LogicalOr"}),
                {test, g.Broadcasting(test)});
  }
  if (g.Chance(0.2)) return test;
  return g.Op(g.OneOf({"Where", "Where", "Select"}),
              {test, g.Broadcasting(x), x});
}

TensorId Conversion(Generator& g, TensorId x) {
  return g.Cast(x, g.Chance(0.4) ? DataType::kFloat32
                                 : static_cast<DataType>(
                                       g.Between(OH_NN_BOOL, OH_NN_FLOAT64)));
}

TensorId Quantisation(Generator& g, TensorId x) {
  Tensor like = {.type = g.OneOf({DataType::kInt8, DataType::kUint8})};
  like.quantization =
      std::make_shared<Quantization>(Quantization{{0.02}, {100}});
  const TensorIds y = g.Add(
      MakeNode("QuantDTypeCast", {{"source_type", 0}, {"target_type", 0}}), {x},
      {like});
  return y.empty() ? kNoTensor : y[0];
}

TensorId WrittenOutActivation(Generator& g, TensorId x) {
  // A constant that is a little off must not be taken for the pattern's.
  const auto number = [&](double value) {
    const Shape ones(Dims(g.Chance(0.1) ? g.Between(1, 5) : 0, 1));
    return g.Constant({.type = g.type(x), .shape = ones},
                      {g.Chance(0.04) ? value * 1.1 : value});
  };
  const auto times = [&](TensorId a, TensorId b) {
    return Either(g, "Mul", a, b);
  };
  const auto plus = [&](TensorId a, double b) {
    return Either(g, "Add", a, number(b));
  };
  const auto over = [&](TensorId a, double b) {
    return g.Chance(0.5) ? g.Op("Div", {a, number(b)})
                         : times(a, number(1 / b));
  };
  const auto gelu = [&](TensorId curve) {
    const TensorId gate = plus(curve, 1);
    return g.Chance(0.5) ? over(times(x, gate), 2) : times(over(x, 2), gate);
  };
  switch (g.Between(0, 4)) {
    case 0:
      return times(x, g.Op(g.OneOf({"Sigmoid", "HardSigmoid"}), {x}));
    case 1: {
      const TensorId gate = g.Op("Relu6", {plus(x, 3)});
      return over(g.Chance(0.5) ? times(x, gate) : gate, 6);
    }
    case 2:
      return gelu(g.Op("Erf", {over(x, std::numbers::sqrt2)}));
    case 3: {
      const TensorId cube =
          g.Chance(0.5) ? g.Op("Pow", {x, number(3)}) : times(times(x, x), x);
      const TensorId sum = Either(g, "Add", x, over(cube, 1 / 0.044715));
      return gelu(g.Op("Tanh", {over(sum, std::sqrt(std::numbers::pi / 2))}));
    }
    default: {
      const auto mean = [&](TensorId a) {
        return g.Op("ReduceMean", {a, g.List({g.Chance(0.9) ? -1 : 0})},
                    {{"keep_dims", true}});
      };
      const TensorId centred = g.Op("Sub", {x, mean(x)});
      const TensorId square = g.Chance(0.5) ? g.Op("Pow", {centred, number(2)})
                                            : times(centred, centred);
      return g.Op("Div", {centred, g.Op("Sqrt", {plus(mean(square), 1e-5)})});
    }
  }
}

// As a batch norm or the end of a layer norm is written.
TensorId Affine(Generator& g, TensorId x) {
  const Tensor like = g.value(x);
  Shape channels(Dims(g.Chance(0.3) ? g.Between(0, 4) : 0, 1));
  if (like.shape.rank() > 0) channels.Append({like.shape.back()});
  const TensorId scaled = Either(g, "Mul", x, g.Random(like, channels));
  return Either(g, "Add", scaled, g.Random(like, channels));
}

// A graph of one node, whose inputs are `leading` ones and then some like `x`.
Graph Body(const char* op, const Tensor& x, std::vector<Tensor> leading,
           int operands) {
  Graph body = {.tensors = std::move(leading)};
  Node node = MakeNode(op);
  for (int i = 0; i < operands; ++i) {
    node.inputs.push_back(body.AddTensor({.type = x.type}));
  }
  for (TensorId id = 0; id < std::ssize(body.tensors); ++id) {
    body.inputs.push_back(id);
  }
  node.outputs = {body.AddTensor({.type = x.type})};
  body.outputs = {node.outputs[0]};
  body.nodes.push_back(std::move(node));
  return body;
}

TensorId ControlFlow(Generator& g, TensorId x) {
  const Tensor like = {.type = g.type(x)};
  const Tensor flag = {.type = DataType::kBool, .shape = {}};
  const TensorId condition =
      g.MaybeFed(g.Scalar(flag.type, g.Chance(0.6) ? 1 : 0), 0.8);
  TensorIds results;
  if (g.Chance(0.5)) {
    Node node = MakeNode("If");
    node.subgraphs = {Body("Tanh", like, {}, 1), Body("Neg", like, {}, 1)};
    node.captures = 1;
    results = g.Add(std::move(node), {condition, x}, {like});
  } else {
    Node node = MakeNode("Loop");
    Graph& body = node.subgraphs.emplace_back(
        Body("Add", like, {{.type = DataType::kInt64, .shape = {}}, flag}, 2));
    body.outputs.insert(body.outputs.begin(), body.inputs[1]);
    node.captures = 1;
    results = g.Add(std::move(node),
                    {g.Integers(DataType::kInt64, {}, 0, 3), condition, x,
                     g.Operand(x, g.shape(x))},
                    {flag, like});
  }
  return results.empty() ? kNoTensor : results.back();
}

constexpr Recipe kRecipes[] = {{Activation, Recipe::kAny, 0, 14},
                               {Function, Recipe::kAny, 0, 7},
                               {Sum, Recipe::kAny, 0, 20},
                               {Binary, Recipe::kAny, 0, 6},
                               {Choice, Recipe::kAny, 0, 5},
                               {Conversion, Recipe::kAny, 0, 3},
                               {Quantisation, Recipe::kReal, 0, 1},
                               {WrittenOutActivation, Recipe::kFloat, 0, 6},
                               {Affine, Recipe::kReal, 0, 5},
                               {ControlFlow, Recipe::kFloat32, 0, 1}};

}  // namespace

absl::Span<const Recipe> ElementRecipes() { return kRecipes; }

}  // namespace nnrt::random_graphs
