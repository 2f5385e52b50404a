#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

// An operation's name as a template argument.
template <size_t kSize>
struct Literal {
  // NOLINTNEXTLINE(google-explicit-constructor): it stands for the text.
  constexpr Literal(const char (&from)[kSize]) {
    std::copy_n(from, kSize, text);
  }
  char text[kSize] = {};
};

template <Literal kOperation>
Results Direct(const Op& op) {
  return Map(kOperation.text, op.inputs());
}

template <Literal kOperation>
Results Logic(const Op& op) {
  Values flags;
  std::ranges::transform(op.inputs(), std::back_inserter(flags), IsNonZero);
  return Map(kOperation.text, flags);
}

// Plug-ins compare integers as floats, which tell only 24 bits apart. The gap
// from each operand up to the larger one keeps their order, and is 0 or not.
template <Literal kOperation>
Results Compare(const Op& op) {
  const auto key = [&](int side) {
    if (op[side].type == DataType::kBool) {
      return Convert(op[side], DataType::kInt32);
    }
    if (op[side].type != DataType::kInt32 &&
        op[side].type != DataType::kInt64) {
      return op[side];
    }
    const Value gap = Map("Subtract", {Maximum(op[0], op[1]), op[1 - side]});
    return Convert(IsNonZero(gap), DataType::kInt32);
  };
  return Map(kOperation.text, {key(0), key(1)});
}

Value Negate(const Value& x) {
  return IsFloat(x.type) ? Map("Negative", {x}) : Map("Multiply", x, -1);
}

Results Neg(const Op& op) { return Negate(op[0]); }

Results Abs(const Op& op) {
  return IsFloat(op[0].type) ? Map("Abs", {op[0]})
                             : Maximum(op[0], Negate(op[0]));
}

Results Larger(const Op& op) { return Maximum(op[0], op[1]); }

Results Rectify(const Op& op) { return Relu(op[0]); }

Results Relu6(const Op& op) { return Clamp(op[0], 0, 6); }

Results Clip(const Op& op) {
  return Clamp(op[0], Saturate(op.Real("min"), op[0].type),
               Saturate(op.Real("max"), op[0].type));
}

Results Square(const Op& op) { return Map("Multiply", {op[0], op[0]}); }

Results Reciprocal(const Op& op) {
  return Divide(Scalar(op[0].type, 1), op[0]);
}

Results Rsqrt(const Op& op) {
  return Divide(Scalar(op[0].type, 1), Map("Sqrt", {op[0]}));
}

Results Round(const Op& op) {
  return Map("Round", {op[0]}, {{"mode", "half_to_even"}});
}

Results Exp(const Op& op) {
  const double factor = op.Real("base") == -1 ? 1 : std::log(op.Real("base"));
  return Map("Exp", {Affine(op[0], factor * op.Real("scale"),
                            factor * op.Real("shift"))});
}

Results Gelu(const Op& op) {
  return Map("Gelu", {op[0]},
             {{"approximation_mode", op.Flag("approximate") ? "TANH" : "ERF"}});
}

Results LeakyRelu(const Op& op) {
  return Map("PRelu", op[0], op.Real("slope"));
}

Results PRelu(const Op& op) {
  // OpenVINO would lay a list of weights along axis 1.
  const int rank = op[0].rank();
  return Map(
      "PRelu",
      {op[0], op[1].size() == 1 ? op.Single(1)
                                : AlongAxis(op[1], rank - op[1].rank(), rank)});
}

Results RealFunction(const Op& op) {
  constexpr const char* kPlain[] = {"Tan",   "Asin",    "Acos",  "Atan",
                                    "Sinh",  "Cosh",    "Asinh", "Acosh",
                                    "Atanh", "SoftPlus"};
  constexpr int64_t kElu = std::size(kPlain);
  const int64_t function = op.Int("function");
  if (function > kElu) Refuse("OpenVINO lacks this function");
  if (function == kElu) {
    return Map("Elu", {op[0]}, {{"alpha", op.Real("alpha")}});
  }
  return Map(kPlain[function], {op[0]});
}

Results Div(const Op& op) { return Divide(op[0], op[1]); }

Results Pow(const Op& op) {
  return Map("Power",
             {Affine(op[0], op.Real("scale"), op.Real("shift")), op[1]});
}

Results SquaredDifference(const Op& op) {
  const Value difference = Map("Subtract", op.inputs());
  return Map("Multiply", {difference, difference});
}

Results Eltwise(const Op& op) {
  constexpr std::array kModes = {Direct<"Multiply">, Direct<"Add">, Larger};
  return kModes[op.Int("mode")](op);
}

// BiasAdd and Scale: the weights have the shape of some axes of x.
Results Weigh(const Op& op) {
  const int rank = op[0].rank();
  const int first =
      op.Optional("axis") ? Axis(op.Int("axis"), rank) : rank - op[1].rank();
  const auto weights = [&](size_t input) {
    return AlongAxis(op[input], first, rank);
  };
  if (!op.has_input(2)) return Map("Add", {op[0], weights(1)});
  return Map("Add", {Map("Multiply", {op[0], weights(1)}), weights(2)});
}

bool FitsFirstAxis(const Value& condition, const Dims& dims) {
  return condition.rank() == 1 && dims.size() > 1 &&
         condition.dims[0] == dims[0];
}

Results Where(const Op& op) {
  const Dims dims = Broadcast(op[1], op[2].dims).dims;
  const bool by_rows = FitsFirstAxis(op[0], dims) && dims[0] != 1 &&
                       dims.back() != 1 && dims.back() != dims[0];
  return Select(by_rows ? AlongAxis(op[0], 0, std::ssize(dims)) : op[0], op[1],
                op[2]);
}

Results SelectEach(const Op& op) {
  return Select(
      op[0].size() == 1 ? op.Single(0) : AlongAxis(op[0], 0, op[1].rank()),
      op[1], op[2]);
}

Value Truncate(const Value& x, DataType type) {
  const Value number = ZeroIfNan(Convert(x, DataType::kFloat32));
  const Limits limits = LimitsOf(type);
  // The largest float that the type holds.
  const double top =
      std::floor(std::nextafter(static_cast<float>(limits.high + 1), 0.0F));
  Value whole = Convert(Clamp(number, limits.low, top), type);
  if (top == limits.high) return whole;
  return Select(Map("Greater", number, top), Scalar(type, limits.high), whole);
}

Results Cast(const Op& op) {
  const Value& x = op[0];
  const DataType type = op.output().type;
  if (type == DataType::kBool) return IsNonZero(x);
  if (IsFloat(type) || type == x.type) return Convert(x, type);
  if (IsFloat(x.type)) {
    if (type == DataType::kInt64 && !x.is_constant()) {
      Refuse("a float may need all 64 bits of an INT64, and OpenVINO keeps 32");
    }
    return Truncate(x, type);
  }
  const bool fits = LimitsOf(type).low <= LimitsOf(x.type).low &&
                    LimitsOf(type).high >= LimitsOf(x.type).high;
  if (!fits && type != DataType::kInt32) {
    Refuse("from ", Name(x.type), " to ", Name(type),
           " OpenVINO saturates, and does not wrap");
  }
  return Convert(x, type);
}

using enum Domain;

constexpr Rule kRules[] = {
    {"Abs", kNumbers, "", Abs, Known(), kGrows},
    {"Add", kNumbers, "activation", Direct<"Add">, Known(), kGrows},
    {"BiasAdd", kNumbers, "", Weigh, Known(), kGrows},
    {"Cast", kStored, "", Cast, Known(1)},
    {"Ceil", kReals, "", Direct<"Ceiling">},
    {"Clip", kNumbers, "min max", Clip},
    {"Cos", kReals, "", Direct<"Cos">},
    {"Div", kReals, "activation", Div},
    {"Eltwise", kNumbers, "mode", Eltwise, Known(), kGrows},
    {"Equal", kAny, "", Compare<"Equal">},
    {"Erf", kReals, "", Direct<"Erf">},
    {"Exp", kReals, "base scale shift", Exp},
    {"Floor", kReals, "", Direct<"Floor">},
    {"Gelu", kReals, "approximate", Gelu},
    {"Greater", kAny, "", Compare<"Greater">},
    {"GreaterEqual", kAny, "", Compare<"GreaterEqual">},
    {"HSwish", kReals, "", Direct<"HSwish">},
    {"HardSigmoid", kReals, "", Direct<"HSigmoid">},
    {"LeakyRelu", kReals, "slope", LeakyRelu},
    {"Less", kAny, "", Compare<"Less">},
    {"LessEqual", kAny, "", Compare<"LessEqual">},
    {"Log", kReals, "", Direct<"Log">},
    {"LogicalAnd", kAny, "", Logic<"LogicalAnd">},
    {"LogicalNot", kAny, "", Logic<"LogicalNot">},
    {"LogicalOr", kAny, "", Logic<"LogicalOr">},
    {"Maximum", kNumbers, "", Larger},
    {"Minimum", kNumbers, "", Direct<"Minimum">},
    {"Mod", kNone, "floored", nullptr},
    {"Mul", kNumbers, "activation", Direct<"Multiply">, Known(), kGrows},
    {"Neg", kNumbers, "", Neg, Known(), kGrows},
    {"NotEqual", kAny, "", Compare<"NotEqual">},
    {"PRelu", kReals, "", PRelu},
    {"Pow", kReals, "scale shift", Pow},
    {"RealFunction", kReals, "function alpha", RealFunction},
    {"Reciprocal", kReals, "", Reciprocal},
    {"Relu", kNumbers, "", Rectify},
    {"Relu6", kNumbers, "", Relu6},
    {"Round", kReals, "", Round},
    {"Rsqrt", kReals, "", Rsqrt},
    {"Scale", kReals, "axis activation", Weigh},
    {"Select", kAny, "", SelectEach},
    {"Sigmoid", kReals, "", Direct<"Sigmoid">},
    {"Sin", kReals, "", Direct<"Sin">},
    {"Sqrt", kReals, "", Direct<"Sqrt">},
    {"Square", kNumbers, "", Square, Known(), kGrows},
    {"SquaredDifference", kNumbers, "", SquaredDifference, Known(), kGrows},
    {"Sub", kNumbers, "activation", Direct<"Subtract">, Known(), kGrows},
    {"Swish", kReals, "", Direct<"Swish">},
    {"Tanh", kReals, "", Direct<"Tanh">},
    {"Where", kAny, "", Where},
};

}  // namespace

Rules ElementwiseRules() { return kRules; }

}  // namespace nnrt::openvino
