#include "device/cpu/operators/epilogue.h"

#include "ops/elementwise/binary.h"
#include "ops/elementwise/functions.h"
#include "ops/elementwise/unary.h"

namespace nnrt::cpu {

namespace {

bool AbsorbAdd(Planner& planner, const Node& add, Epilogue& epilogue) {
  Stage& stage = planner.stage();
  const TensorId other = add.inputs[add.inputs[0] == epilogue.output ? 1 : 0];
  const Shape& result = stage.View(epilogue.output).shape;
  const Shape& added = stage.View(other).shape;
  if (epilogue.columns == 0 || !planner.IsReady(other) ||
      stage.View(add.outputs[0]).size() != result.NumElements()) {
    return false;
  }
  const bool whole = added.NumElements() == result.NumElements();
  const bool per_column = added.rank() > 0 && result.rank() > 0 &&
                          added.NumElements() == epilogue.columns &&
                          added.back() == epilogue.columns &&
                          result.back() == epilogue.columns;
  if (per_column && epilogue.bias.is_null()) {
    epilogue.bias = planner.ReadDense(other);
  } else if ((whole || per_column) && epilogue.addend.is_null()) {
    epilogue.addend = planner.ReadDense(other);
    epilogue.addend_stride = whole ? epilogue.columns : 0;
  } else {
    return false;
  }
  epilogue.bounds = BoundsOf(AttrsOf<ArithmeticAttrs>(add).activation);
  return true;
}

bool Absorb(Planner& planner, const Node& node, Epilogue& epilogue) {
  if (epilogue.activation.kernel != nullptr) return false;
  if (OnlyReshapes(planner.stage(), node, epilogue.output)) return true;
  const bool clamped = epilogue.bounds != Bounds();
  if (node.type() == OH_NN_OPS_ADD) {
    return !clamped && AbsorbAdd(planner, node, epilogue);
  }
  const std::optional<UnaryFunction> function =
      UnaryFunctionOf(planner.stage(), node);
  if (!function) return false;
  if (function->op == UnaryOp::kClamp && !clamped) {
    epilogue.bounds = {function->alpha, function->beta};
  } else {
    epilogue.activation = function->On(planner.kernels());
  }
  return true;
}

}  // namespace

bool OnlyReshapes(Stage& stage, const Node& node, TensorId x) {
  return SignatureOf(node).Has(kReshapes) && node.inputs[0] == x &&
         (node.inputs.size() == 1 ||
          stage.View(node.inputs[1]).data != nullptr);
}

Bounds BoundsOf(Fuse fuse) {
  Bounds bounds;
  if (fuse != Fuse::kNone) bounds.low = 0;
  if (fuse == Fuse::kRelu6) bounds.high = 6;
  return bounds;
}

std::optional<UnaryFunction> UnaryFunctionOf(Stage& stage, const Node& node) {
  const auto clamp = [](Bounds bounds) {
    return UnaryFunction{UnaryOp::kClamp, bounds.low, bounds.high};
  };
  // The second input, if it is one known number.
  const auto second = [&]() -> std::optional<float> {
    const TensorView& value = stage.View(node.inputs[1]);
    if (value.type != DataType::kFloat32 || value.data == nullptr ||
        value.size() != 1) {
      return std::nullopt;
    }
    return *value.As<float>();
  };
  switch (node.type()) {
    case OH_NN_OPS_RELU:
      return clamp(BoundsOf(Fuse::kRelu));
    case OH_NN_OPS_RELU6:
      return clamp(BoundsOf(Fuse::kRelu6));
    case OH_NN_OPS_CLIP:
      return clamp(
          {AttrsOf<ClipAttrs>(node).min, AttrsOf<ClipAttrs>(node).max});
    case OH_NN_OPS_LEAKY_RELU:
      return {{UnaryOp::kLeakyRelu, AttrsOf<LeakyReluAttrs>(node).slope}};
    case OH_NN_OPS_GELU:
      return {{AttrsOf<GeluAttrs>(node).approximate ? UnaryOp::kGeluTanh
                                                    : UnaryOp::kGelu}};
    case OH_NN_OPS_EXP: {
      const auto [base, scale, shift] = AttrsOf<ExpAttrs>(node);
      if (base != ExpAttrs::kNaturalBase) return std::nullopt;
      return {{UnaryOp::kExp, scale, shift}};
    }
    case OH_NN_OPS_POW: {
      const auto [scale, shift] = AttrsOf<PowAttrs>(node);
      const std::optional<float> power = second();
      if (scale != 1 || shift != 0 || !power || !SuitsPow(*power)) {
        return std::nullopt;
      }
      return {{UnaryOp::kPow, *power}};
    }
    case OH_NN_OPS_PRELU:
      if (const auto slope = second()) return {{UnaryOp::kLeakyRelu, *slope}};
      return std::nullopt;
    case kOpRealFunction: {
      const auto [function, alpha] = AttrsOf<RealFunctionAttrs>(node);
      if (function == RealFunction::kElu) return {{UnaryOp::kElu, alpha}};
      if (function == RealFunction::kSoftplus) return {{UnaryOp::kSoftplus}};
      return std::nullopt;
    }
      // clang-format off
    case OH_NN_OPS_SIGMOID: return {{UnaryOp::kSigmoid}};
    case OH_NN_OPS_TANH: return {{UnaryOp::kTanh}};
    case OH_NN_OPS_SWISH: return {{UnaryOp::kSwish}};
    case OH_NN_OPS_HARD_SIGMOID: return {{UnaryOp::kHardSigmoid}};
    case OH_NN_OPS_HSWISH: return {{UnaryOp::kHardSwish}};
    case OH_NN_OPS_ERF: return {{UnaryOp::kErf}};
    case OH_NN_OPS_SQRT: return {{UnaryOp::kSqrt}};
    case OH_NN_OPS_RSQRT: return {{UnaryOp::kRsqrt}};
    case OH_NN_OPS_RECIPROCAL: return {{UnaryOp::kReciprocal}};
    case OH_NN_OPS_SQUARE: return {{UnaryOp::kSquare}};
    case OH_NN_OPS_ABS: return {{UnaryOp::kAbs}};
    case OH_NN_OPS_NEG: return {{UnaryOp::kNeg}};
    case OH_NN_OPS_CEIL: return {{UnaryOp::kCeil}};
    case OH_NN_OPS_FLOOR: return {{UnaryOp::kFloor}};
    case OH_NN_OPS_LOG: return {{UnaryOp::kLog}};
    case OH_NN_OPS_SIN: return {{UnaryOp::kSin}};
    case OH_NN_OPS_COS: return {{UnaryOp::kCos}};
    default: return std::nullopt;
      // clang-format on
  }
}

void Extend(Planner& planner, Epilogue& epilogue) {
  while (const Node* node = planner.stage().SoleReader(epilogue.output)) {
    if (!Absorb(planner, *node, epilogue)) return;
    planner.Absorb(*node);
    epilogue.output = node->outputs[0];
  }
}

void FinishRow(const Kernels& kernels, float* sums, const Finish& finish,
               const Activation& activation, float* y, int64_t count) {
  static constexpr float kNothing = 0;
  const auto add = [&](const float* term, float* to, Bounds bounds) {
    kernels.binary[static_cast<int>(BinaryOp::kAdd)](
        {sums, 0, 1}, term != nullptr ? Rows{term, 0, 1} : Rows{&kNothing}, to,
        1, count, bounds);
  };
  add(finish.bias, sums, {});
  add(finish.addend, y, finish.bounds);
  activation.Apply(y, count);
}

OutputRows WriteRows(Planner& planner, const Epilogue& epilogue) {
  const TensorView& view = planner.stage().View(epilogue.output);
  const Node* reader = planner.stage().SoleReader(epilogue.output);
  if (reader != nullptr && reader->type() == OH_NN_OPS_CONCAT &&
      view.shape.rank() > 1 && view.shape.back() == epilogue.columns) {
    const Strided place = planner.WriteRows(epilogue.output);
    return {place.ref, place.strides.end()[-2]};
  }
  const Ref ref = planner.Write(epilogue.output).ref;
  if (epilogue.addend_stride != 0) planner.MayOverwrite(epilogue.addend, ref);
  return {ref, epilogue.columns};
}

OutputRows WriteRowsBesideAddend(Planner& planner, const Epilogue& epilogue) {
  if (epilogue.addend.is_null()) return WriteRows(planner, epilogue);
  return {planner.Write(epilogue.output).ref, epilogue.columns};
}

}  // namespace nnrt::cpu
