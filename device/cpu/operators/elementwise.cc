#include <cmath>
#include <utility>

#include "device/cpu/operators/formula.h"
#include "device/cpu/operators/integer/lowering.h"
#include "device/cpu/operators/lowering.h"
#include "ops/elementwise/affine.h"
#include "ops/elementwise/functions.h"
#include "ops/nn/norm.h"

namespace nnrt::cpu {

namespace {

bool LowerCast(Planner& planner, const OpView& op) {
  if (op.input(1).data == nullptr) return false;
  const Strided x = Strided::Dense(planner.ReadDense(op.node().inputs[0]),
                                   op.input(0).type, op.shape(0));
  const Strided y = planner.Write(op.node().outputs[0]);
  planner.Emit("cast", [=, kernels = &planner.kernels(),
                        bytes = &BestIntegerKernels(),
                        loop = MatrixLoop({1, op.output().size()})](
                           const Frame& frame) {
    loop.Run(frame.workers, kMoveCost, [&](const MatrixLoop::Piece& piece) {
      const Ref from = x.At(piece.columns.begin);
      const Ref to = y.At(piece.columns.begin);
      const int64_t count = piece.columns.size();
      if (x.type == DataType::kFloat16 && y.type == DataType::kFloat32) {
        kernels->widen(frame.Get<uint16_t>(from), frame.Get(to), count);
      } else if (x.type == DataType::kFloat32 && y.type == DataType::kFloat16) {
        kernels->narrow(frame.Get(from), frame.Get<uint16_t>(to), count);
      } else if (kEightBits.Has(x.type) && y.type == DataType::kFloat32) {
        bytes->dequantize(frame.Get<uint8_t>(from), CodeOf(x.type, 0), 1,
                          frame.Get(to), count);
      } else if (x.type == DataType::kBool && y.type == DataType::kFloat32) {
        bytes->flags_to_floats(frame.Get<uint8_t>(from), frame.Get(to), count);
      } else if (x.type == DataType::kInt32 && y.type == DataType::kFloat32) {
        bytes->sums_to_floats(frame.Get<int32_t>(from), frame.Get(to), count);
      } else {
        ConvertElements(x.type, frame.Get<void>(from), y.type,
                        frame.Get<void>(to), count);
      }
    });
    return absl::OkStatus();
  });
  return true;
}

bool LowerFunction(Planner& planner, const OpView& op) {
  return LowerChain(planner, op) || LowerWholeNumbers(planner, op);
}

bool LowerMul(Planner& planner, const OpView& op) {
  return LowerGatedConv(planner, op) || LowerFunction(planner, op);
}

// Scale and BatchNorm see x as [outer, weights, inner].
class Affine {
 public:
  Affine(Planner& planner, const OpView& op, int first_axis) {
    const int64_t outer = op.shape(0).Product(0, first_axis);
    const int64_t weights = op.input(1).size();
    shape_ = {outer, weights, op.input(0).size() / outer / weights};
    x_ = formula_.Operand(Strided::Dense(planner.ReadDense(op.node().inputs[0]),
                                         DataType::kFloat32, shape_));
  }

  void Apply(BinaryOp function, Ref weights, Bounds bounds = {}) {
    x_ = formula_.Apply(
        {.binary = function, .bounds = bounds}, x_,
        formula_.Operand({weights, DataType::kFloat32, shape_, {0, 1, 0}}));
  }
  // It takes the activations after the node too.
  void EmitWithBias(Planner& planner, const OpView& op, Fuse fuse) && {
    Epilogue epilogue = {.output = op.node().outputs[0],
                         .bounds = BoundsOf(fuse)};
    Extend(planner, epilogue);
    Apply(BinaryOp::kAdd, planner.ReadDense(op.node().inputs[2]),
          epilogue.bounds);
    if (epilogue.activation.kernel != nullptr) {
      x_ = formula_.Apply({epilogue.activation}, x_, x_);
    }
    formula_.Store(x_, Strided::Dense(planner.Write(epilogue.output).ref,
                                      DataType::kFloat32, shape_));
    std::move(formula_).Emit(planner);
  }

 private:
  Shape shape_;
  Formula formula_;
  Formula::Value x_;
};

bool LowerScale(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  const auto& attrs = AttrsOf<ScaleAttrs>(op.node());
  Affine affine(planner, op, *FirstWeightAxis(op, attrs.axis));
  affine.Apply(BinaryOp::kMul, planner.ReadDense(op.node().inputs[1]));
  std::move(affine).EmitWithBias(planner, op, attrs.activation);
  return true;
}

bool LowerBatchNorm(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  const Node& node = op.node();
  const Ref scales = planner.ReadDense(node.inputs[1]);
  const Ref variances = planner.ReadDense(node.inputs[4]);
  const Ref factors = planner.Scratch(op.input(1).bytes());
  planner.Emit("binary", [=, channels = op.input(1).size(),
                          epsilon =
                              double{AttrsOf<BatchNormAttrs>(node).epsilon}](
                             const Frame& frame) {
    for (int64_t c = 0; c < channels; ++c) {
      frame.Get(factors)[c] = static_cast<float>(
          frame.Get(scales)[c] / std::sqrt(frame.Get(variances)[c] + epsilon));
    }
    return absl::OkStatus();
  });
  Affine affine(planner, op, op.shape(0).rank() - 1);
  affine.Apply(BinaryOp::kSub, planner.ReadDense(node.inputs[3]));
  affine.Apply(BinaryOp::kMul, factors);
  std::move(affine).EmitWithBias(planner, op, Fuse::kNone);
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_ADD, LowerFunction},
    {OH_NN_OPS_SUB, LowerFunction},
    {OH_NN_OPS_MUL, LowerMul},
    {OH_NN_OPS_DIV, LowerFunction},
    {OH_NN_OPS_BIAS_ADD, LowerFunction},
    {OH_NN_OPS_MAXIMUM, LowerFunction},
    {OH_NN_OPS_MINIMUM, LowerFunction},
    {OH_NN_OPS_SQUARED_DIFFERENCE, LowerFunction},
    {OH_NN_OPS_PRELU, LowerFunction},
    {OH_NN_OPS_SCALE, LowerScale},
    {OH_NN_OPS_BATCH_NORM, LowerBatchNorm},
    {OH_NN_OPS_CAST, LowerCast},
    {OH_NN_OPS_ABS, LowerFunction},
    {OH_NN_OPS_CEIL, LowerFunction},
    {OH_NN_OPS_CLIP, LowerFunction},
    {OH_NN_OPS_COS, LowerFunction},
    {OH_NN_OPS_FLOOR, LowerFunction},
    {OH_NN_OPS_LOG, LowerFunction},
    {OH_NN_OPS_SIN, LowerFunction},
    {kOpRealFunction, LowerFunction},
    {OH_NN_OPS_ERF, LowerFunction},
    {OH_NN_OPS_EXP, LowerFunction},
    {OH_NN_OPS_GELU, LowerFunction},
    {OH_NN_OPS_HARD_SIGMOID, LowerFunction},
    {OH_NN_OPS_HSWISH, LowerFunction},
    {OH_NN_OPS_LEAKY_RELU, LowerFunction},
    {OH_NN_OPS_NEG, LowerFunction},
    {OH_NN_OPS_POW, LowerChain},
    {OH_NN_OPS_RECIPROCAL, LowerFunction},
    {OH_NN_OPS_RELU, LowerFunction},
    {OH_NN_OPS_RELU6, LowerFunction},
    {OH_NN_OPS_RSQRT, LowerFunction},
    {OH_NN_OPS_SIGMOID, LowerFunction},
    {OH_NN_OPS_SQRT, LowerFunction},
    {OH_NN_OPS_SQUARE, LowerFunction},
    {OH_NN_OPS_SWISH, LowerFunction},
    {OH_NN_OPS_TANH, LowerFunction},
};

}  // namespace

Lowerings ElementwiseLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
