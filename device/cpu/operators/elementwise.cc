#include <cmath>
#include <utility>

#include "device/cpu/operators/epilogue.h"
#include "device/cpu/operators/integer/lowering.h"
#include "device/cpu/operators/lowering.h"
#include "ops/elementwise/affine.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/functions.h"
#include "ops/nn/norm.h"

namespace nnrt::cpu {

namespace {

constexpr int64_t kUnaryCost = 16;

bool LowerUnary(Planner& planner, const OpView& op) {
  const std::optional<UnaryFunction> function = UnaryFunctionOf(op.node());
  if (!IsFloat32(op.input(0)) || !function) return false;
  const Ref x = planner.ReadDense(op.node().inputs[0]);
  const Ref y = planner.Write(op.node().outputs[0]).ref;
  planner.MayOverwrite(x, y);
  planner.Emit("unary", [=, f = function->On(planner.kernels()),
                         loop = MatrixLoop({1, op.output().size()})](
                            const Frame& frame) {
    loop.Run(frame.workers, kUnaryCost, [&](const MatrixLoop::Piece& piece) {
      const Range range = piece.columns;
      f.kernel(frame.Get(x) + range.begin, frame.Get(y) + range.begin,
               range.size(), f.alpha, f.beta);
    });
    return absl::OkStatus();
  });
  return true;
}

bool LowerCast(Planner& planner, const OpView& op) {
  if (op.input(1).data == nullptr) return false;
  const Strided x = Strided::Dense(planner.ReadDense(op.node().inputs[0]),
                                   op.input(0).type, op.shape(0));
  const Strided y = planner.Write(op.node().outputs[0]);
  planner.Emit("cast", [=, kernels = &planner.kernels(),
                        bytes = &BestIntegerKernels(),
                        loop = MatrixLoop({1, op.output().size()})](
                           const Frame& frame) {
    loop.Run(frame.workers, kUnaryCost, [&](const MatrixLoop::Piece& piece) {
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
      } else {
        ConvertElements(x.type, frame.Get<void>(from), y.type,
                        frame.Get<void>(to), count);
      }
    });
    return absl::OkStatus();
  });
  return true;
}

// An operand as if it had the output's shape. Along the last axis that varies,
// it steps by 0 or 1.
Strided ReadOperand(Planner& planner, TensorId id, const Shape& output) {
  Strided value = planner.Read(id);
  Dims extents = output.dims();
  Dims strides = value.StridesAs(output);
  Coalesce(extents, {&strides}, 1);
  if (strides.back() != 0 && strides.back() != 1) {
    value = Strided::Dense(planner.ReadDense(id), value.type, value.shape);
  }
  return {value.ref, value.type, output, value.StridesAs(output)};
}

// All three have one shape, and `y` is dense.
void EmitBinary(Planner& planner, BinaryOp function, Strided a, Strided b,
                Strided y, const Epilogue& epilogue = {}) {
  Dims extents = y.shape.dims();
  Coalesce(extents, {&a.strides, &b.strides, &y.strides}, 2);
  const BinaryKernel kernel =
      planner.kernels().binary[static_cast<int>(function)];
  planner.Emit("binary", [=, loop = MatrixLoop(extents)](const Frame& frame) {
    loop.Run(frame.workers, kMoveCost, [&](const MatrixLoop::Piece& piece) {
      const auto rows_of = [&](const Strided& value) -> Rows {
        return {frame.Get(value.ref) + loop.Offset(piece, value.strides),
                value.strides.end()[-2], value.strides.back()};
      };
      float* const out = frame.Get(y.ref) + loop.Offset(piece, y.strides);
      kernel(rows_of(a), rows_of(b), out, piece.rows.size(),
             piece.columns.size(), epilogue.bounds);
      epilogue.activation.Apply(out, piece.rows.size() * piece.columns.size());
    });
    return absl::OkStatus();
  });
}

// The last step of a node, which takes the activations after it too.
void EmitResult(Planner& planner, const OpView& op, BinaryOp function,
                const Strided& a, const Strided& b, Fuse fuse) {
  Epilogue epilogue = {.output = op.node().outputs[0],
                       .bounds = BoundsOf(fuse)};
  Extend(planner, epilogue);
  const Strided y =
      Strided::Dense(planner.Write(epilogue.output).ref, a.type, a.shape);
  for (const Strided* input : {&a, &b}) {
    if (input->IsDense()) planner.MayOverwrite(input->ref, y.ref);
  }
  EmitBinary(planner, function, a, b, y, epilogue);
}

// Scale and BatchNorm see x as [outer, weights, inner].
class Affine {
 public:
  Affine(Planner& planner, const OpView& op, int first_axis) {
    const int64_t outer = op.shape(0).Product(0, first_axis);
    const int64_t weights = op.input(1).size();
    x_ = Strided::Dense(planner.ReadDense(op.node().inputs[0]),
                        DataType::kFloat32,
                        {outer, weights, op.input(0).size() / outer / weights});
    partial_ =
        Strided::Dense(planner.Scratch(op.input(0).bytes()), x_.type, x_.shape);
  }

  void Apply(Planner& planner, BinaryOp function, Ref weights) {
    EmitBinary(planner, function, std::exchange(x_, partial_), Spread(weights),
               partial_);
  }
  void AddBias(Planner& planner, const OpView& op, Fuse fuse) const {
    EmitResult(planner, op, BinaryOp::kAdd, x_,
               Spread(planner.ReadDense(op.node().inputs[2])), fuse);
  }

 private:
  Strided Spread(Ref weights) const {
    return {weights, partial_.type, partial_.shape, {0, 1, 0}};
  }

  Strided x_;
  Strided partial_;
};

bool LowerScale(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  const auto& attrs = AttrsOf<ScaleAttrs>(op.node());
  Affine affine(planner, op, *FirstWeightAxis(op, attrs.axis));
  affine.Apply(planner, BinaryOp::kMul, planner.ReadDense(op.node().inputs[1]));
  affine.AddBias(planner, op, attrs.activation);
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
  affine.Apply(planner, BinaryOp::kSub, planner.ReadDense(node.inputs[3]));
  affine.Apply(planner, BinaryOp::kMul, factors);
  affine.AddBias(planner, op, Fuse::kNone);
  return true;
}

template <BinaryOp kFunction, bool kFuses = false>
bool LowerBinary(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0)) || !IsFloat32(op.input(1))) return false;
  const Strided a =
      ReadOperand(planner, op.node().inputs[0], op.output().shape);
  const Strided b =
      ReadOperand(planner, op.node().inputs[1], op.output().shape);
  EmitResult(
      planner, op, kFunction, a, b,
      kFuses ? AttrsOf<ArithmeticAttrs>(op.node()).activation : Fuse::kNone);
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_ADD, LowerBinary<BinaryOp::kAdd, true>},
    {OH_NN_OPS_SUB, LowerBinary<BinaryOp::kSub, true>},
    {OH_NN_OPS_MUL, LowerBinary<BinaryOp::kMul, true>},
    {OH_NN_OPS_DIV, LowerBinary<BinaryOp::kDiv, true>},
    {OH_NN_OPS_BIAS_ADD, LowerBinary<BinaryOp::kAdd>},
    {OH_NN_OPS_MAXIMUM, LowerBinary<BinaryOp::kMax>},
    {OH_NN_OPS_MINIMUM, LowerBinary<BinaryOp::kMin>},
    {OH_NN_OPS_SQUARED_DIFFERENCE, LowerBinary<BinaryOp::kSquaredDifference>},
    {OH_NN_OPS_PRELU, LowerBinary<BinaryOp::kPRelu>},
    {OH_NN_OPS_SCALE, LowerScale},
    {OH_NN_OPS_BATCH_NORM, LowerBatchNorm},
    {OH_NN_OPS_CAST, LowerCast},
    {OH_NN_OPS_ABS, LowerUnary},
    {OH_NN_OPS_CEIL, LowerUnary},
    {OH_NN_OPS_CLIP, LowerUnary},
    {OH_NN_OPS_COS, LowerUnary},
    {OH_NN_OPS_FLOOR, LowerUnary},
    {OH_NN_OPS_LOG, LowerUnary},
    {OH_NN_OPS_SIN, LowerUnary},
    {kOpRealFunction, LowerUnary},
    {OH_NN_OPS_ERF, LowerUnary},
    {OH_NN_OPS_EXP, LowerUnary},
    {OH_NN_OPS_GELU, LowerUnary},
    {OH_NN_OPS_HARD_SIGMOID, LowerUnary},
    {OH_NN_OPS_HSWISH, LowerUnary},
    {OH_NN_OPS_LEAKY_RELU, LowerUnary},
    {OH_NN_OPS_NEG, LowerUnary},
    {OH_NN_OPS_RECIPROCAL, LowerUnary},
    {OH_NN_OPS_RELU, LowerUnary},
    {OH_NN_OPS_RELU6, LowerUnary},
    {OH_NN_OPS_RSQRT, LowerUnary},
    {OH_NN_OPS_SIGMOID, LowerUnary},
    {OH_NN_OPS_SQRT, LowerUnary},
    {OH_NN_OPS_SQUARE, LowerUnary},
    {OH_NN_OPS_SWISH, LowerUnary},
    {OH_NN_OPS_TANH, LowerUnary},
};

}  // namespace

Lowerings ElementwiseLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
