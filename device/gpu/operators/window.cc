// Convolutions and pools.
#include <cfloat>

#include "device/gpu/operators/elementwise.h"
#include "device/gpu/operators/lines.h"
#include "device/gpu/operators/lowering.h"
#include "device/gpu/operators/product.h"
#include "ops/nn/conv.h"
#include "ops/nn/pool.h"

namespace nnrt::gpu {

namespace {

// Of a row that is unrolled.
constexpr int64_t kMostTaps = 7;

// Windows read each pixel many times, so planes are worth a copy. A few, as of
// a photograph, are read one element at a time anyway.
Strided ReadImage(Planner& planner, TensorId id) {
  const Strided x = planner.Read(id);
  return x.HasDenseRows() || x.shape.back() < 4 ? x : planner.Densify(x);
}

// `kernel` has its inputs and its function.
void EmitWindows(Kernel& kernel, const Window& window, const Tail& tail,
                 int64_t strip, float lowest = 0) {
  const Shape& shape = tail.result.shape;
  const int64_t taps = std::min(window.y.kernel, window.y.input) *
                       (std::min(window.x.kernel, window.x.input) + 2);
  kernel.Bind(tail, shape[3]);
  const int64_t row_taps = window.x.kernel <= kMostTaps ? window.x.kernel : 0;
  const bool takes_all_rows =
      row_taps > 0 && strip == 1 && window.y.kernel * row_taps <= 25;
  kernel.SetOptions({strip, row_taps, strip > 1 ? window.x.stride : 1,
                     takes_all_rows ? window.y.kernel : 1},
                    2);
  kernel.Emit(
      WindowArgs{SlideOf(window.y), SlideOf(window.x),
                 DivisorOf(CeilDiv(shape[3], 4)),
                 DivisorOf(CeilDiv(shape[2], strip)), DivisorOf(shape[1]),
                 Int(shape[0]), Int(shape[3]), lowest},
      CeilDiv(
          shape[0] * shape[1] * CeilDiv(shape[2], strip) * CeilDiv(shape[3], 4),
          Kernel::kUsualThreads),
      kMoveFlops / 4 * shape.NumElements() * taps, taps);
}

bool IsDepthwise(const OpView& op) {
  return op.node().type() != OH_NN_OPS_CONV2D_TRANSPOSE &&
         op.shape(1)[3] == 1 &&
         (op.node().type() == OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE ||
          AttrsOf<ConvAttrs>(op.node()).groups > 1);
}

void EmitDepthwise(Planner& planner, const OpView& op, const Window& window,
                   Strided x, const Tail& tail) {
  constexpr int64_t kStrip = 4;
  const int64_t filters = op.output().shape[3];
  // Each channel is repeated for its filters.
  x.shape.Append({filters / x.shape[3]});
  x.strides.push_back(0);
  Kernel kernel(planner, Shader::kWindow);
  kernel.Bind(1, x, filters);
  const TensorId weights = op.node().inputs[1];
  if (planner.model().role(weights).matrix) {
    const Matrix& form = *planner.model().role(weights).matrix;
    kernel.Bind(2,
                Strided::Dense(planner.Read(weights).ref, form.type,
                               {form.rows, form.depth}),
                filters);
  } else {
    kernel.Bind(2, Permuted(planner.Read(weights), {1, 2, 3, 0}), filters);
  }
  kernel.SetOptions({kProduct});
  const bool has_strips =
      window.x.dilation == 1 && window.x.stride <= 2 &&
      window.x.kernel <= kMostTaps && window.x.output >= kStrip &&
      op.output().size() / 4 / kStrip >= planner.adapter().busy_threads() / 2;
  EmitWindows(kernel, window, tail, has_strips ? kStrip : 1);
}

// The outputs that are a stride apart have the same taps, and skip the others.
Slide SpreadOf(const WindowAxis& axis, int64_t inputs, int64_t outputs) {
  Slide slide = SlideOf(axis);
  slide.inputs = Int(inputs);
  slide.outputs = Int(outputs);
  if (axis.dilation == 1 && axis.before >= 0 && axis.stride <= outputs) {
    slide.phases = slide.stride;
  }
  return slide;
}

bool IsPointwise(const WindowAxis& axis) {
  return axis.kernel == 1 && axis.stride == 1 && axis.before == 0 &&
         axis.output == axis.input;
}

void LowerConv(Planner& planner, const OpView& op) {
  const TensorIds& inputs = op.node().inputs;
  const Shape& shape = op.output().shape;
  const Window window = *ConvWindow(op);
  const Strided x = ReadImage(planner, inputs[0]);
  Tail tail;
  tail.Add(kSum, planner.ReadAs(inputs[2], shape));
  tail.Activate(AttrsOf<ConvAttrs>(op.node()).activation);
  Complete(planner, op, tail);
  if (IsDepthwise(op)) return EmitDepthwise(planner, op, window, x, tail);

  const int64_t groups = ConvGroups(op);
  Product product = {.kind = kWindows,
                     .x = x,
                     .matrix = ReadMatrix(planner, inputs[1]),
                     .batches = groups,
                     .columns = shape[3] / groups,
                     .down = SlideOf(window.y),
                     .along = SlideOf(window.x),
                     .channels = op.shape(1)[3]};
  if (op.node().type() == OH_NN_OPS_CONV2D_TRANSPOSE) {
    product.kind = kSpreadWindows;
    product.down = SpreadOf(window.y, x.shape[1], shape[1]);
    product.along = SpreadOf(window.x, x.shape[2], shape[2]);
    if (product.matrix.size() > 1) {
      return planner.Fail(
          UnsupportedError(TooLarge(op.input(1).bytes(), planner.adapter())));
    }
  } else if (groups == 1 && IsPointwise(window.y) && IsPointwise(window.x)) {
    product.kind = kPlainRows;
  }
  product.rows = shape[0];
  product.depth = product.channels;
  for (const Slide& axis : {product.down, product.along}) {
    product.rows *= CeilDiv(axis.outputs, axis.phases);
    product.depth *= CeilDiv(axis.taps, axis.phases);
  }
  EmitProduct(planner, product, tail);
}

std::optional<Packing> PackingOfConv(const OpView& op, bool float16) {
  const TensorView& weights = op.input(1);
  if (weights.data == nullptr || weights.shape.rank() != 4 ||
      weights.size() == 0) {
    return std::nullopt;
  }
  const bool is_depthwise = IsDepthwise(op);
  return PackFloats(
      weights, is_depthwise ? weights.shape.Product(1, 4) : weights.shape[0],
      is_depthwise, float16);
}

bool IsGlobal(const WindowAxis& axis) {
  return axis.output == 1 && axis.kernel == axis.input && axis.dilation == 1 &&
         axis.before == 0 && axis.input > 0;
}

void LowerPool(Planner& planner, const OpView& op) {
  const auto& attrs = AttrsOf<PoolAttrs>(op.node());
  const Window window = *PoolWindow(attrs, op.shape(0));
  const int32_t function =
      op.node().type() == OH_NN_OPS_MAX_POOL ? kLarger : kSum;
  const bool is_global = IsGlobal(window.y) && IsGlobal(window.x);
  const Strided x = is_global ? planner.Read(op.node().inputs[0])
                              : ReadImage(planner, op.node().inputs[0]);
  Tail tail;
  if (is_global && function == kSum) {
    tail.Add(kQuotient, static_cast<float>(x.shape[1] * x.shape[2]));
  }
  tail.Activate(attrs.activation);
  Complete(planner, op, tail);
  if (is_global) return EmitReduction(planner, function, x, 0b0110, tail);
  Kernel kernel(planner, Shader::kWindow);
  kernel.Bind(1, x, x.shape[3]);
  kernel.SetOptions({function, attrs.count_pads});
  EmitWindows(
      kernel, window, tail, 1,
      op.output().type == DataType::kFloat16 ? -Half::kLargest : -FLT_MAX);
}

constexpr Lowering Conv(OpType type) {
  return {.type = type,
          .lower = LowerConv,
          .packing = PackingOfConv,
          .is_layer = true};
}

constexpr Lowering kLowerings[] = {Conv(OH_NN_OPS_CONV2D),
                                   Conv(OH_NN_OPS_CONV2D_TRANSPOSE),
                                   Conv(OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE),
                                   {OH_NN_OPS_AVG_POOL, LowerPool},
                                   {OH_NN_OPS_MAX_POOL, LowerPool}};

}  // namespace

Lowerings WindowLowerings() { return kLowerings; }

}  // namespace nnrt::gpu
