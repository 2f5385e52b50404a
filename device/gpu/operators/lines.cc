// Reductions and norms.
#include "device/gpu/operators/lines.h"

#include <algorithm>
#include <bit>
#include <optional>

#include "device/gpu/operators/elementwise.h"
#include "device/gpu/operators/kernel.h"
#include "device/gpu/operators/lowering.h"
#include "ops/nn/norm.h"
#include "ops/nn/transformer.h"
#include "ops/reduce/largest.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/series.h"

namespace nnrt::gpu {

namespace {

// A tensor with the axes that its lines run along moved to the end.
struct Lines {
  Lines(const Strided& x, uint32_t axes) {
    for (const bool is_along : {false, true}) {
      for (int axis = 0; axis < x.shape.rank(); ++axis) {
        if (HasAxis(axes, axis) != is_along) continue;
        order.push_back(axis);
        (is_along ? length : count) *= x.shape[axis];
        if (is_along && x.shape[axis] > 1) is_contiguous = x.strides[axis] == 1;
      }
    }
    value = Permuted(x, order);
  }

  Dims order;
  Strided value;
  int64_t count = 1;
  int64_t length = 1;
  bool is_contiguous = true;
};

// A team for each line pays unless there are enough that lie side by side.
bool TakesTeams(const Adapter& adapter, const Lines& lines) {
  constexpr int64_t kLeastLength = 16;
  constexpr int64_t kMostForOneThread = 1024;
  return lines.is_contiguous ? lines.length >= 2 * kLeastLength
                             : lines.length > kMostForOneThread ||
                                   (lines.length >= kLeastLength &&
                                    lines.count < adapter.busy_threads());
}

// `tail` is in the lines' order.
void EmitLines(Planner& planner, int32_t function, const Lines& lines,
               bool by_team, const Tail& tail, LineArgs args,
               const std::optional<Strided>& centres = std::nullopt) {
  // So many lines side by side fill a read of memory.
  constexpr int64_t kNeighbours = 8;
  const int64_t shares = lines.count * args.parts;
  const int64_t teams = !by_team ? 0 : lines.is_contiguous ? 1 : kNeighbours;
  const int64_t threads = by_team ? planner.adapter().TeamThreads(
                                        CeilDiv(shares, teams),
                                        teams * CeilDiv(args.part_length, 4))
                                  : Kernel::kUsualThreads;
  const int64_t in_group = by_team ? teams : threads;
  const int64_t row = by_team ? lines.length : 1;
  Kernel kernel(planner, Shader::kLines, threads);
  kernel.Bind(1, lines.value, row);
  if (centres) kernel.Bind(2, *centres, 1);
  kernel.Bind(tail, function >= kSoftmax ? row : 1);
  kernel.SetOptions({function, teams});
  args.lines = Int(lines.count);
  args.line_length = Int(lines.length);
  kernel.Emit(
      args, CeilDiv(shares, in_group), kMoveFlops * lines.count * lines.length,
      3 * args.part_length / (by_team ? 4 * threads / teams : 1) + 4 * threads);
}

// Long lines are cut, and their parts reduced in turn.
void EmitReduction(Planner& planner, int32_t function, const Lines& lines,
                   const Tail& tail,
                   const std::optional<Strided>& centres = std::nullopt) {
  const bool by_team = TakesTeams(planner.adapter(), lines);
  const int64_t part_length = !by_team              ? 64
                              : lines.is_contiguous ? 1 << 14
                                                    : 1 << 10;
  const int64_t parts = CeilDiv(lines.length, part_length);
  if (parts <= 1) {
    return EmitLines(planner, function, lines, by_team, tail,
                     {.parts = 1, .part_length = Int(lines.length)}, centres);
  }
  const Strided partials = planner.Temporary({lines.count, parts});
  EmitLines(planner, function, lines, by_team, {.result = partials},
            {.parts = Int(parts), .part_length = Int(part_length)}, centres);
  EmitReduction(planner, function == kSquares ? kSum : function,
                Lines(partials, 2), tail);
}

// They are masks and tokens, whose lines are short.
void EmitIntegerLines(Planner& planner, int32_t function, const Lines& lines,
                      const Strided& y) {
  Kernel kernel(planner, Shader::kScalar);
  kernel.Bind(0, y, 1);
  kernel.Bind(1, lines.value, 1);
  kernel.SetOptions({function, true});
  kernel.Emit(
      ElementArgs{.count = Int(lines.count), .width = Int(lines.length)},
      CeilDiv(lines.count, Kernel::kUsualThreads),
      kMoveFlops * lines.count * lines.length, lines.length + 1);
}

// A longer line would keep its one thread busy for too long.
const char* RefuseLongIntegers(const OpView& op) {
  constexpr int64_t kMostElements = 1 << 15;
  return !IsFloat(op.input(0).type) && op.input(0).size() > kMostElements
             ? "the GPU reduces only small tensors of integers"
             : "";
}

const char* RefuseReduction(const OpView& op) {
  return !IsFloat(op.input(0).type) &&
                 AttrsOf<ReduceAttrs>(op.node()).Factor() != 1
             ? "the GPU has no factor for integers"
             : RefuseLongIntegers(op);
}

template <int32_t kFunction>
void LowerReduction(Planner& planner, const OpView& op) {
  const Lines lines(planner.Read(op.node().inputs[0]), *ReducedAxes(op));
  if (!IsFloat(op.input(0).type)) {
    return EmitIntegerLines(planner, kFunction, lines,
                            planner.Write(op.node().outputs[0]));
  }
  Tail tail;
  if (op.node().type() == OH_NN_OPS_REDUCE_MEAN) {
    tail.Add(kQuotient, static_cast<float>(lines.length));
  }
  if (kFunction == kSquares) tail.Add(kRoot);
  if (const float factor = AttrsOf<ReduceAttrs>(op.node()).Factor();
      factor != 1) {
    tail.Add(kProduct, factor);
  }
  Complete(planner, op, tail);
  EmitReduction(planner, kFunction, lines, tail);
}

uint32_t AxisBit(const OpView& op, int64_t axis) {
  return 1U << *NormalizeAxis("axis", axis, op.shape(0).rank());
}

uint32_t AxesFrom(const OpView& op, int64_t axis) {
  return (1U << op.shape(0).rank()) - AxisBit(op, axis);
}

void LowerArgMax(Planner& planner, const OpView& op) {
  const Lines lines(planner.Read(op.node().inputs[0]),
                    AxisBit(op, AttrsOf<ArgMaxAttrs>(op.node()).axis));
  const Strided y = planner.Write(op.node().outputs[0]);
  if (!IsFloat(op.input(0).type)) {
    return EmitIntegerLines(planner, kPlaceOfLargest, lines, y);
  }
  EmitLines(planner, kPlaceOfLargest, lines,
            TakesTeams(planner.adapter(), lines), {.result = y},
            {.parts = 1, .part_length = Int(lines.length)});
}

void LowerCumulate(Planner& planner, const OpView& op) {
  const Lines lines(planner.Read(op.node().inputs[0]),
                    AxisBit(op, op.input(1).Int(0)));
  EmitIntegerLines(planner, kRunningSum, lines,
                   Permuted(planner.Write(op.node().outputs[0]), lines.order));
}

const char* RefuseOtherSeries(const OpView& op) {
  const auto& attrs = AttrsOf<CumulateAttrs>(op.node());
  return attrs.product || attrs.exclusive || attrs.reverse
             ? "the GPU has only the plain running sum"
             : RefuseLongIntegers(op);
}

const char* RefuseSeveral(const OpView& op) {
  const auto& attrs = AttrsOf<ArgMaxAttrs>(op.node());
  return attrs.top_k != 1 || attrs.out_max_value
             ? "the GPU finds only the index of the largest"
             : RefuseLongIntegers(op);
}

void EmitNorm(Planner& planner, const OpView& op, int32_t function,
              uint32_t axes, Tail tail = {}, float epsilon = 0) {
  const Lines lines(planner.Read(op.node().inputs[0]), axes);
  Complete(planner, op, tail);
  for (Strided& operand : tail.operands) {
    operand = Permuted(operand, lines.order);
  }
  tail.result = Permuted(tail.result, lines.order);
  EmitLines(planner, function, lines, TakesTeams(planner.adapter(), lines),
            tail,
            {.parts = 1, .part_length = Int(lines.length), .epsilon = epsilon});
}

// With the scale and the offset, which have the result's shape.
void EmitStandardized(Planner& planner, const OpView& op, uint32_t axes,
                      float epsilon, const Strided& scale,
                      const Strided& offset) {
  const Strided x = planner.Read(op.node().inputs[0]);
  const Lines lines(x, axes);
  Tail tail;
  // An image's few long lines would leave most of the device idle.
  const bool is_long = lines.length > (lines.is_contiguous ? 1 << 15 : 1 << 8);
  if (is_long) {
    Shape one_each = x.shape;
    for (int axis = 0; axis < x.shape.rank(); ++axis) {
      if (HasAxis(axes, axis)) one_each[axis] = 1;
    }
    Tail mean = {.result = planner.Temporary(one_each)};
    mean.Add(kQuotient, static_cast<float>(lines.length));
    Tail variance = mean;
    variance.result = planner.Temporary(one_each);
    EmitReduction(planner, kSum, lines, mean);
    EmitReduction(planner, kSquares, lines, variance, mean.result);
    tail.Add(kDifference, BroadcastTo(mean.result, x.shape));
    tail.Add(kOverRoot, BroadcastTo(variance.result, x.shape), epsilon);
  }
  tail.Add(kProduct, scale);
  tail.Add(kSum, offset);
  if (!is_long) return EmitNorm(planner, op, kStandardize, axes, tail, epsilon);
  Complete(planner, op, tail);
  EmitTail(planner, x, tail);
}

// An input's elements, as if they had the axes of x from `first` up to `end`.
Strided ReadAlong(Planner& planner, const OpView& op, int input, int first,
                  int end) {
  const TensorId id = op.node().inputs[input];
  const Shape& shape = op.shape(0);
  const Ref dense = planner.ReadDense(id);
  return BroadcastTo(
      Strided::Dense(
          dense, planner.Peek(id).type,
          shape.Slice(first, end).Append(Shape(Dims(shape.rank() - end, 1)))),
      shape);
}

void LowerLayerNorm(Planner& planner, const OpView& op) {
  const auto& attrs = AttrsOf<LayerNormAttrs>(op.node());
  const uint32_t axes = AxesFrom(op, attrs.axis);
  const auto weights = [&](int input) {
    return ReadAlong(planner, op, input, std::countr_zero(axes),
                     op.shape(0).rank());
  };
  EmitStandardized(planner, op, axes, attrs.epsilon, weights(1), weights(2));
}

void LowerInstanceNorm(Planner& planner, const OpView& op) {
  const int axis = BuilderOf(op.node()).ChannelAxis(op, 0);
  const auto weights = [&](int input) {
    return ReadAlong(planner, op, input, axis, axis + 1);
  };
  EmitStandardized(planner, op, AxesFrom(op, 1) - (1U << axis),
                   AttrsOf<InstanceNormAttrs>(op.node()).epsilon, weights(1),
                   weights(2));
}

void LowerRmsNorm(Planner& planner, const OpView& op) {
  const int rank = op.shape(0).rank();
  Tail tail;
  if (op.has_input(1)) {
    tail.Add(kProduct, ReadAlong(planner, op, 1, rank - 1, rank));
  }
  EmitNorm(planner, op, kOverRootMean, AxisBit(op, -1), tail,
           AttrsOf<RmsNormAttrs>(op.node()).epsilon);
}

void LowerL2Normalize(Planner& planner, const OpView& op) {
  const auto& attrs = AttrsOf<L2NormalizeAttrs>(op.node());
  Tail tail;
  tail.Activate(attrs.activation);
  EmitNorm(planner, op, kOverLength, *attrs.Mask(op.shape(0).rank()), tail,
           std::max(attrs.epsilon, L2NormalizeAttrs::kDefaultEpsilon));
}

template <int32_t kFunction, typename Attrs>
void LowerSoftmax(Planner& planner, const OpView& op) {
  EmitNorm(planner, op, kFunction, AxisBit(op, AttrsOf<Attrs>(op.node()).axis));
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_ARG_MAX, LowerArgMax, kArithmeticTypes, Lowering::kNoLists,
     RefuseSeveral},
    {OH_NN_OPS_INSTANCE_NORM, LowerInstanceNorm},
    {OH_NN_OPS_L2_NORMALIZE, LowerL2Normalize},
    {OH_NN_OPS_LAYER_NORM, LowerLayerNorm},
    {OH_NN_OPS_LOG_SOFTMAX, LowerSoftmax<kLogSoftmax, LogSoftmaxAttrs>},
    {OH_NN_OPS_REDUCE_L2, LowerReduction<kSquares>, kFloatTypes, 1},
    {OH_NN_OPS_REDUCE_MAX, LowerReduction<kLarger>, kArithmeticTypes, 1,
     RefuseReduction},
    {OH_NN_OPS_REDUCE_MEAN, LowerReduction<kSum>, kFloatTypes, 1},
    {OH_NN_OPS_REDUCE_MIN, LowerReduction<kSmaller>, kArithmeticTypes, 1,
     RefuseReduction},
    {OH_NN_OPS_REDUCE_PROD, LowerReduction<kProduct>, kFloatTypes, 1},
    {OH_NN_OPS_REDUCE_SUM, LowerReduction<kSum>, kArithmeticTypes, 1,
     RefuseReduction},
    {OH_NN_OPS_SOFTMAX, LowerSoftmax<kSoftmax, SoftmaxAttrs>},
    {kOpCumulate, LowerCumulate, kIndices, 1, RefuseOtherSeries},
    {kOpRmsNorm, LowerRmsNorm}};

}  // namespace

void EmitReduction(Planner& planner, int32_t function, const Strided& x,
                   uint32_t axes, const Tail& tail) {
  EmitReduction(planner, function, Lines(x, axes), tail);
}

Lowerings LineLowerings() { return kLowerings; }

}  // namespace nnrt::gpu
