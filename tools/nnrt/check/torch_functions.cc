#include "tools/nnrt/check/torch_functions.h"

#include "absl/strings/str_split.h"
#include "tools/nnrt/check/torch_writer.h"

namespace nnrt::cli {

namespace {

using Value = TorchWriter::Value;

DataType Floating(DataType type) {
  return IsFloat(type) ? type : DataType::kFloat32;
}

DataType InputType(const TorchWriter& call) {
  return call.CommonType({"input"});
}

DataType PairType(const TorchWriter& call) {
  return call.CommonType({"input", "other"});
}

// ONNX has no arithmetic or order on booleans.
DataType Numeric(DataType type) {
  return type == DataType::kBool ? DataType::kInt32 : type;
}

// The element is an input, so that compilation cannot fold the device's work
// away.
Value FillLike(TorchWriter& call, const Tensor& element) {
  const Value like = call.Operand("input", InputType(call));
  call.call().fill = element;
  return call.Add("Expand", {call.Input(element), call.Add("Shape", {like})});
}

template <int kElement>
Value ConstantLike(TorchWriter& call, const char* /*op*/) {
  return FillLike(call, call.Scalar(kElement, call.TypeOr(InputType(call))));
}

Value FullLike(TorchWriter& call, const char* /*op*/) {
  return FillLike(call,
                  call.Scalar("fill_value", call.TypeOr(InputType(call))));
}

Value Unary(TorchWriter& call, const char* op) {
  return call.Add(op, {call.Operand("input", InputType(call))});
}

Value FloatUnary(TorchWriter& call, const char* op) {
  return call.Add(op, {call.Operand("input", Floating(InputType(call)))});
}

Value Rounding(TorchWriter& call, const char* op) {
  return Unary(call, IsFloat(InputType(call)) ? op : "Identity");
}

Value Rsqrt(TorchWriter& call, const char* op) {
  return call.Add("Reciprocal", {FloatUnary(call, op)});
}

// op(x, x) or op(x, sigmoid(x)).
template <bool kGated>
Value SelfProduct(TorchWriter& call, const char* op) {
  const Value x = call.Operand("input", InputType(call));
  return call.Add(op, {x, kGated ? call.Add("Sigmoid", {x}) : x});
}

Value Gelu(TorchWriter& call, const char* op) {
  return call.Add(op, {call.Operand("input", InputType(call))},
                  {{"approximate", call.TextOr("approximate", "none")}});
}

Value Pair(TorchWriter& call, const char* op, DataType type) {
  return call.Add(op,
                  {call.Operand("input", type), call.Operand("other", type)});
}

Value Binary(TorchWriter& call, const char* op) {
  const DataType type = PairType(call);
  const Value a = call.Operand("input", Numeric(type));
  Value b = call.Operand("other", Numeric(type));
  if (call.Has("alpha")) {
    b = call.Add("Mul", {b, call.Constant(call.Scalar("alpha", b.type))});
  }
  return call.Cast(call.Add(op, {a, b}), type);
}

Value Divide(TorchWriter& call, const char* op) {
  return Pair(call, op, Floating(PairType(call)));
}

Value Comparison(TorchWriter& call, const char* op) {
  return Pair(call, op, Numeric(PairType(call)));
}

Value NotEqual(TorchWriter& call, const char* op) {
  return call.Add("Not", {Comparison(call, op)});
}

Value Logical(TorchWriter& call, const char* op) {
  return Pair(call, op, DataType::kBool);
}

Value LogicalNot(TorchWriter& call, const char* op) {
  return call.Add(op, {call.Operand("input", DataType::kBool)});
}

Value Clamp(TorchWriter& call, const char* op) {
  if (!call.Has("min") && !call.Has("max")) {
    return call.Fail(InvalidError("'min' or 'max' must be given"));
  }
  const DataType type = call.CommonType({"input", "min", "max"});
  Value x = call.Operand("input", type);
  const Value low = call.Has("min") ? call.Operand("min", type) : Value();
  const Value high = call.Has("max") ? call.Operand("max", type) : Value();
  if (call.Rank("min") == 0 && call.Rank("max") == 0) {
    return call.Add(op, {x, low, high});
  }
  if (call.Has("min")) x = call.Add("Max", {x, low});
  return call.Has("max") ? call.Add("Min", {x, high}) : x;
}

Value MatMul(TorchWriter& call, const char* op) {
  call.call().sums = true;
  return Pair(call, op, PairType(call));
}

// PyTorch lets a scalar have an axis, which it loses again.
template <typename Apply>
Value AlongAxes(TorchWriter& call, DataType type, const Apply& apply) {
  const Value x = call.Operand("input", type);
  if (call.Rank("input") > 0) return apply(x);
  return call.Add("Reshape",
                  {apply(call.Add("Unsqueeze",
                                  {x, call.Constant(std::vector<int64_t>{0})})),
                   call.Constant(std::vector<int64_t>())});
}

Value Softmax(TorchWriter& call, const char* op) {
  if (!call.Has("dim")) return call.Fail(InvalidError("'dim' is missing"));
  return AlongAxes(call, call.TypeOr(InputType(call)), [&](const Value& x) {
    return call.Add(op, {x}, {{"axis", call.IntegerOr("dim", 0)}});
  });
}

Value ReduceAs(TorchWriter& call, const char* op, DataType type) {
  return AlongAxes(call, type, [&](const Value& x) {
    const std::vector<int64_t> axes = call.Integers("dim");
    std::vector<Value> inputs = {call.Cast(x, Numeric(type))};
    if (!axes.empty()) inputs.push_back(call.Constant(axes));
    return call.Cast(
        call.Add(op, inputs, {{"keepdims", call.IntegerOr("keepdim", 0)}}),
        type);
  });
}

Value Accumulate(TorchWriter& call, const char* op) {
  call.call().sums = true;
  const DataType type = InputType(call);
  return ReduceAs(call, op,
                  call.TypeOr(IsFloat(type) ? type : DataType::kInt64));
}

Value Extreme(TorchWriter& call, const char* op) {
  return ReduceAs(call, op, InputType(call));
}

Value Quantifier(TorchWriter& call, const char* op) {
  return ReduceAs(call, op, DataType::kBool);
}

Value ArgExtreme(TorchWriter& call, const char* op) {
  const int64_t keeps = call.IntegerOr("keepdim", 0);
  if (call.Has("dim")) {
    return AlongAxes(call, InputType(call), [&](const Value& x) {
      return call.Add(
          op, {x}, {{"axis", call.IntegerOr("dim", 0)}, {"keepdims", keeps}});
    });
  }
  const Value flat =
      call.Add("Reshape", {call.Operand("input", InputType(call)),
                           call.Constant(std::vector<int64_t>{-1})});
  const std::vector<int64_t> ones(keeps != 0 ? call.Rank("input") : 0, 1);
  return call.Add("Reshape", {call.Add(op, {flat}), call.Constant(ones)});
}

// torch.max and torch.min: of two tensors, of all elements, or along an axis,
// where the indices are not compared.
template <bool kLargest>
Value MaxOrMin(TorchWriter& call, const char* op) {
  call.RenameTensor("dim", "other");
  if (call.Has("other")) return Binary(call, op);
  return Extreme(call, kLargest ? "ReduceMax" : "ReduceMin");
}

struct Function {
  // Separated by spaces, as are the parameters.
  const char* names;
  const char* parameters;
  Value (*write)(TorchWriter&, const char* op);
  const char* op = "";
};

constexpr char kOne[] = "input";
constexpr char kTwo[] = "input other";
constexpr char kReduction[] = "input dim keepdim";
constexpr char kTypedReduction[] = "input dim keepdim dtype";

constexpr Function kFunctions[] = {
    {"ones_like", "input dtype", ConstantLike<1>},
    {"zeros_like", "input dtype", ConstantLike<0>},
    {"full_like", "input fill_value dtype", FullLike},
    {"abs absolute", kOne, Unary, "Abs"},
    {"neg negative", kOne, Unary, "Neg"},
    {"relu", kOne, Unary, "Relu"},
    {"sign", kOne, Unary, "Sign"},
    {"hardswish", kOne, Unary, "HardSwish"},
    {"isnan", kOne, FloatUnary, "IsNaN"},
    {"isinf", kOne, FloatUnary, "IsInf"},
    {"acos", kOne, FloatUnary, "Acos"},
    {"acosh", kOne, FloatUnary, "Acosh"},
    {"asin", kOne, FloatUnary, "Asin"},
    {"asinh", kOne, FloatUnary, "Asinh"},
    {"atan", kOne, FloatUnary, "Atan"},
    {"atanh", kOne, FloatUnary, "Atanh"},
    {"cos", kOne, FloatUnary, "Cos"},
    {"cosh", kOne, FloatUnary, "Cosh"},
    {"erf", kOne, FloatUnary, "Erf"},
    {"exp", kOne, FloatUnary, "Exp"},
    {"log", kOne, FloatUnary, "Log"},
    {"reciprocal", kOne, FloatUnary, "Reciprocal"},
    {"sigmoid", kOne, FloatUnary, "Sigmoid"},
    {"sin", kOne, FloatUnary, "Sin"},
    {"sinh", kOne, FloatUnary, "Sinh"},
    {"sqrt", kOne, FloatUnary, "Sqrt"},
    {"tan", kOne, FloatUnary, "Tan"},
    {"tanh", kOne, FloatUnary, "Tanh"},
    {"ceil", kOne, Rounding, "Ceil"},
    {"floor", kOne, Rounding, "Floor"},
    {"round", kOne, Rounding, "Round"},
    {"rsqrt", kOne, Rsqrt, "Sqrt"},
    {"square", kOne, SelfProduct<false>, "Mul"},
    {"silu", kOne, SelfProduct<true>, "Mul"},
    {"gelu", "input approximate", Gelu, "Gelu"},
    {"logical_not", kOne, LogicalNot, "Not"},
    {"add", "input other alpha", Binary, "Add"},
    {"sub subtract", "input other alpha", Binary, "Sub"},
    {"mul multiply", kTwo, Binary, "Mul"},
    {"pow", kTwo, Binary, "Pow"},
    {"maximum", kTwo, Binary, "Max"},
    {"minimum", kTwo, Binary, "Min"},
    {"div divide true_divide", kTwo, Divide, "Div"},
    {"eq", kTwo, Comparison, "Equal"},
    {"ne not_equal", kTwo, NotEqual, "Equal"},
    {"gt greater", kTwo, Comparison, "Greater"},
    {"ge greater_equal", kTwo, Comparison, "GreaterOrEqual"},
    {"lt less", kTwo, Comparison, "Less"},
    {"le less_equal", kTwo, Comparison, "LessOrEqual"},
    {"logical_and", kTwo, Logical, "And"},
    {"logical_or", kTwo, Logical, "Or"},
    {"logical_xor", kTwo, Logical, "Xor"},
    {"clamp clip", "input min max", Clamp, "Clip"},
    {"clamp_min", "input min", Clamp, "Clip"},
    {"clamp_max", "input max", Clamp, "Clip"},
    {"matmul mm bmm mv dot", kTwo, MatMul, "MatMul"},
    {"softmax", "input dim dtype", Softmax, "Softmax"},
    {"log_softmax", "input dim dtype", Softmax, "LogSoftmax"},
    {"sum", kTypedReduction, Accumulate, "ReduceSum"},
    {"mean", kTypedReduction, Accumulate, "ReduceMean"},
    {"prod", kTypedReduction, Accumulate, "ReduceProd"},
    {"amax", kReduction, Extreme, "ReduceMax"},
    {"amin", kReduction, Extreme, "ReduceMin"},
    {"max", "input dim keepdim other", MaxOrMin<true>, "Max"},
    {"min", "input dim keepdim other", MaxOrMin<false>, "Min"},
    {"any", kReduction, Quantifier, "ReduceMax"},
    {"all", kReduction, Quantifier, "ReduceMin"},
    {"argmax", kReduction, ArgExtreme, "ArgMax"},
    {"argmin", kReduction, ArgExtreme, "ArgMin"},
};

absl::StatusOr<const Function*> FindFunction(absl::string_view name) {
  for (const absl::string_view module :
       {"torch.", "torch.Tensor.", "torch.nn.functional."}) {
    for (const Function& function : kFunctions) {
      for (const absl::string_view known :
           absl::StrSplit(function.names, ' ')) {
        if (name == absl::StrCat(module, known)) return &function;
      }
    }
  }
  return UnsupportedError("the function ", Quoted(name), " is not supported");
}

}  // namespace

absl::Status CheckTorchFunction(absl::string_view name) {
  return FindFunction(name).status();
}

absl::StatusOr<TorchCall> TranslateTorchCall(
    absl::string_view name, const std::vector<TorchArgument>& arguments) {
  NNRT_ASSIGN_OR_RETURN(const Function* function, FindFunction(name));
  TorchWriter writer(function->parameters, arguments);
  return writer.Finish(function->write(writer, function->op));
}

}  // namespace nnrt::cli
