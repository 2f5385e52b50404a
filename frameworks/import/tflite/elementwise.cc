#include <algorithm>
#include <cmath>
#include <numbers>

#include "frameworks/import/tflite/converters.h"
#include "ops/elementwise/affine.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/functions.h"
#include "ops/elementwise/unary.h"

namespace nnrt::tflite {

namespace {

template <typename B, typename Options>
TensorIds Arithmetic(NodeReader& node) {
  return {Activate(node, node.In(0).With<B>(node.In(1)),
                   OptionsOf<Options>(node).activation())};
}

template <int kLow, int kHigh>
TensorIds Clip(NodeReader& node) {
  return {node.In(0).Apply<ClipBuilder>({kLow, kHigh})};
}

template <BitFunction kFunction>
TensorIds Bitwise(NodeReader& node) {
  return {node.In(0).Apply<BitwiseBuilder>({node.In(1)}, {kFunction})};
}

Term Elu(NodeReader& node) {
  return node.In(0).Apply<RealFunctionBuilder>({RealFunction::kElu});
}

Term Gelu(NodeReader& node) {
  return node.In(0).Apply<GeluBuilder>(
      {OptionsOf<schema::GeluOptions>(node).approximate()});
}

Term LeakyRelu(NodeReader& node) {
  return node.In(0).Apply<LeakyReluBuilder>(
      {OptionsOf<schema::LeakyReluOptions>(node).alpha()});
}

Term Sign(NodeReader& node) { return flat::Sign(node.In(0)); }

Term Atan2(NodeReader& node) {
  const Term y = node.In(0);
  const Term x = node.In(1);
  const Term zero = x.Like(0);
  // The reciprocal tells -0 from 0.
  const auto is_negative = [&](const Term& v) {
    return IsLess(v + v.Like(1) / v, zero);
  };
  const Term angle = Where(IsEqual(y, zero), y * x, y / x)
                         .Apply<RealFunctionBuilder>({RealFunction::kAtan});
  const Term pi = x.Like(std::numbers::pi);
  return Where(is_negative(x), Where(is_negative(y), angle - pi, angle + pi),
               angle);
}

Term Cast(NodeReader& node) {
  return node.Stored(0).Cast(node.Output().tensor.type);
}

Term BitCast(NodeReader& node) {
  return {node.graph(), node.graph().Add<BitCastBuilder>(
                            {node.Stored(0)}, {}, node.Output().tensor.type)};
}

// Defining its output does the work.
Term Quantize(NodeReader& node) { return node.In(0); }

// The output stands for the stored tensor, so that its readers can keep weights
// narrow.
TensorIds Alias(NodeReader& node) {
  node.Define(0, node.Find(0));
  return {};
}

TensorIds Dequantize(NodeReader& node) {
  const Term x = node.Stored(0);
  return x.type() == DataType::kFloat16 && node.graph().IsConstant(x)
             ? Alias(node)
             : TensorIds{node.In(0)};
}

Term FakeQuant(NodeReader& node) {
  const auto& options = OptionsOf<schema::FakeQuantOptions>(node);
  if (options.bits() < 2 || options.bits() > 16 || options.narrow_range() ||
      !(options.min() < options.max())) {
    return node.Unsupported("this range of steps");
  }
  const auto most = static_cast<float>((1 << options.bits()) - 1);
  const float scale = (options.max() - options.min()) / most;
  const float zero = std::round(std::clamp(-options.min() / scale, 0.0F, most));
  const float low = -zero * scale;
  const Term x = node.In(0).Apply<ClipBuilder>({low, (most - zero) * scale});
  return ((x - low) * (1 / scale) + 0.5).Apply<FloorBuilder>() * scale + low;
}

Term Real(NodeReader& node) { return node.Stored(0); }

Term Imaginary(NodeReader& node) {
  const TensorId part = node.Find(0).imaginary;
  return part == kNoTensor ? node.Invalid("its input must be complex")
                           : Term(node.graph(), part);
}

Term Magnitude(NodeReader& node) {
  const Term x = Real(node);
  const Term y = Imaginary(node);
  return (x * x + y * y).Apply<SqrtBuilder>();
}

constexpr Converter kConverters[] = {
    {"ABS", Same<AbsBuilder>},
    {"ADD", Arithmetic<AddBuilder, schema::AddOptions>},
    {"ADD_N", One<AddN>},
    {"ATAN2", One<Atan2>},
    {"BITCAST", One<BitCast>},
    {"BITWISE_XOR", Bitwise<BitFunction::kXor>},
    {"CAST", One<Cast>},
    {"CEIL", Same<CeilBuilder>},
    {"COMPLEX_ABS", One<Magnitude>},
    {"COS", Same<CosBuilder>},
    {"DENSIFY", Alias},
    {"DEQUANTIZE", Dequantize},
    {"DIV", Arithmetic<DivBuilder, schema::DivOptions>},
    {"ELU", One<Elu>},
    {"EQUAL", Same<EqualBuilder>},
    {"EXP", Same<ExpBuilder>},
    {"FAKE_QUANT", One<FakeQuant>},
    {"FLOOR", Same<FloorBuilder>},
    {"FLOOR_DIV", One<FloorDiv>},
    {"FLOOR_MOD", One<FloorMod>},
    {"GELU", One<Gelu>},
    {"GREATER", Same<GreaterBuilder>},
    {"GREATER_EQUAL", Same<GreaterEqualBuilder>},
    {"HARD_SWISH", Same<HSwishBuilder>},
    {"IMAG", One<Imaginary>},
    {"LEAKY_RELU", One<LeakyRelu>},
    {"LESS", Same<LessBuilder>},
    {"LESS_EQUAL", Same<LessEqualBuilder>},
    {"LOG", Same<LogBuilder>},
    {"LOGICAL_AND", Same<LogicalAndBuilder>},
    {"LOGICAL_NOT", Same<LogicalNotBuilder>},
    {"LOGICAL_OR", Same<LogicalOrBuilder>},
    {"LOGISTIC", Same<SigmoidBuilder>},
    {"MAXIMUM", Same<MaximumBuilder>},
    {"MINIMUM", Same<MinimumBuilder>},
    {"MUL", Arithmetic<MulBuilder, schema::MulOptions>},
    {"NEG", Same<NegBuilder>},
    {"NOT_EQUAL", Same<NotEqualBuilder>},
    {"POW", Same<PowBuilder>},
    {"PRELU", Same<PReluBuilder>},
    {"QUANTIZE", One<Quantize>},
    {"REAL", One<Real>},
    {"RELU", Same<ReluBuilder>},
    {"RELU6", Same<Relu6Builder>},
    {"RELU_0_TO_1", Clip<0, 1>},
    {"RELU_N1_TO_1", Clip<-1, 1>},
    {"RIGHT_SHIFT", Bitwise<BitFunction::kShiftRight>},
    {"ROUND", Same<RoundBuilder>},
    {"RSQRT", Same<RsqrtBuilder>},
    {"SELECT", Same<SelectBuilder>, kMoves},
    {"SELECT_V2", Same<WhereBuilder>, kMoves},
    {"SIGN", One<Sign>},
    {"SIN", Same<SinBuilder>},
    {"SQRT", Same<SqrtBuilder>},
    {"SQUARE", Same<SquareBuilder>},
    {"SQUARED_DIFFERENCE", Same<SquaredDifferenceBuilder>},
    {"SUB", Arithmetic<SubBuilder, schema::SubOptions>},
    {"TANH", Same<TanhBuilder>},
    {"ZEROS_LIKE", One<ZerosLike>}};

}  // namespace

Term Activate(NodeReader& node, const Term& x, schema::Activation activation) {
  switch (activation) {
    case schema::Activation::NONE:
      return x;
    case schema::Activation::RELU:
      return x.Apply<ReluBuilder>();
    case schema::Activation::RELU_N1_TO_1:
      return x.Apply<ClipBuilder>({-1, 1});
    case schema::Activation::RELU6:
      return x.Apply<Relu6Builder>();
    case schema::Activation::TANH:
      return x.Apply<TanhBuilder>();
  }
  return node.Unsupported("activation ", static_cast<int>(activation));
}

Converters ElementwiseConverters() { return kConverters; }

}  // namespace nnrt::tflite
