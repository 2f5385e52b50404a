// Convolutions and pools, in one and two dimensions. Each runs in NHWC between
// two transposes, which the layout pass then cancels.
#include "ops/nn/conv.h"

#include "frameworks/onnx/converter.h"
#include "ops/nn/pool.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/reshape.h"

namespace nnrt::onnx {

namespace {

// Between ONNX's layout and NHWC. One dimension is an image of height 1.
class ImageLayout {
 public:
  ImageLayout(NodeReader& node, int rank)
      : node_(node), graph_(node.graph()), flat_(rank == 3) {
    if (rank != 3 && rank != 4)
      node.Unsupported("a window of ", rank - 2, " dimensions");
  }

  TensorId ToImage(TensorId x) const {
    x = graph_.Transpose(x, ChannelsLast(flat_ ? 3 : 4));
    return flat_ ? graph_.Add<UnsqueezeBuilder>({x}, {1}) : x;
  }
  TensorId FromImage(TensorId y) const {
    return graph_.Transpose(flat_ ? graph_.Add<SqueezeBuilder>({y}, {{1}}) : y,
                            ChannelsFirst(flat_ ? 3 : 4));
  }

  // One value per axis; empty if the attribute is absent.
  std::vector<int64_t> List(const char* name) const {
    std::vector<int64_t> list = node_.Ints(name);
    if (flat_ && !list.empty()) list.insert(list.begin(), 1);
    return list;
  }

  template <typename Attrs>
  void ReadWindow(Attrs& attrs) const {
    attrs.strides = List("strides");
    attrs.dilations = List("dilations");
    const std::vector<int64_t> pads = node_.Ints("pads");
    const std::string mode = node_.String("auto_pad", "NOTSET");
    if (mode == "SAME_UPPER" || mode == "SAME_LOWER") {
      attrs.pad_mode = PadMode::kSame;
      attrs.same_lower = mode == "SAME_LOWER";
    } else if (mode != "VALID" && mode != "NOTSET" && !mode.empty()) {
      node_.Invalid("'auto_pad' cannot be ", Quoted(mode));
    } else if (mode == "VALID" || pads.empty()) {
      attrs.pads = {0, 0, 0, 0};
    } else if (pads.size() != (flat_ ? 2 : 4)) {
      node_.Invalid("'pads': expected two values per axis, found ",
                    ToString(pads));
    } else {
      attrs.pads =
          flat_ ? std::vector<int64_t>{0, 0, pads[0], pads[1]}
                : std::vector<int64_t>{pads[0], pads[2], pads[1], pads[3]};
    }
  }

 private:
  NodeReader& node_;
  GraphWriter& graph_;
  bool flat_;
};

TensorId Conv(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const ImageLayout layout(node, node.Rank(1));
  ConvAttrs attrs = {.groups = node.Int("group", 1)};
  layout.ReadWindow(attrs);
  const TensorId x = layout.ToImage(node.In(0));
  const TensorId weight = layout.ToImage(node.In(1));
  const std::vector<int64_t> kernel = layout.List("kernel_shape");
  if (!graph.status().ok()) return x;
  const Shape shape = graph.shape(weight);
  if (!kernel.empty() &&
      !Merge(Shape(absl::MakeConstSpan(kernel)), shape.Slice(1, 3))) {
    return node.Invalid("'kernel_shape' does not fit the weights ",
                        graph.shape(node.In(1)).ToString());
  }
  const TensorIds inputs = {
      x, weight,
      node.Has(2) ? node.In(2) : graph.Filled(graph.type(x), {shape[0]}, 0)};
  const bool depthwise = attrs.groups > 1 && graph.shape(x).rank() == 4 &&
                         attrs.groups == graph.shape(x).back();
  return layout.FromImage(
      depthwise ? graph.Add<DepthwiseConv2DNativeBuilder>(inputs, attrs)
                : graph.Add<Conv2DBuilder>(inputs, attrs));
}

template <typename B>
TensorId Pool(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const ImageLayout layout(
      node, static_cast<int>(node.Ints("kernel_shape").size()) + 2);
  PoolAttrs attrs = {.kernel = layout.List("kernel_shape")};
  layout.ReadWindow(attrs);
  node.Ignore("storage_order");  // It concerns only the indices.
  const TensorId x = layout.ToImage(node.In(0));
  // The extensions are set only where they make a difference, so that the node
  // stays a standard one.
  if (attrs.dilations == std::vector<int64_t>{1, 1}) attrs.dilations.clear();
  attrs.count_pads = node.Flag("count_include_pad") &&
                     attrs.pads != std::vector<int64_t>(4, 0);
  if (node.Flag("ceil_mode") && graph.status().ok()) {
    attrs.round_mode = RoundMode::kCeil;
    const Shape shape = graph.shape(x);
    const absl::StatusOr<Window> window =
        PoolWindow(attrs, shape.rank() == 4 ? shape : Shape::Dynamic(4));
    const auto ends_outside = [](const WindowAxis& axis) {
      return axis.output == kDynamic
                 ? axis.after + axis.stride > axis.extent()
                 : axis.Position(axis.output - 1, 0) >= axis.input;
    };
    attrs.starts_inside =
        window.ok() && (ends_outside(window->y) || ends_outside(window->x));
  }
  return layout.FromImage(graph.Add<B>({x}, attrs));
}

template <typename PoolOp, typename ReduceOp>
TensorId GlobalPool(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const int rank = node.Rank(0);
  if (rank == 4) {
    const ImageLayout layout(node, rank);
    return layout.FromImage(
        graph.Add<PoolOp>({layout.ToImage(node.In(0))}, {.global = true}));
  }
  Dims axes;
  for (int axis = 2; axis < rank; ++axis) axes.push_back(axis);
  return graph.Add<ReduceOp>({node.In(0), graph.Ints(axes)},
                             {.keep_dims = true});
}

constexpr Converter kConverters[] = {
    {"AveragePool", One<Pool<AvgPoolBuilder>>},
    {"Conv", One<Conv>},
    {"GlobalAveragePool", One<GlobalPool<AvgPoolBuilder, ReduceMeanBuilder>>},
    {"GlobalMaxPool", One<GlobalPool<MaxPoolBuilder, ReduceMaxBuilder>>},
    {"MaxPool", One<Pool<MaxPoolBuilder>>},
};

}  // namespace

Converters ConvConverters() { return kConverters; }

}  // namespace nnrt::onnx
