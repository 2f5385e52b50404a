#include "ops/nn/norm.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/cpu/operators/epilogue.h"
#include "device/cpu/operators/integer/lowering.h"
#include "device/cpu/operators/lines.h"
#include "device/cpu/operators/lowering.h"
#include "ops/nn/transformer.h"

namespace nnrt::cpu {

namespace {

constexpr int64_t kSoftmaxCost = 30;
constexpr int64_t kNormCost = 16;

// Calls body(frame, first, set) for sets of the lines along the axes.
template <typename Body>
void EmitLineSets(Planner& planner, const OpView& op, const char* name,
                  uint32_t axes, int64_t cost, const Body& body) {
  const Lines x = ReadLines(planner, op.node().inputs[0], axes);
  const Ref y = WriteLines(planner, op, axes);
  planner.MayOverwrite(x.ref, y);
  planner.Emit(name, [=](const Frame& frame) {
    frame.workers.ForRanges(
        x.count, x.width * cost, [&](Range lines, int /*thread*/) {
          const int64_t at = lines.begin * x.width;
          body(frame, lines.begin,
               LineSet{frame.Get(x.ref) + at, frame.Get(y) + at, lines.size(),
                       x.width, x.width});
        });
    return absl::OkStatus();
  });
}

// Calls body(frame, line, x, y, width) for each of them.
template <typename Body>
void EmitNorm(Planner& planner, const OpView& op, const char* name,
              uint32_t axes, int64_t cost, const Body& body) {
  EmitLineSets(planner, op, name, axes, cost,
               [=](const Frame& frame, int64_t first, const LineSet& set) {
                 for (int64_t i = 0; i < set.count; ++i) {
                   body(frame, first + i, set.x + i * set.width,
                        set.y + i * set.width, set.width);
                 }
               });
}

// Lines of a few elements share their vectors.
void ShortSoftmax(const Kernels& kernels, const LineSet set) {
  constexpr int64_t kAtOnce = 512;
  const int64_t width = set.width;
  for (int64_t first = 0; first < set.count; first += kAtOnce) {
    const int64_t size = std::min(kAtOnce, set.count - first) * width;
    const float* x = set.x + first * width;
    float* const y = set.y + first * width;
    for (int64_t at = 0; at < size; at += width) {
      float largest = x[at];
      for (int64_t i = 1; i < width; ++i) {
        largest = std::max(largest, x[at + i]);
      }
      for (int64_t i = 0; i < width; ++i) y[at + i] = x[at + i] - largest;
    }
    kernels.unary[static_cast<int>(UnaryOp::kExp)](y, y, size, 1, 0);
    for (int64_t at = 0; at < size; at += width) {
      const float factor = 1 / std::accumulate(y + at, y + at + width, 0.0F);
      for (int64_t i = 0; i < width; ++i) y[at + i] *= factor;
    }
  }
}

uint32_t AxisBit(const OpView& op, int64_t axis) {
  return 1U << *NormalizeAxis("axis", axis, op.shape(0).rank());
}

uint32_t AxesFrom(const OpView& op, int64_t first) {
  return (1U << op.shape(0).rank()) - AxisBit(op, first);
}

void Softmax(const Kernels& kernels, const LineSet& set) {
  if (set.width < 8) return ShortSoftmax(kernels, set);
  kernels.softmax(set, 1, {});
}

void EmitByteSoftmax(Planner& planner, const OpView& op, const ByteEnds& ends) {
  constexpr int64_t kNearFloats = 2048;
  const int64_t width = op.shape(0).back();
  const int64_t at_once = CeilDiv(kNearFloats, width);
  const Ref x = planner.ReadDense(op.node().inputs[0]);
  const Ref y = planner.Write(op.node().outputs[0]).ref;
  const ThreadScratch scratch = planner.ScratchPerThread(at_once * width);
  planner.Emit(
      "integer softmax", [=, count = op.output().size() / width,
                          kernels = &planner.kernels()](const Frame& frame) {
        frame.workers.ForRanges(
            count, width * kSoftmaxCost, [&](Range lines, int thread) {
              float* const reals = scratch.Get(frame, thread);
              for (int64_t first = lines.begin; first < lines.end;
                   first += at_once) {
                const int64_t taken = std::min(at_once, lines.end - first);
                ends.Load(frame.Get<uint8_t>(x) + first * width, taken * width,
                          reals);
                Softmax(*kernels, {reals, reals, taken, width, width});
                ends.Store(reals, taken * width,
                           frame.Get<uint8_t>(y) + first * width);
              }
            });
        return absl::OkStatus();
      });
}

bool LowerSoftmax(Planner& planner, const OpView& op) {
  const uint32_t axis = AxisBit(op, AttrsOf<SoftmaxAttrs>(op.node()).axis);
  if (const auto ends = ByteEnds::Of(op);
      ends && op.shape(0).rank() > 0 && axis == AxisBit(op, -1)) {
    EmitByteSoftmax(planner, op, *ends);
    return true;
  }
  if (!IsFloat32(op.input(0))) return false;
  EmitLineSets(planner, op, "softmax", axis, kSoftmaxCost,
               [kernels = &planner.kernels()](
                   const Frame& /*frame*/, int64_t /*first*/,
                   const LineSet& set) { Softmax(*kernels, set); });
  return true;
}

bool LowerLogSoftmax(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  EmitNorm(planner, op, "log softmax",
           AxisBit(op, AttrsOf<LogSoftmaxAttrs>(op.node()).axis), kSoftmaxCost,
           [kernel = planner.kernels().log_softmax](
               const Frame& /*frame*/, int64_t /*line*/, const float* x,
               float* y, int64_t width) { kernel(x, y, width); });
  return true;
}

bool LowerLayerNorm(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  const auto& attrs = AttrsOf<LayerNormAttrs>(op.node());
  const Ref gamma = planner.ReadDense(op.node().inputs[1]);
  const Ref beta = planner.ReadDense(op.node().inputs[2]);
  EmitLineSets(
      planner, op, "layer norm", AxesFrom(op, attrs.axis), kNormCost,
      [=, epsilon = attrs.epsilon, kernel = planner.kernels().layer_norm](
          const Frame& frame, int64_t /*first*/, const LineSet& set) {
        kernel(set, frame.Get(gamma), frame.Get(beta), epsilon);
      });
  return true;
}

bool LowerInstanceNorm(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  const int axis = BuilderOf(op.node()).ChannelAxis(op, 0);
  const Ref gamma = planner.ReadDense(op.node().inputs[1]);
  const Ref beta = planner.ReadDense(op.node().inputs[2]);
  EmitNorm(planner, op, "instance norm", AxesFrom(op, 1) - AxisBit(op, axis),
           kNormCost,
           [=, channels = op.shape(0)[axis],
            epsilon = AttrsOf<InstanceNormAttrs>(op.node()).epsilon,
            kernel = planner.kernels().instance_norm](
               const Frame& frame, int64_t line, const float* x, float* y,
               int64_t width) {
             kernel({x, y, 1, width}, frame.Get(gamma) + line % channels,
                    frame.Get(beta) + line % channels, epsilon);
           });
  return true;
}

bool LowerL2Normalize(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  const auto& attrs = AttrsOf<L2NormalizeAttrs>(op.node());
  const double least =
      std::max(L2NormalizeAttrs::kDefaultEpsilon, attrs.epsilon);
  EmitNorm(
      planner, op, "l2 norm", *attrs.Mask(op.shape(0).rank()), kNormCost,
      [=, bounds = BoundsOf(attrs.activation), kernels = &planner.kernels()](
          const Frame& /*frame*/, int64_t /*line*/, const float* x, float* y,
          int64_t width) {
        // With the sum first, this keeps NaN.
        const auto factor = static_cast<float>(
            1 / std::sqrt(std::max(kernels->sum_of_squares(x, width), least)));
        kernels->binary[static_cast<int>(BinaryOp::kMul)]({x, 0, 1}, {&factor},
                                                          y, 1, width, bounds);
      });
  return true;
}

bool LowerRmsNorm(Planner& planner, const OpView& op) {
  if (!IsFloat32(op.input(0))) return false;
  const Ref gamma =
      op.has_input(1) ? planner.ReadDense(op.node().inputs[1]) : Ref();
  EmitNorm(
      planner, op, "rms norm", AxisBit(op, -1), kNormCost,
      [=, epsilon = AttrsOf<RmsNormAttrs>(op.node()).epsilon,
       kernels = &planner.kernels()](const Frame& frame, int64_t /*line*/,
                                     const float* x, float* y, int64_t width) {
        const double square =
            kernels->sum_of_squares(x, width) / static_cast<double>(width);
        const auto factor = static_cast<float>(1 / std::sqrt(square + epsilon));
        const BinaryKernel times =
            kernels->binary[static_cast<int>(BinaryOp::kMul)];
        times({x, 0, 1}, {&factor}, y, 1, width, {});
        if (gamma.is_null()) return;
        times({y, 0, 1}, {frame.Get(gamma), 0, 1}, y, 1, width, {});
      });
  return true;
}

bool LowerLrn(Planner& planner, const OpView& op) {
  constexpr int64_t kMostChannels = 2048;
  constexpr int64_t kMostRadius = 32;
  const auto& attrs = AttrsOf<LrnAttrs>(op.node());
  const int axis = BuilderOf(op.node()).ChannelAxis(op, 0);
  if (!IsFloat32(op.input(0)) || op.shape(0)[axis] > kMostChannels ||
      attrs.radius > kMostRadius || !SuitsPow(attrs.beta)) {
    return false;
  }
  EmitNorm(planner, op, "lrn", AxisBit(op, axis), 2 * kSoftmaxCost,
           [attrs, kernels = &planner.kernels()](
               const Frame& /*frame*/, int64_t /*line*/, const float* x,
               float* y, int64_t width) {
             const auto combine = [&](BinaryOp function, const float* a, Rows b,
                                      float* to) {
               kernels->binary[static_cast<int>(function)]({a, 0, 1}, b, to, 1,
                                                           width, {});
             };
             float squares[kMostChannels + 2 * kMostRadius];
             float factors[kMostChannels];
             std::fill_n(squares, attrs.radius, 0.0F);
             std::fill_n(squares + attrs.radius + width, attrs.radius, 0.0F);
             combine(BinaryOp::kMul, x, {x, 0, 1}, squares + attrs.radius);
             kernels->sum_pool({squares, 1, 0, 2 * attrs.radius + 1, 1, width},
                               attrs.alpha, factors, {});
             combine(BinaryOp::kAdd, factors, {&attrs.bias}, factors);
             kernels->unary[static_cast<int>(UnaryOp::kPow)](
                 factors, factors, width, -attrs.beta, 0);
             combine(BinaryOp::kMul, x, {factors, 0, 1}, y);
           });
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_LRN, LowerLrn},
    {OH_NN_OPS_SOFTMAX, LowerSoftmax},
    {OH_NN_OPS_LOG_SOFTMAX, LowerLogSoftmax},
    {OH_NN_OPS_LAYER_NORM, LowerLayerNorm},
    {OH_NN_OPS_INSTANCE_NORM, LowerInstanceNorm},
    {OH_NN_OPS_L2_NORMALIZE, LowerL2Normalize},
    {kOpRmsNorm, LowerRmsNorm},
};

}  // namespace

Lowerings NormLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
