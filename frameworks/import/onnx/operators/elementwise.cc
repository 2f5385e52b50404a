#include <cmath>
#include <limits>

#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/functions.h"
#include "ops/elementwise/unary.h"
#include "ops/shape/generate.h"
#include "ops/shape/reshape.h"
#include "ops/shape/slice.h"

namespace nnrt::onnx {

namespace {

// Joins any number of inputs.
template <typename B>
TensorId Chain(NodeReader& node) {
  TensorId result = node.In(0);
  for (int i = 1; i < node.input_count(); ++i) {
    result = node.graph().Add<B>({result, node.In(i)});
  }
  return result;
}

// A partial sum may overflow FLOAT16 where the result does not.
Term WideSum(NodeReader& node) {
  Term sum = node.Operand(0).Widened();
  for (int i = 1; i < node.input_count(); ++i) {
    sum = sum + node.Operand(i).Widened();
  }
  return sum;
}

TensorId Sum(NodeReader& node) {
  if (node.input_count() <= 2) return Chain<AddBuilder>(node);
  return WideSum(node).Cast(node.Operand(0).type());
}

TensorId Mean(NodeReader& node) {
  const double count = node.input_count();
  return (WideSum(node) / count).Cast(node.Operand(0).type());
}

// Input 1. Before opset 7 it may be aligned with an axis of input 0.
TensorId Aligned(NodeReader& node) {
  TensorId b = node.In(1);
  if (node.opset() >= 7 || !node.HasAttribute("axis")) return b;
  const int rank = node.Rank(0);
  for (int end = node.Axis("axis", 0, rank) + node.Rank(1); end < rank; ++end) {
    b = node.graph().Add<UnsqueezeBuilder>({b}, {-1});
  }
  return b;
}

template <typename B>
TensorId Pair(NodeReader& node) {
  return node.graph().Add<B>({node.In(0), Aligned(node)});
}

TensorId CastTo(NodeReader& node, DataType type) {
  // Both concern only the 8-bit floats.
  node.Ignore("saturate");
  node.Ignore("round_mode");
  return node.graph().Cast(node.In(0), type);
}

TensorId Cast(NodeReader& node) {
  const Term y(node.graph(), CastTo(node, node.Type("to")));
  if (node.Int("to") != Packed::kBfloat16) return y;
  return y.Apply<RealFunctionBuilder>({RealFunction::kRoundToBfloat16});
}

TensorId CastLike(NodeReader& node) {
  return CastTo(node, node.graph().type(node.In(1)));
}

TensorId BitCast(NodeReader& node) {
  if (node.Int("to") == Packed::kBfloat16) return node.Unsupported("bfloat16");
  const DataType type = node.Type("to");
  // A BOOL holds nothing but 0 and 1.
  const DataType bits = type == DataType::kBool ? DataType::kUint8 : type;
  return node.graph().Cast(
      node.graph().Add<BitCastBuilder>({node.In(0)}, {}, bits), type);
}

TensorId Mod(NodeReader& node) {
  return node.graph().Add<ModBuilder>({node.In(0), node.In(1)},
                                      {.floored = !node.Flag("fmod")});
}

// A type that holds both operands. Rounded to the base's, an odd exponent may
// become an even one.
DataType PowerType(GraphWriter& graph, DataType base, TensorId exponent) {
  if (const std::optional<double> known = graph.KnownScalar(exponent);
      known && IsFloat(base) &&
      known == graph.KnownScalar(graph.Cast(exponent, base))) {
    return base;
  }
  const DataType other = graph.type(exponent);
  if (IsFloat(base) != IsFloat(other)) return DataType::kFloat64;
  return SizeOf(other) > SizeOf(base) ? other : base;
}

TensorId Pow(NodeReader& node) {
  const Term base = node.Operand(0);
  const Term exponent(node.graph(), Aligned(node));
  const DataType type = PowerType(node.graph(), base.type(), exponent);
  return base.Cast(type)
      .With<PowBuilder>(exponent.Cast(type))
      .Cast(base.type());
}

template <RealFunction kFunction>
TensorId Function(NodeReader& node) {
  return node.graph().Add<RealFunctionBuilder>({node.In(0)}, {kFunction});
}

template <BitFunction kFunction>
TensorId Bitwise(NodeReader& node) {
  return node.graph().Add<BitwiseBuilder>(node.AllInputs(), {kFunction});
}

TensorId BitwiseNot(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId ones = graph.Cast(graph.Int64(-1), graph.type(node.In(0)));
  return graph.Add<BitwiseBuilder>({node.In(0), ones}, {BitFunction::kXor});
}

TensorId BitShift(NodeReader& node) {
  if (!node.HasAttribute("direction")) {
    return node.Invalid("attribute 'direction' is missing");
  }
  return node.Choice<bool>("direction", {"LEFT", "RIGHT"})
             ? Bitwise<BitFunction::kShiftRight>(node)
             : Bitwise<BitFunction::kShiftLeft>(node);
}

TensorId IsNaN(NodeReader& node) {
  return node.graph().Add<NotEqualBuilder>({node.In(0), node.In(0)});
}

TensorId IsInf(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const bool positive = node.Flag("detect_positive", true);
  const bool negative = node.Flag("detect_negative", true);
  const TensorId x =
      positive && negative ? graph.Add<AbsBuilder>({node.In(0)}) : node.In(0);
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const double sign = positive ? 1 : -1;
  // Nothing equals NaN.
  return graph.Add<EqualBuilder>(
      {x, Term(graph, x).Like(positive || negative ? sign * kInfinity
                                                   : std::nan(""))});
}

// The standard operator lets a list that does not broadcast follow the first
// axis, so it is never given one beside values of more axes.
TensorId Choose(NodeReader& node) {
  GraphWriter& graph = node.graph();
  TensorId condition = node.In(0);
  for (const int input : {1, 2}) {
    const Shape flags = graph.shape(condition);
    const Shape values = graph.shape(node.In(input));
    if ((flags.has_rank() && flags.rank() != 1) ||
        (values.has_rank() && values.rank() < 2)) {
      continue;
    }
    condition =
        flags.has_rank() && values.has_rank()
            ? graph.WithRank(condition, 2)
            : graph.Add<ExpandBuilder>(
                  {condition, Term(graph, node.In(input)).ExtentList()});
  }
  return graph.Add<WhereBuilder>({condition, node.In(1), node.In(2)});
}

constexpr Converter kConverters[] = {
    {"Abs", Same<AbsBuilder>},
    {"Acos", One<Function<RealFunction::kAcos>>},
    {"Acosh", One<Function<RealFunction::kAcosh>>},
    {"Add", One<Pair<AddBuilder>>},
    {"And", One<Pair<LogicalAndBuilder>>},
    {"Asin", One<Function<RealFunction::kAsin>>},
    {"Asinh", One<Function<RealFunction::kAsinh>>},
    {"Atan", One<Function<RealFunction::kAtan>>},
    {"Atanh", One<Function<RealFunction::kAtanh>>},
    {"BitCast", One<BitCast>},
    {"BitShift", One<BitShift>},
    {"BitwiseAnd", One<Bitwise<BitFunction::kAnd>>},
    {"BitwiseNot", One<BitwiseNot>},
    {"BitwiseOr", One<Bitwise<BitFunction::kOr>>},
    {"BitwiseXor", One<Bitwise<BitFunction::kXor>>},
    {"Cast", One<Cast>},
    {"CastLike", One<CastLike>},
    {"Ceil", Same<CeilBuilder>},
    {"Cos", Same<CosBuilder>},
    {"Cosh", One<Function<RealFunction::kCosh>>},
    {"Div", One<Pair<DivBuilder>>},
    {"Equal", One<Pair<EqualBuilder>>},
    {"Erf", Same<ErfBuilder>},
    {"Exp", Same<ExpBuilder>},
    {"Expm1", One<Function<RealFunction::kExpm1>>},
    {"Floor", Same<FloorBuilder>},
    {"Greater", One<Pair<GreaterBuilder>>},
    {"GreaterOrEqual", Same<GreaterEqualBuilder>},
    {"HardSwish", Same<HSwishBuilder>},
    {"IsInf", One<IsInf>},
    {"IsNaN", One<IsNaN>},
    {"Less", One<Pair<LessBuilder>>},
    {"LessOrEqual", Same<LessEqualBuilder>},
    {"Log", Same<LogBuilder>},
    {"Log1p", One<Function<RealFunction::kLog1p>>},
    {"Max", One<Chain<MaximumBuilder>>},
    {"Mean", One<Mean>},
    {"Min", One<Chain<MinimumBuilder>>},
    {"Mod", One<Mod>},
    {"Mul", One<Pair<MulBuilder>>},
    {"Neg", Same<NegBuilder>},
    {"Not", Same<LogicalNotBuilder>},
    {"Or", One<Pair<LogicalOrBuilder>>},
    {"Pow", One<Pow>},
    {"Reciprocal", Same<ReciprocalBuilder>},
    {"Relu", Same<ReluBuilder>},
    {"Round", Same<RoundBuilder>},
    {"Sigmoid", Same<SigmoidBuilder>},
    {"Sin", Same<SinBuilder>},
    {"Sinh", One<Function<RealFunction::kSinh>>},
    {"Softplus", One<Function<RealFunction::kSoftplus>>},
    {"Sqrt", Same<SqrtBuilder>},
    {"Sub", One<Pair<SubBuilder>>},
    {"Sum", One<Sum>},
    {"Tan", One<Function<RealFunction::kTan>>},
    {"Tanh", Same<TanhBuilder>},
    {"Where", One<Choose>},
    {"Xor", One<Pair<NotEqualBuilder>>},
};

}  // namespace

Converters ElementwiseConverters() { return kConverters; }

}  // namespace nnrt::onnx
