// Convolutions, pools and matrix products.
#include <algorithm>
#include <cfloat>
#include <optional>
#include <utility>
#include <vector>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

constexpr int64_t kSamePadding = 0;

// Each list has the height's entry, then the width's.
struct Window {
  Window(const Op& op, Dims extents) : kernel(std::move(extents)) {
    if (!op.Ints("strides").empty()) strides = op.Ints("strides");
    if (!op.Ints("dilations").empty()) dilations = op.Ints("dilations");
    const Dims pads = op.Ints("pads");
    if (pads.empty()) return;
    before = {pads.at(0), pads.at(2)};
    after = {pads.at(1), pads.at(3)};
  }

  int64_t Span(int axis) const {
    return (kernel.at(axis) - 1) * dilations.at(axis) + 1;
  }

  // Shares out the padding that "same" asks for.
  void Centre(const Op& op, int axis, int64_t total) {
    before[axis] = std::max<int64_t>(total + op.Int("same_lower"), 0) / 2;
    after[axis] = total - before[axis];
  }

  Dims kernel;
  Dims strides = {1, 1};
  Dims dilations = {1, 1};
  Dims before = {0, 0};
  Dims after = {0, 0};
};

Window Slide(const Op& op, const Dims& kernel) {
  Window window(op, kernel);
  if (op.Optional("pad_mode") != kSamePadding) return window;
  for (const int axis : {0, 1}) {
    const int64_t input = op[0].dims.at(1 + axis);
    const int64_t stride = window.strides[axis];
    const int64_t last = (input + stride - 1) / stride * stride - stride;
    window.Centre(op, axis,
                  std::max<int64_t>(last + window.Span(axis) - input, 0));
  }
  return window;
}

Value PadImage(const Value& x, const Dims& before, const Dims& after,
               double filler) {
  return Pad(x, {0, 0, before[0], before[1]}, {0, 0, after[0], after[1]},
             Scalar(x.type, filler));
}

// OpenVINO takes no empty image. The result of one holds only `value`.
Value Uniform(const Op& op, double value) {
  return Broadcast(Scalar(op[0].type, value), op.dims());
}

// The weights as [groups, filters of a group, height, width, channels].
Value GroupedWeights(const Op& op) {
  const Dims x = Part(op[0].dims, 0, 4);
  const Dims w = Part(op[1].dims, 0, 4);
  const int64_t groups = op.Optional("groups").value_or(x[3]);
  return Reshape(op[1], {groups, w[0] / groups, w[1], w[2], w[3]});
}

Results Convolve(const Op& op) {
  const Value grouped = GroupedWeights(op);
  const Window window = Slide(op, Part(op[1].dims, 1, 3));
  if (op[0].size() == 0 || op[1].size() == 0) {
    return Map("Add", {Uniform(op, 0), op[2]});
  }
  const bool plain = grouped.dims[0] == 1;
  const Value y =
      Make(plain ? "Convolution" : "GroupConvolution",
           {ChannelsFirst(op[0]),
            plain ? ChannelsFirst(op[1]) : Transpose(grouped, {0, 1, 4, 2, 3})},
           {{"strides", window.strides},
            {"dilations", window.dilations},
            {"pads_begin", window.before},
            {"pads_end", window.after},
            {"auto_pad", "explicit"}});
  return Map("Add", {ChannelsLast(y), op[2]});
}

Results ConvolveTransposed(const Op& op) {
  const Value weights = Transpose(GroupedWeights(op), {0, 4, 1, 2, 3});
  Window window(op, Part(op[1].dims, 1, 3));
  const Dims extra = op.Ints("output_pads");
  // The rows and columns past the last input's reach.
  Dims blank = {0, 0};
  for (const int axis : {0, 1}) {
    const int64_t added = extra.empty() ? 0
                          : axis == 0   ? extra.front()
                                        : extra.back();
    if (op.Optional("pad_mode") == kSamePadding) {
      window.Centre(op, axis, window.Span(axis) - window.strides[axis] - added);
    } else {
      if (op.Optional("pad_mode")) window.before[axis] = window.after[axis] = 0;
      window.after[axis] -= added;
    }
    blank[axis] = std::max<int64_t>(-window.after[axis], 0);
    window.after[axis] += blank[axis];
  }
  if (op[0].size() == 0 || op[1].size() == 0) {
    return Map("Add", {Uniform(op, 0), op[2]});
  }
  const bool plain = weights.dims[0] == 1;
  const Value y =
      Make(plain ? "ConvolutionBackpropData" : "GroupConvolutionBackpropData",
           {ChannelsFirst(op[0]),
            plain ? Reshape(weights, Part(weights.dims, 1, 5)) : weights},
           {{"strides", window.strides},
            {"dilations", window.dilations},
            {"pads_begin", window.before},
            {"pads_end", window.after},
            {"auto_pad", "explicit"},
            {"output_padding", Dims{0, 0}}});
  return Map("Add", {ChannelsLast(PadImage(y, {0, 0}, blank, 0)), op[2]});
}

// A pool's window, with `after` grown to hold one that hangs over the padding.
struct Pooling : Window {
  explicit Pooling(const Op& op)
      : Window(Slide(op, op.Ints("kernel"))), declared_after(after) {
    const bool rounds_up =
        op.Flag("round_mode") && op.Optional("pad_mode") != kSamePadding;
    for (const int axis : {0, 1}) {
      const int64_t end = before[axis] + op[0].dims.at(1 + axis);
      const int64_t last = (op.dims()[1 + axis] - 1) * strides[axis];
      const int64_t needed = std::max<int64_t>(last + Span(axis) - end, 0);
      if (rounds_up) after[axis] = needed;
    }
  }

  // Whether plug-ins can pad by themselves: each window meets the input.
  bool IsPlain() const {
    return dilations == Dims{1, 1} &&
           std::max(before[0], after[0]) < kernel[0] &&
           std::max(before[1], after[1]) < kernel[1];
  }

  void MovePaddingInto(Value& x, double filler) {
    x = PadImage(x, before, after, filler);
    before = after = {0, 0};
  }

  Dims declared_after;
};

Value PoolGlobally(const char* reduction, const Op& op, double of_nothing) {
  if (op[0].size() == 0) return Uniform(op, of_nothing);
  return ChannelsLast(Make(reduction, {ChannelsFirst(op[0]), List({2, 3})},
                           {{"keep_dims", true}}));
}

Results MaxPool(const Op& op) {
  constexpr double kLowestHalf = -65504;
  const double lowest =
      op.stored(0).type == DataType::kFloat16 ? kLowestHalf : -FLT_MAX;
  if (op.Flag("global")) return PoolGlobally("ReduceMax", op, lowest);
  Value x = ChannelsFirst(op[0]);
  Pooling pool(op);
  if (x.size() == 0) return Uniform(op, lowest);
  if (!pool.IsPlain()) pool.MovePaddingInto(x, lowest);
  return ChannelsLast(Make("MaxPool", {x},
                           {{"kernel", pool.kernel},
                            {"strides", pool.strides},
                            {"dilations", pool.dilations},
                            {"pads_begin", pool.before},
                            {"pads_end", pool.after},
                            {"rounding_type", "floor"},
                            {"auto_pad", "explicit"}}));
}

// Turns means over whole windows into means over the cells that count.
Value MeanCorrection(const Op& op, const Pooling& pool) {
  const auto share = [&](int axis, int64_t output) {
    const int64_t start = output * pool.strides[axis] - pool.before[axis];
    const bool padded = op.Flag("count_pads");
    const int64_t end =
        op[0].dims[1 + axis] + (padded ? pool.declared_after[axis] : 0);
    const int64_t cells = std::min(start + pool.kernel[axis], end) -
                          (padded ? start : std::max<int64_t>(start, 0));
    return static_cast<double>(pool.kernel[axis]) /
           static_cast<double>(std::max<int64_t>(cells, 1));
  };
  const Dims size = Part(op.dims(), 1, 3);
  std::vector<double> factors;
  for (int64_t i = 0, count = CountOf(size); i < count; ++i) {
    factors.push_back(share(0, i / size[1]) * share(1, i % size[1]));
  }
  return Constant(op[0].type, size, factors);
}

Results AvgPool(const Op& op) {
  if (op.Flag("global")) return PoolGlobally("ReduceMean", op, 0);
  if (std::ranges::any_of(op.Ints("dilations"),
                          [](int64_t d) { return d != 1; })) {
    Refuse("OpenVINO's average has no dilation");
  }
  Value x = ChannelsFirst(op[0]);
  Pooling pool(op);
  if (x.size() == 0) return Uniform(op, 0);
  std::optional<Value> correction;
  if (!pool.IsPlain() ||
      (op.Flag("count_pads") && pool.after != pool.declared_after)) {
    correction = MeanCorrection(op, pool);
    pool.MovePaddingInto(x, 0);
  }
  const Value y = Make("AvgPool", {x},
                       {{"kernel", pool.kernel},
                        {"strides", pool.strides},
                        {"pads_begin", pool.before},
                        {"pads_end", pool.after},
                        {"exclude-pad", !op.Flag("count_pads")},
                        {"rounding_type", "floor"},
                        {"auto_pad", "explicit"}});
  return ChannelsLast(correction ? Make("Multiply", {y, *correction}) : y);
}

Results Multiply(const Op& op) {
  // Otherwise OpenVINO's rule for vectors is NumPy's too.
  const bool as_rows =
      !op.Flag("numpy_vectors") && op[0].rank() + op[1].rank() > 2;
  const auto operand = [&](int side) {
    return as_rows && op[side].rank() == 1 ? AlongAxis(op[side], 1, 2)
                                           : op[side];
  };
  return MatMul(operand(0), operand(1), op.Flag("transpose_a"),
                op.Flag("transpose_b"));
}

Results FullConnection(const Op& op) {
  const Value& x = op[0];
  const int64_t depth = op[1].dims[1];
  const int64_t rows = op.output().size() / op[1].dims[0];
  Value y = MatMul(Reshape(x, {rows, depth}), op[1], false,
                   /*transpose_b=*/true);
  if (op.has_input(2) && op.Optional("has_bias").value_or(1) != 0) {
    y = Map("Add", {y, op[2]});
  }
  return y;
}

constexpr char kConvolution[] =
    "strides dilations pad_mode pads same_lower groups output_pads activation";
constexpr char kPool[] =
    "kernel strides dilations pad_mode pads same_lower round_mode "
    "starts_inside count_pads global activation";

constexpr Rule kLayers[] = {
    {"AvgPool", Domain::kReals, kPool, AvgPool},
    {"Conv2D", Domain::kReals, kConvolution, Convolve, Known(), kWeighted},
    {"Conv2DTranspose", Domain::kReals, kConvolution, ConvolveTransposed,
     Known(), kWeighted},
    {"DepthwiseConv2DNative", Domain::kReals, kConvolution, Convolve, Known(),
     kWeighted},
    {"FullConnection", Domain::kReals, "has_bias use_axis axis activation",
     FullConnection, Known(), kWeighted},
    {"MatMul", Domain::kReals,
     "transpose_a transpose_b numpy_vectors activation", Multiply},
    {"MaxPool", Domain::kReals, kPool, MaxPool},
};

}  // namespace

Rules LayerRules() { return kLayers; }

}  // namespace nnrt::openvino
