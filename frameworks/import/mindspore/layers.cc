// Convolutions, products, pools, norms, resizing and detection.
#include <algorithm>

#include "frameworks/import/mindspore/converters.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/detection.h"
#include "ops/nn/matmul.h"
#include "ops/nn/norm.h"
#include "ops/nn/pool.h"
#include "ops/nn/recurrent.h"
#include "ops/nn/resample.h"
#include "ops/nn/suppression.h"

namespace nnrt::mindspore {

namespace {

// A list of pads counts only without a mode.
template <typename Attrs>
void SetPadding(NodeReader& node, schema::PadMode mode,
                const flatbuffers::Vector<int64_t>* pads, Attrs& attrs) {
  if (mode == schema::PadMode::PAD) {
    attrs.pads = List(pads);
  } else if (mode == schema::PadMode::SAME || mode == schema::PadMode::VALID) {
    attrs.pad_mode =
        mode == schema::PadMode::SAME ? PadMode::kSame : PadMode::kValid;
  } else {
    node.Invalid("there is no pad mode ", static_cast<int>(mode));
  }
}

template <typename Options>
ConvAttrs WindowOf(NodeReader& node, const Options& options) {
  ConvAttrs attrs = {.strides = List(options.stride()),
                     .dilations = List(options.dilation()),
                     .groups = std::max<int64_t>(options.group(), 1)};
  SetPadding(node, options.pad_mode(), options.pad_list(), attrs);
  return attrs;
}

Term Conv(NodeReader& node) {
  const auto& options = OptionsOf<schema::Conv2DFusion>(node);
  return Activate(node, Convolve(node, WindowOf(node, options)),
                  options.activation_type());
}

// The weights are [C, kH, kW, O / groups].
Term TransposedConv(NodeReader& node) {
  const auto& options = OptionsOf<schema::Conv2dTransposeFusion>(node);
  ConvAttrs attrs = WindowOf(node, options);
  attrs.output_pads = List(options.output_paddings());
  const Term weights = node.In(1, 4);
  const Term filters = attrs.groups == 1
                           ? weights.Transpose({3, 1, 2, 0})
                           : weights.Split(0, weights.Int(attrs.groups))
                                 .Transpose({0, 4, 2, 3, 1})
                                 .Merge(0, 2);
  return Activate(node,
                  node.In(0).Apply<Conv2DTransposeBuilder>(
                      {filters, BiasOr0(node, 2, filters.dim(0))}, attrs),
                  options.activation_type());
}

template <typename B>
Term Pool(NodeReader& node) {
  const auto& options = OptionsOf<schema::Pool>(node);
  PoolAttrs attrs = {.global = options.global()};
  if (!attrs.global) {
    attrs.kernel = List(options.kernel_size());
    attrs.strides = List(options.strides());
    SetPadding(node, options.pad_mode(), options.pad(), attrs);
    if (options.round_mode() == schema::RoundMode::CEIL) {
      attrs.round_mode = RoundMode::kCeil;
    }
  }
  return Activate(node, node.In(0).Apply<B>(attrs), options.activation_type());
}

// With these extents before the last, if there are any.
Term Dense(NodeReader& node, const Term& x, const Term& weights, Terms outer) {
  const Term y = flat::Dense(node, x, weights);
  outer.push_back(weights.Extent(0));
  return outer.size() == 1 ? y : y.Reshape(outer);
}

Term FullConnection(NodeReader& node) {
  const auto& options = OptionsOf<schema::FullConnection>(node);
  const Term x = options.use_axis() ? node.Ranked(0) : node.In(0);
  const Term weights = node.In(1, 2);
  const int axis = options.use_axis() ? node.Axis(options.axis(), x.rank()) : 0;
  return Activate(node,
                  Dense(node, x.Reshape({x.Int(-1), weights.Extent(1)}),
                        weights, x.Extents(0, axis)),
                  options.activation_type());
}

Term MatMul(NodeReader& node) {
  const auto& options = OptionsOf<schema::MatMulFusion>(node);
  const Term a = node.In(0);
  const Term b = node.In(1);
  const bool is_integer_layer =
      node.Has(2) && node.Find(0).entries != nullptr && a.rank() > 1 &&
      b.rank() == 2 && node.In(2).rank() == 1 && !options.transpose_a();
  const Term y =
      is_integer_layer
          ? Dense(node, a, options.transpose_b() ? b : b.Transpose({1, 0}),
                  a.Extents(0, a.rank() - 1))
          : PlusBias(node, a.Apply<MatMulBuilder>(
                               {b}, {.transpose_a = options.transpose_a(),
                                     .transpose_b = options.transpose_b(),
                                     .numpy_vectors = true}));
  return Activate(node, y, options.activation_type());
}

// Caffe's has only the mean and the variance.
Term BatchNorm(NodeReader& node, float epsilon) {
  const bool is_whole = node.input_count() > 4;
  const Term mean = node.In(is_whole ? 3 : 1);
  const Term variance = node.In(is_whole ? 4 : 2);
  if (!is_whole && node.Has(3)) return node.Unsupported("a fourth input");
  const Term root = (variance + epsilon).Apply<RsqrtBuilder>();
  const Term factor = is_whole ? root * node.In(1) : root;
  const Term offset = (is_whole ? node.In(2) : mean.Like(0)) - mean * factor;
  return node.In(0) * factor + offset;
}

template <typename Options>
Term BatchNorm(NodeReader& node) {
  return BatchNorm(node, OptionsOf<Options>(node).epsilon());
}

// Over the axes from `axis` on.
Term Standardized(const Term& x, int axis, float epsilon) {
  const Term centered = x - x.Mean(AxisRange(axis, x.rank()));
  const Term variance = (centered * centered).Mean(AxisRange(axis, x.rank()));
  return centered * (variance + epsilon).Apply<RsqrtBuilder>();
}

Term LayerNorm(NodeReader& node) {
  const auto& options = OptionsOf<schema::LayerNormFusion>(node);
  const Term x = node.Ranked(0);
  const int axis = node.Axis(options.begin_norm_axis(), x.rank());
  if (!node.Has(1)) return Standardized(x, axis, options.epsilon());
  const Term scale = node.In(1);
  if (axis + scale.rank() == x.rank() &&
      scale.shape() == x.shape().Slice(axis, x.rank())) {
    return x.Apply<LayerNormBuilder>({scale, node.In(2)},
                                     {axis, options.epsilon(), axis});
  }
  return Standardized(x, axis, options.epsilon()) * scale + node.In(2);
}

// These two have their channels first.
Term PerChannel(NodeReader& node, const Term& x) {
  return x * node.In(1, 1).Along(1, x.rank()) +
         node.In(2, 1).Along(1, x.rank());
}

Term InstanceNorm(NodeReader& node) {
  return PerChannel(
      node, Standardized(node.Ranked(0), 2,
                         OptionsOf<schema::InstanceNorm>(node).epsilon()));
}

Term GroupNorm(NodeReader& node) {
  const auto& options = OptionsOf<schema::GroupNormFusion>(node);
  const Term x = node.In(0, 4);
  const Term y = Standardized(x.Split(1, x.Int(options.num_groups())), 2,
                              options.epsilon())
                     .Merge(1, 3);
  return node.Has(1) ? PerChannel(node, y) : y;
}

Term L2Normalize(NodeReader& node) {
  const auto& options = OptionsOf<schema::L2NormalizeFusion>(node);
  return Activate(node,
                  node.In(0).Apply<L2NormalizeBuilder>(
                      {List(options.axis()), options.epsilon()}),
                  options.activation_type());
}

Term Lrn(NodeReader& node) {
  const auto& options = OptionsOf<schema::LRN>(node);
  return node.In(0).Apply<LrnBuilder>({options.depth_radius(), options.bias(),
                                       options.alpha(), options.beta()});
}

Term Softmax(NodeReader& node) {
  const std::vector<int64_t> axes = List(OptionsOf<schema::Axes>(node).axes());
  return node.In(0).Apply<SoftmaxBuilder>({axes.empty() ? -1 : axes[0]});
}

Term LogSoftmax(NodeReader& node) {
  return node.In(0).Apply<LogSoftmaxBuilder>(
      {OptionsOf<schema::Axis>(node).axis()});
}

TensorIds Lstm(NodeReader& node) {
  const auto& options = OptionsOf<schema::LSTM>(node);
  const LSTMAttrs attrs = {.bidirectional = options.bidirectional(),
                           .zoneout_cell = options.zoneout_cell(),
                           .zoneout_hidden = options.zoneout_hidden(),
                           .projection_size = options.proj_size()};
  GraphWriter& graph = node.graph();
  if (node.input_count() != 6) {
    return {node.Unsupported("the form with ", node.input_count(), " inputs")};
  }
  TensorIds results = graph.Add(LSTMBuilder::Make(attrs), node.AllInputs(),
                                std::vector<DataType>(3));
  // As in ONNX, the directions come before the batch.
  const Term y(graph, results[0]);
  results[0] =
      y.Split(2, y.Int(attrs.bidirectional ? 2 : 1)).Transpose({0, 2, 1, 3});
  return results;
}

// The height and the width, or their scales, from a list of two or of four.
Term ResizeTarget(NodeReader& node, const Term& x) {
  const auto& options = OptionsOf<schema::Resize>(node);
  if (!node.Has(1)) {
    return {node.graph(),
            node.graph().Ints({options.new_height(), options.new_width()})};
  }
  Term target = node.In(1);
  if (target.rank() == 4) return Stack(target.Extents(1, 3), 0);
  if (target.dim(0) == 4) target = target.Slice(0, 1, 3);
  if (!IsFloat(target.type())) return target;
  return (Stack(x.Extents(1, 3), 0).Cast(target.type()) * target)
      .Cast(DataType::kInt64);
}

Term Resize(NodeReader& node) {
  using enum ResizeCoordinates;
  using Mode = schema::CoordinateTransformMode;
  const auto& options = OptionsOf<schema::Resize>(node);
  const Term x = node.In(0, 4);
  const Term size = ResizeTarget(node, x);
  const Mode mode = options.coordinate_transform_mode();
  ResizeAttrs attrs = {.axes = {1, 2},
                       .coordinates = mode == Mode::ALIGN_CORNERS
                                          ? kAlignCorners
                                      : mode == Mode::HALF_PIXEL ? kHalfPixel
                                                                 : kAsymmetric};
  if (options.method() == schema::ResizeMethod::NEAREST) {
    // The converter writes ASYMMETRIC for ONNX's default too, whose rounding is
    // then no guide.
    const int rule = static_cast<int>(options.nearest_mode()) - 1;
    if (mode == Mode::ASYMMETRIC || rule < 0 ||
        rule > static_cast<int>(NearestRule::kCeil)) {
      return PickNearest(x, size, mode == Mode::ALIGN_CORNERS,
                         mode == Mode::HALF_PIXEL);
    }
    attrs.nearest = static_cast<NearestRule>(rule);
    return x.Apply<ResizeBuilder>({size}, attrs);
  }
  const bool is_cubic = options.method() == schema::ResizeMethod::CUBIC;
  if (!is_cubic && options.method() != schema::ResizeMethod::LINEAR) {
    return node.Unsupported("method ", static_cast<int>(options.method()));
  }
  attrs.mode = is_cubic ? Interpolation::kCubic : Interpolation::kLinear;
  attrs.cubic_coefficient = options.cubic_coeff();
  attrs.exclude_outside = options.exclude_outside() != 0;
  return x.Apply<ResizeBuilder>({size}, attrs);
}

TensorIds Detect(NodeReader& node) {
  const auto& options = OptionsOf<schema::DetectionPostProcess>(node);
  const DetectionAttrs attrs = {
      List<float>(options.scale()),   options.nms_iou_threshold(),
      options.nms_score_threshold(),  options.max_detections(),
      options.detections_per_class(), options.max_classes_per_detection(),
      options.num_classes(),          options.use_regular_nms()};
  return node.graph().Add(DetectionPostProcessBuilder::Make(attrs),
                          node.AllInputs(),
                          std::vector<DataType>(4, DataType::kFloat32));
}

Term Suppress(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const SuppressionAttrs attrs = {
      OptionsOf<schema::NonMaxSuppression>(node).center_point_box() != 0};
  return Term(graph,
              graph.Add<NonMaxSuppressionBuilder>(node.AllInputs(), attrs))
      .Cast(DataType::kInt32);
}

constexpr Converter kConverters[] = {
    {"AvgPoolFusion", One<Pool<AvgPoolBuilder>>},
    {"BatchNorm", One<BatchNorm<schema::BatchNorm>>},
    {"Conv2DFusion", One<Conv>},
    {"Conv2dTransposeFusion", One<TransposedConv>},
    {"DetectionPostProcess", Detect},
    {"FullConnection", One<FullConnection>},
    {"FusedBatchNorm", One<BatchNorm<schema::FusedBatchNorm>>},
    {"GroupNormFusion", One<GroupNorm>},
    {"InstanceNorm", One<InstanceNorm>},
    {"L2NormalizeFusion", One<L2Normalize>},
    {"LRN", One<Lrn>},
    {"LSTM", Lstm},
    {"LayerNormFusion", One<LayerNorm>},
    {"LogSoftmax", One<LogSoftmax>},
    {"MatMulFusion", One<MatMul>},
    {"MaxPoolFusion", One<Pool<MaxPoolBuilder>>},
    {"NonMaxSuppression", One<Suppress>},
    {"Resize", One<Resize>},
    {"Softmax", One<Softmax>}};

}  // namespace

Converters LayerConverters() { return kConverters; }

}  // namespace nnrt::mindspore
