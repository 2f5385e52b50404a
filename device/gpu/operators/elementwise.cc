#include "device/gpu/operators/elementwise.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "device/gpu/operators/kernel.h"
#include "device/gpu/operators/lowering.h"
#include "ops/elementwise/affine.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/functions.h"
#include "ops/nn/norm.h"
#include "ops/nn/transformer.h"

namespace nnrt::gpu {

namespace {

// An operator that a tail can hold, if its elements are floats.
struct Function {
  OpType type;
  // 0 if AddSpecial has it.
  int32_t of_floats = 0;
  // 0 if it has no kernel for those.
  int32_t of_integers = 0;
};

constexpr Function kFunctions[] = {{OH_NN_OPS_ABS, kAbs, kAbs},
                                   {OH_NN_OPS_ADD, kSum, kSum},
                                   {OH_NN_OPS_BATCH_NORM},
                                   {OH_NN_OPS_BIAS_ADD, kSum, kSum},
                                   {OH_NN_OPS_CEIL, kCeil},
                                   {OH_NN_OPS_CLIP},
                                   {OH_NN_OPS_COS, kCos},
                                   {OH_NN_OPS_DIV, kQuotient},
                                   {OH_NN_OPS_ELTWISE},
                                   {OH_NN_OPS_ERF, kErf},
                                   {OH_NN_OPS_EXP},
                                   {OH_NN_OPS_FLOOR, kFloor},
                                   {OH_NN_OPS_GELU},
                                   {OH_NN_OPS_HARD_SIGMOID, kHardSigmoid},
                                   {OH_NN_OPS_HSWISH, kHardSwish},
                                   {OH_NN_OPS_LEAKY_RELU},
                                   {OH_NN_OPS_LOG, kLog},
                                   {OH_NN_OPS_MAXIMUM, kLarger, kLarger},
                                   {OH_NN_OPS_MINIMUM, kSmaller, kSmaller},
                                   {OH_NN_OPS_MUL, kProduct, kProduct},
                                   {OH_NN_OPS_NEG, 0, kDifference},
                                   {OH_NN_OPS_POW, kPower},
                                   {OH_NN_OPS_PRELU, kLeak},
                                   {OH_NN_OPS_RECIPROCAL},
                                   {OH_NN_OPS_RELU, kLarger, kLarger},
                                   {OH_NN_OPS_RELU6},
                                   {OH_NN_OPS_ROUND, kRound},
                                   {OH_NN_OPS_RSQRT, kInverseRoot},
                                   {OH_NN_OPS_SCALE},
                                   {OH_NN_OPS_SIGMOID, kSigmoid},
                                   {OH_NN_OPS_SIN, kSin},
                                   {OH_NN_OPS_SQRT, kRoot},
                                   {OH_NN_OPS_SQUARE, kSquare},
                                   {OH_NN_OPS_SQUARED_DIFFERENCE, kDifference},
                                   {OH_NN_OPS_SUB, kDifference, kDifference},
                                   {OH_NN_OPS_SWISH, kSwish},
                                   {OH_NN_OPS_TANH, kTanh},
                                   {kOpRealFunction}};

const Function* FunctionOf(const Node& node) {
  const auto* found =
      std::ranges::find(kFunctions, node.type(), &Function::type);
  return found == std::end(kFunctions) ? nullptr : found;
}

Fuse ActivationOf(const Node& node) {
  const OpType type = node.type();
  const bool has_one = type == OH_NN_OPS_ADD || type == OH_NN_OPS_SUB ||
                       type == OH_NN_OPS_MUL || type == OH_NN_OPS_DIV;
  return has_one ? AttrsOf<ArithmeticAttrs>(node).activation : Fuse::kNone;
}

// Writes one node's links.
class LinkWriter {
 public:
  LinkWriter(Planner& planner, const OpView& op, Tail& tail)
      : planner_(planner), op_(op), tail_(tail) {}

  // The tail so far gives input `flowing`. Gives whether it could.
  bool Write(int flowing) {
    const Node& node = op_.node();
    if (node.type() == OH_NN_OPS_CAST) {
      if (op_.output().type == DataType::kFloat16) tail_.Add(kToHalf);
      return IsFloat(op_.output().type);
    }
    const Function* function = FunctionOf(node);
    if (function == nullptr) return false;
    if (function->of_floats == 0) return flowing == 0 && AddSpecial();
    if (node.type() == OH_NN_OPS_POW) {
      const auto [scale, shift] = AttrsOf<PowAttrs>(node);
      if (flowing != 0) return false;
      AddAffine(scale, shift);
    }
    if (op_.num_inputs() == 1) {
      tail_.Add(function->of_floats);
    } else {
      AddInput(function->of_floats | (flowing == 0 ? 0 : kSwapped),
               1 - flowing);
    }
    if (node.type() == OH_NN_OPS_SQUARED_DIFFERENCE) tail_.Add(kSquare);
    tail_.Activate(ActivationOf(node));
    return true;
  }

 private:
  // `after` axes of the result follow the input's last one.
  void AddInput(int32_t function, int input, int after = 0,
                float parameter = 0) {
    const TensorView& value = op_.input(input);
    if (value.data != nullptr && value.size() == 1) {
      return tail_.Add(function, static_cast<float>(value.Real(0)), parameter);
    }
    Strided operand = planner_.Read(op_.node().inputs[input]);
    operand.shape.Append(Shape(Dims(after, 1)));
    operand.strides.resize(operand.shape.rank());
    tail_.Add(function, BroadcastTo(operand, op_.output().shape), parameter);
  }

  void AddAffine(float scale, float shift) {
    if (scale != 1) tail_.Add(kProduct, scale);
    if (shift != 0) tail_.Add(kSum, shift);
  }

  void AddRealFunction(const RealFunctionAttrs& attrs) {
    switch (attrs.function) {
      case RealFunction::kSoftplus:
        return tail_.Add(kSoftplus);
      case RealFunction::kElu:
        return tail_.Add(kElu, attrs.alpha, 1);
      case RealFunction::kCelu:
        return tail_.Add(kElu, attrs.alpha, 1 / attrs.alpha);
      default:
        return tail_.Add(kLog1p);
    }
  }

  bool AddSpecial() {
    const Node& node = op_.node();
    switch (node.type()) {
      case OH_NN_OPS_BATCH_NORM:
        AddInput(kDifference, 3);
        AddInput(kOverRoot, 4, 0, AttrsOf<BatchNormAttrs>(node).epsilon);
        AddInput(kProduct, 1);
        AddInput(kSum, 2);
        break;
      case OH_NN_OPS_CLIP:
        tail_.Add(kLarger, AttrsOf<ClipAttrs>(node).min);
        tail_.Add(kSmaller, AttrsOf<ClipAttrs>(node).max);
        break;
      case OH_NN_OPS_ELTWISE:
        AddInput(
            std::array{
                kProduct, kSum,
                kLarger}[static_cast<int>(AttrsOf<EltwiseAttrs>(node).mode)],
            1);
        break;
      case OH_NN_OPS_EXP: {
        const auto [base, scale, shift] = AttrsOf<ExpAttrs>(node);
        AddAffine(scale, shift);
        tail_.Add(base == ExpAttrs::kNaturalBase ? kExp : kPower | kSwapped,
                  base);
        break;
      }
      case OH_NN_OPS_GELU:
        tail_.Add(AttrsOf<GeluAttrs>(node).approximate ? kTanhGelu : kGelu);
        break;
      case OH_NN_OPS_LEAKY_RELU:
        tail_.Add(kLeak, AttrsOf<LeakyReluAttrs>(node).slope);
        break;
      case OH_NN_OPS_NEG:
        tail_.Add(kProduct, -1);
        break;
      case OH_NN_OPS_RECIPROCAL:
        tail_.Add(kQuotient | kSwapped, 1);
        break;
      case OH_NN_OPS_RELU6:
        tail_.Activate(Fuse::kRelu6);
        break;
      case OH_NN_OPS_SCALE: {
        const auto& attrs = AttrsOf<ScaleAttrs>(node);
        const int after = op_.shape(0).rank() - op_.shape(1).rank() -
                          *FirstWeightAxis(op_, attrs.axis);
        AddInput(kProduct, 1, after);
        AddInput(kSum, 2, after);
        tail_.Activate(attrs.activation);
        break;
      }
      default:
        AddRealFunction(AttrsOf<RealFunctionAttrs>(node));
    }
    return true;
  }

  Planner& planner_;
  const OpView& op_;
  Tail& tail_;
};

// Gives whether strides could say that of each.
bool Reshape(absl::Span<Strided> values, const Shape& shape) {
  for (Strided& value : values) {
    const std::optional<Strided> reshaped = value.Reshaped(shape);
    if (!reshaped) return false;
    value = *reshaped;
  }
  return true;
}

// A number needs no slot, so the other operand leads.
int LeadingInput(const OpView& op) {
  const Function* function = FunctionOf(op.node());
  const bool is_plain_pair = function != nullptr && function->of_floats != 0 &&
                             op.num_inputs() == 2 &&
                             op.node().type() != OH_NN_OPS_POW;
  return is_plain_pair && op.input(0).size() < op.input(1).size() ? 1 : 0;
}

void LowerChain(Planner& planner, const OpView& op) {
  const int leading = LeadingInput(op);
  const Strided x =
      planner.ReadAs(op.node().inputs[leading], op.output().shape);
  Tail tail;
  LinkWriter(planner, op, tail).Write(leading);
  Complete(planner, op, tail);
  EmitTail(planner, x, tail);
}

// On the inputs, in that order.
void EmitOnInputs(Planner& planner, const OpView& op, int32_t function,
                  std::initializer_list<int> inputs) {
  std::vector<Strided> operands;
  for (const int i : inputs) {
    if (op.has_input(i)) {
      operands.push_back(
          planner.ReadAs(op.node().inputs[i], op.output().shape));
    }
  }
  EmitScalar(planner, function, operands, planner.Write(op.node().outputs[0]));
}

void LowerFunction(Planner& planner, const OpView& op) {
  if (IsFloat(op.input(0).type)) return LowerChain(planner, op);
  EmitOnInputs(planner, op, FunctionOf(op.node())->of_integers, {0, 1});
}

const char* RefuseFunction(const OpView& op) {
  if (!IsFloat(op.input(0).type) && ActivationOf(op.node()) != Fuse::kNone) {
    return "the GPU fuses no activation with integers";
  }
  if (op.node().type() != kOpRealFunction) return "";
  const RealFunction function = AttrsOf<RealFunctionAttrs>(op.node()).function;
  return function == RealFunction::kSoftplus ||
                 function == RealFunction::kElu ||
                 function == RealFunction::kCelu ||
                 function == RealFunction::kLog1p
             ? ""
             : "the GPU has no kernel for this function";
}

void LowerCast(Planner& planner, const OpView& op) {
  if (IsFloat(op.input(0).type) && IsFloat(op.output().type)) {
    return LowerChain(planner, op);
  }
  EmitOnInputs(planner, op,
               op.output().type == DataType::kBool ? kUnequal : kCopy, {0});
}

const char* RefuseCast(const OpView& op) {
  const DataType to = op.output().type;
  return kArithmeticTypes.Has(to) || to == DataType::kBool ||
                 op.input(0).type == DataType::kBool
             ? ""
             : "the GPU casts to no narrow integers";
}

template <int32_t kFunction, bool kSwaps = false>
void LowerPredicate(Planner& planner, const OpView& op) {
  EmitOnInputs(planner, op, kFunction, {kSwaps ? 1 : 0, kSwaps ? 0 : 1});
}

void LowerChoice(Planner& planner, const OpView& op) {
  const Shape& shape = op.output().shape;
  const TensorIds& inputs = op.node().inputs;
  Strided condition = planner.Read(inputs[0]);
  if (ChoosesAlongFirstAxis(op)) {
    condition.shape.dims().resize(shape.rank(), 1);
    condition.strides.resize(shape.rank());
  }
  EmitScalar(planner, kChoose,
             {planner.ReadAs(inputs[1], shape),
              planner.ReadAs(inputs[2], shape), BroadcastTo(condition, shape)},
             planner.Write(op.node().outputs[0]));
}

void LowerRotary(Planner& planner, const OpView& op) {
  const Shape& shape = op.output().shape;
  const TensorIds& inputs = op.node().inputs;
  const int64_t count = shape.NumElements();
  const int64_t gap =
      AttrsOf<RotaryAttrs>(op.node()).interleaved ? 1 : shape.back() / 2;
  const Strided x = planner.ReadAs(inputs[0], shape);
  // The last axis becomes three, of which the middle one runs backwards.
  const int64_t stride = x.strides.back();
  Strided others = x;
  others.ref = x.At(gap * stride);
  others.shape.dims().back() /= 2 * gap;
  others.strides.back() *= 2 * gap;
  others.shape.Append({2, gap});
  others.strides.insert(others.strides.end(), {-gap * stride, stride});
  Kernel kernel(planner, Shader::kElementwise);
  kernel.Bind(1, x, count);
  kernel.Bind(2, others, count);
  kernel.Bind(3, planner.ReadAs(inputs[1], shape), count);
  kernel.Bind(4, planner.ReadAs(inputs[2], shape), count);
  kernel.Bind(0, planner.WriteRows(op.node().outputs[0]), count);
  kernel.SetOptions({true});
  kernel.Emit(ElementArgs{.count = Int(count), .width = Int(gap)},
              CeilDiv(count, 4 * Kernel::kUsualThreads), kMoveFlops * count);
}

constexpr Lowering kOthers[] = {
    {OH_NN_OPS_CAST, LowerCast, kAnyType, 1, RefuseCast},
    {OH_NN_OPS_EQUAL, LowerPredicate<kEqual>, kAnyType},
    {OH_NN_OPS_GREATER, LowerPredicate<kLess, true>, kAnyType},
    {OH_NN_OPS_GREATER_EQUAL, LowerPredicate<kLessOrEqual, true>, kAnyType},
    {OH_NN_OPS_LESS, LowerPredicate<kLess>, kAnyType},
    {OH_NN_OPS_LESS_EQUAL, LowerPredicate<kLessOrEqual>, kAnyType},
    {OH_NN_OPS_LOGICAL_AND, LowerPredicate<kBoth>, kAnyType},
    {OH_NN_OPS_LOGICAL_NOT, LowerPredicate<kEqual>, kAnyType},
    {OH_NN_OPS_LOGICAL_OR, LowerPredicate<kEither>, kAnyType},
    {OH_NN_OPS_NOT_EQUAL, LowerPredicate<kUnequal>, kAnyType},
    {OH_NN_OPS_SELECT, LowerChoice, kAnyType},
    {OH_NN_OPS_WHERE, LowerChoice, kAnyType},
    {kOpRotary, LowerRotary}};

constexpr auto kLowerings = [] {
  std::array<Lowering, std::size(kFunctions) + std::size(kOthers)> all = {};
  std::ranges::copy(
      kOthers, std::ranges::transform(kFunctions, all.begin(),
                                      [](const Function& function) {
                                        return Lowering{
                                            function.type, LowerFunction,
                                            function.of_integers != 0
                                                ? kArithmeticTypes
                                                : kFloatTypes,
                                            Lowering::kNoLists, RefuseFunction};
                                      })
                   .out);
  return all;
}();

}  // namespace

void Complete(Planner& planner, const OpView& op, Tail& tail) {
  const Shape& shape = op.output().shape;
  TensorId result = op.node().outputs[0];
  // A reshape is absorbed only with a function after it.
  std::vector<const Node*> passed;
  for (TensorId id = result; planner.stage().SoleReader(id) != nullptr;
       id = passed.back()->outputs[0]) {
    const Node* reader = planner.stage().SoleReader(id);
    passed.push_back(reader);
    if (SignatureOf(*reader).Has(kReshapes) && reader->inputs[0] == id) {
      continue;
    }
    const bool is_ready =
        std::ranges::all_of(reader->inputs, [&](TensorId other) {
          return other == id || other == kNoTensor || planner.IsReady(other);
        });
    BoundNode bound = planner.stage().Bind(*reader);
    const auto flowing =
        Int(std::ranges::find(reader->inputs, id) - reader->inputs.begin());
    Tail longer = tail;
    if (!is_ready || bound.output(0).shape != planner.stage().View(id).shape ||
        !LinkWriter(planner, bound.view(), longer).Write(flowing) ||
        !longer.fits() ||
        !Reshape(absl::MakeSpan(longer.operands).subspan(tail.operands.size()),
                 shape)) {
      break;
    }
    tail = std::move(longer);
    for (const Node* node : passed) planner.Absorb(*node);
    result = reader->outputs[0];
  }
  tail.result = planner.stage().View(result).shape == shape
                    ? planner.WriteRows(result)
                    : *planner.Write(result).Reshaped(shape);
}

void EmitTail(Planner& planner, const Strided& x, const Tail& tail) {
  const int64_t count = x.shape.NumElements();
  Kernel kernel(planner, Shader::kElementwise);
  kernel.Bind(1, x, count);
  kernel.Bind(tail, count);
  kernel.Emit(ElementArgs{.count = Int(count)},
              CeilDiv(count, 4 * Kernel::kUsualThreads), kMoveFlops * count);
}

void EmitScalar(Planner& planner, int32_t function,
                absl::Span<const Strided> operands, const Strided& y) {
  constexpr int kOperandSlots[] = {1, 2, 4};
  const int64_t count = y.shape.NumElements();
  Kernel kernel(planner, Shader::kScalar);
  kernel.Bind(0, y, 1);
  for (size_t i = 0; i < operands.size(); ++i) {
    kernel.Bind(kOperandSlots[i], operands[i], 1);
  }
  kernel.SetOptions({function});
  kernel.Emit(ElementArgs{.count = Int(count)},
              CeilDiv(count, Kernel::kUsualThreads), kMoveFlops * count);
}

Lowerings ElementwiseLowerings() { return kLowerings; }

}  // namespace nnrt::gpu
