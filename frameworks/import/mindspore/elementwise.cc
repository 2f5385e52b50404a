// Elementwise operators and reductions.
#include <algorithm>
#include <limits>

#include "frameworks/import/mindspore/converters.h"
#include "frameworks/import/mindspore/tensors.h"
#include "ops/elementwise/affine.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/functions.h"
#include "ops/elementwise/unary.h"
#include "ops/reduce/largest.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/series.h"
#include "ops/shape/generate.h"
#include "ops/shape/split.h"

namespace nnrt::mindspore {

namespace {

using enum schema::ActivationType;

Term Elu(const Term& x, float alpha) {
  return x.Apply<RealFunctionBuilder>({RealFunction::kElu, alpha});
}

// The converter narrows some integers to 32 bits, and not others.
template <typename B>
Term Binary(NodeReader& node) {
  const Term a = node.In(0);
  const Term b = node.In(1);
  const DataType type = std::max(a.type(), b.type());
  return a.Cast(type).With<B>(b.Cast(type));
}

template <typename B>
Term Arithmetic(NodeReader& node) {
  return Activate(node, Binary<B>(node),
                  OptionsOf<schema::Arithmetic>(node).activation_type());
}

Term Activation(NodeReader& node) {
  const auto& options = OptionsOf<schema::Activation>(node);
  const Term x = node.In(0);
  switch (options.activation_type()) {
    case ELU:
      return Elu(x, options.alpha());
    case LEAKY_RELU:
      return x.Apply<LeakyReluBuilder>({options.alpha()});
    case HARD_TANH:
      return x.Apply<ClipBuilder>({options.min_val(), options.max_val()});
    case GELU:
      return x.Apply<GeluBuilder>({options.approximate()});
    default:
      return Activate(node, x, options.activation_type());
  }
}

Term EluLayer(NodeReader& node) {
  return Elu(node.In(0), OptionsOf<schema::Elu>(node).alpha());
}

Term LeakyRelu(NodeReader& node) {
  return node.In(0).Apply<LeakyReluBuilder>(
      {OptionsOf<schema::LeakyRelu>(node).negative_slope()});
}

Term Clip(NodeReader& node) {
  const auto& options = OptionsOf<schema::Clip>(node);
  Term x = node.In(0);
  if (!node.Has(1)) return x.Apply<ClipBuilder>({options.min(), options.max()});
  x = x.With<MaximumBuilder>(node.In(1));
  return node.Has(2) ? x.With<MinimumBuilder>(node.In(2)) : x;
}

Term Eltwise(NodeReader& node) {
  const auto mode =
      static_cast<EltwiseMode>(OptionsOf<schema::Eltwise>(node).mode());
  if (mode < EltwiseMode::kProduct || mode >= EltwiseMode::kUnknown) {
    return node.Unsupported("mode ", static_cast<int>(mode));
  }
  Term y = node.In(0);
  for (int i = 1; i < node.input_count(); ++i) {
    y = y.Apply<EltwiseBuilder>({node.In(i)}, {mode});
  }
  return y;
}

Term Exp(NodeReader& node) {
  const auto& options = OptionsOf<schema::ExpFusion>(node);
  return node.In(0).Apply<ExpBuilder>(
      {options.base(), options.scale(), options.shift()});
}

Term Pow(NodeReader& node) {
  const auto& options = OptionsOf<schema::PowFusion>(node);
  const Term x = node.In(0);
  return x.Apply<PowBuilder>({node.In(1).Cast(x.type())},
                             {options.scale(), options.shift()});
}

Term Log1p(NodeReader& node) {
  return node.In(0).Apply<RealFunctionBuilder>({RealFunction::kLog1p});
}

Term IsFinite(NodeReader& node) {
  const Term x = node.In(0).Apply<AbsBuilder>();
  return IsLess(x, x.Like(std::numeric_limits<double>::infinity()));
}

Term PRelu(NodeReader& node) {
  return node.In(0).With<PReluBuilder>(
      {node.graph(), node.graph().Reshape(node.In(1), {-1})});
}

// The factors' axes start at `axis`.
Term Scale(NodeReader& node) {
  const auto& options = OptionsOf<schema::ScaleFusion>(node);
  const Term x = node.Ranked(0);
  const auto spread = [&](int input) {
    Term factors = node.Ranked(input);
    if (factors.rank() == 0) return factors;
    const int axis = node.Axis(options.axis(), x.rank());
    for (int rank = factors.rank(); axis + rank < x.rank(); ++rank) {
      factors = factors.Unsqueeze(rank);
    }
    return factors;
  };
  const Term y = x * spread(1);
  return Activate(node, node.Has(2) ? y + spread(2) : y,
                  options.activation_type());
}

Term Glu(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorIds halves =
      graph.Add(SplitBuilder::Make({OptionsOf<schema::GLU>(node).axis()}),
                {node.In(0)}, {DataType::kUnknown, DataType::kUnknown});
  return Term(graph, halves[0]) *
         Term(graph, halves[1]).Apply<SigmoidBuilder>();
}

Term Cast(NodeReader& node) {
  const DataType type =
      node.Has(1) ? TypeOf(node.Int(1)) : node.Output().tensor.type;
  return type == DataType::kUnknown ? node.Unsupported("its type")
                                    : node.In(0).Cast(type);
}

// Reading its input and defining its output do any work.
Term Identity(NodeReader& node) { return node.In(0); }

Term OnesLike(NodeReader& node) {
  const Term x = node.In(0);
  return x.Like(1).With<FillBuilder>(x.ExtentList());
}

Term Where(NodeReader& node) {
  if (!node.Has(1)) return TrueIndices(node).Cast(DataType::kInt32);
  return Where(node.In(0).Cast(DataType::kBool), node.In(1), node.In(2));
}

// An empty list of axes means all.
TensorId ReducedAxes(NodeReader& node) {
  GraphWriter& graph = node.graph();
  return node.Has(1) && node.In(1).shape().NumElements() != 0
             ? graph.Reshape(node.In(1), {-1})
             : graph.Ints(AxisRange(0, node.Ranked(0).rank()));
}

Term Reduce(NodeReader& node) {
  using enum schema::ReduceMode;
  const auto& options = OptionsOf<schema::ReduceFusion>(node);
  const ReduceAttrs attrs = {options.keep_dims(), options.reduce_to_end(),
                             options.coeff()};
  const TensorIds axes = {ReducedAxes(node)};
  const Term x = node.In(0);
  switch (options.mode()) {
    case ReduceMean:
      return x.Apply<ReduceMeanBuilder>(axes, attrs);
    case ReduceMax:
      return x.Apply<ReduceMaxBuilder>(axes, attrs);
    case ReduceMin:
      return x.Apply<ReduceMinBuilder>(axes, attrs);
    case ReduceProd:
      return x.Apply<ReduceProdBuilder>(axes, attrs);
    case ReduceSum:
      return x.Apply<ReduceSumBuilder>(axes, attrs);
    case ReduceSumSquare:
      return (x * x).Apply<ReduceSumBuilder>(axes, attrs);
    case ReduceASum:
      return x.Apply<AbsBuilder>().Apply<ReduceSumBuilder>(axes, attrs);
    case ReduceAll:
      return x.Apply<ReduceAllBuilder>(axes, attrs);
    case ReduceL2:
      return x.Apply<ReduceL2Builder>(axes, attrs);
  }
  return node.Unsupported("mode ", static_cast<int>(options.mode()));
}

Term All(NodeReader& node) {
  return node.In(0).Apply<AllBuilder>(
      {ReducedAxes(node)}, {OptionsOf<schema::All>(node).keep_dims()});
}

TensorIds Extremes(NodeReader& node, TensorId count, const TopKAttrs& attrs) {
  const Term x = node.In(0);
  return node.graph().Add(TopKBuilder::Make(attrs), {x, count},
                          {x.type(), DataType::kInt32});
}

template <typename Options, bool kSmallest>
TensorIds ArgExtreme(NodeReader& node) {
  const auto& options = OptionsOf<Options>(node);
  const int axis = node.Axis(options.axis(), node.Ranked(0).rank());
  const int64_t count = std::max<int64_t>(options.top_k(), 1);
  TensorIds best = Extremes(node, node.graph().Int64(count),
                            {.axis = axis, .smallest = kSmallest});
  for (TensorId& id : best) {
    if (count == 1 && !options.keep_dims()) {
      id = Term(node.graph(), id).Squeeze(axis);
    }
  }
  if (!options.out_max_value() || node.output_count() > 1) {
    std::swap(best[0], best[1]);
  }
  return best;
}

// The converter leaves `largest` at 0 for the largest too.
TensorIds TopK(NodeReader& node) {
  const auto& options = OptionsOf<schema::TopKFusion>(node);
  return Extremes(node, node.In(1),
                  {options.sorted(), options.axis(), false, true});
}

Term CumSum(NodeReader& node) {
  const auto& options = OptionsOf<schema::CumSum>(node);
  return node.In(0).Apply<CumulateBuilder>(
      {node.In(1)}, {false, options.exclusive(), options.reverse()});
}

Term Assert(NodeReader& node) {
  const Term holds = node.In(0);
  node.graph().Require(holds, "an assertion fails");
  return holds;
}

constexpr Converter kConverters[] = {
    {"Abs", Same<AbsBuilder>},
    {"Activation", One<Activation>},
    {"AddFusion", One<Arithmetic<AddBuilder>>},
    {"AddN", One<AddN>},
    {"All", One<All>},
    {"ArgMaxFusion", ArgExtreme<schema::ArgMaxFusion, false>},
    {"ArgMinFusion", ArgExtreme<schema::ArgMinFusion, true>},
    {"Assert", One<Assert>},
    {"BiasAdd", One<Binary<AddBuilder>>},
    {"Cast", One<Cast>},
    {"Ceil", Same<CeilBuilder>},
    {"Clip", One<Clip>},
    {"Cos", Same<CosBuilder>},
    {"CumSum", One<CumSum>},
    {"Depend", One<Identity>},
    {"DivFusion", One<Arithmetic<DivBuilder>>},
    {"Dropout", One<Identity>},
    {"DynamicQuant", One<Identity>},
    {"Eltwise", One<Eltwise>},
    {"Elu", One<EluLayer>},
    {"Equal", One<Binary<EqualBuilder>>},
    {"Erf", Same<ErfBuilder>},
    {"ExpFusion", One<Exp>},
    {"Floor", Same<FloorBuilder>},
    {"FloorDiv", One<FloorDiv>},
    {"FloorMod", One<FloorMod>},
    {"GLU", One<Glu>},
    {"Greater", One<Binary<GreaterBuilder>>},
    {"GreaterEqual", One<Binary<GreaterEqualBuilder>>},
    {"IsFinite", One<IsFinite>},
    {"LeakyRelu", One<LeakyRelu>},
    {"Less", One<Binary<LessBuilder>>},
    {"LessEqual", One<Binary<LessEqualBuilder>>},
    {"Log", Same<LogBuilder>},
    {"Log1p", One<Log1p>},
    {"LogicalAnd", One<Binary<LogicalAndBuilder>>},
    {"LogicalNot", Same<LogicalNotBuilder>},
    {"LogicalOr", One<Binary<LogicalOrBuilder>>},
    {"Maximum", One<Binary<MaximumBuilder>>},
    {"Minimum", One<Binary<MinimumBuilder>>},
    {"Mod", One<Binary<ModBuilder>>},
    {"MulFusion", One<Arithmetic<MulBuilder>>},
    {"Neg", Same<NegBuilder>},
    {"NotEqual", One<Binary<NotEqualBuilder>>},
    {"OnesLike", One<OnesLike>},
    {"PReLUFusion", One<PRelu>},
    {"PowFusion", One<Pow>},
    {"QuantDTypeCast", One<Identity>},
    {"RealDiv", One<Binary<DivBuilder>>},
    {"Reciprocal", Same<ReciprocalBuilder>},
    {"ReduceFusion", One<Reduce>},
    {"Round", Same<RoundBuilder>},
    {"Rsqrt", Same<RsqrtBuilder>},
    {"ScaleFusion", One<Scale>},
    {"Select", Same<SelectBuilder>},
    {"Sin", Same<SinBuilder>},
    {"Sqrt", Same<SqrtBuilder>},
    {"Square", Same<SquareBuilder>},
    {"SquaredDifference", One<Binary<SquaredDifferenceBuilder>>},
    {"SubFusion", One<Arithmetic<SubBuilder>>},
    {"TopKFusion", TopK},
    {"Where", One<Where>},
    {"ZerosLike", One<ZerosLike>}};

}  // namespace

Term Activate(NodeReader& node, const Term& x, schema::ActivationType type) {
  switch (type) {
    case NO_ACTIVATION:
    case LINEAR:
      return x;
    case RELU:
      return x.Apply<ReluBuilder>();
    case SIGMOID:
      return x.Apply<SigmoidBuilder>();
    case RELU6:
      return x.Apply<Relu6Builder>();
    case ABS:
      return x.Apply<AbsBuilder>();
    case RELU1:
      return x.Apply<ClipBuilder>({-1, 1});
    case SOFTSIGN:
      return x / (x.Apply<AbsBuilder>() + 1);
    case SOFTPLUS:
      return x.Apply<RealFunctionBuilder>({RealFunction::kSoftplus});
    case TANH:
      return x.Apply<TanhBuilder>();
    case HSWISH:
      return x.Apply<HSwishBuilder>();
    case HSIGMOID:
      return x.Apply<HardSigmoidBuilder>();
    case SIGN:
      return Sign(x);
    case SWISH:
      return x.Apply<SwishBuilder>();
    case GELU:
      return x.Apply<GeluBuilder>();
    default:
      return node.Unsupported("activation ", static_cast<int>(type), " ",
                              Quoted(schema::EnumNameActivationType(type)));
  }
}

Converters ElementwiseConverters() { return kConverters; }

}  // namespace nnrt::mindspore
