// Convolutions, products, pools, norms and resizing.
#include <algorithm>
#include <cmath>
#include <utility>

#include "frameworks/import/tflite/converters.h"
#include "frameworks/import/tflite/hybrid.h"
#include "graph/limits.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/algebra.h"
#include "ops/nn/matmul.h"
#include "ops/nn/norm.h"
#include "ops/nn/pool.h"
#include "ops/nn/resample.h"
#include "ops/nn/resize_bilinear.h"
#include "ops/shape/extents.h"

namespace nnrt::tflite {

namespace {

PadMode ModeOf(NodeReader& node, schema::Padding padding) {
  if (padding == schema::Padding::SAME) return PadMode::kSame;
  if (padding != schema::Padding::VALID) {
    node.Invalid("there is no padding ", static_cast<int>(padding));
  }
  return PadMode::kValid;
}

template <typename Options>
ConvAttrs WindowOf(NodeReader& node, const Options& options) {
  return {{options.stride_h(), options.stride_w()},
          {options.dilation_h(), options.dilation_w()},
          ModeOf(node, options.padding())};
}

// The file's, where the graph cannot tell.
int64_t Channels(NodeReader& node) {
  const int64_t known = node.Stored(0).dim(3);
  const Shape declared = node.Input(0).tensor.shape;
  return known == kDynamic && declared.rank() == 4 ? declared[3] : known;
}

Term Conv(NodeReader& node) {
  const auto& options = OptionsOf<schema::Conv2DOptions>(node);
  ConvAttrs attrs = WindowOf(node, options);
  if (const int64_t each = node.Stored(1).dim(3); each > 0) {
    attrs.groups = std::max<int64_t>(Channels(node) / each, 1);
  }
  return Activate(node,
                  IsHybrid(node, 0)
                      ? PlusBias(node, HybridConv(node, node.Stored(1), attrs))
                      : Convolve(node, attrs),
                  options.activation());
}

Term Depthwise(NodeReader& node) {
  const auto& options = OptionsOf<schema::DepthwiseConv2DOptions>(node);
  ConvAttrs attrs = WindowOf(node, options);
  const Dims outputs_first = {3, 1, 2, 0};
  if (IsHybrid(node, 3) && Channels(node) > 0) {
    attrs.groups = Channels(node);
    const Term sums =
        HybridConv(node, node.Stored(1).Transpose(outputs_first), attrs);
    return Activate(node, PlusBias(node, sums), options.activation());
  }
  const Term filters = node.In(1, 4).Transpose(outputs_first);
  return Activate(node,
                  node.In(0).Apply<DepthwiseConv2DNativeBuilder>(
                      {filters, BiasOr0(node, 2, filters.dim(0))}, attrs),
                  options.activation());
}

Term TransposeConv(NodeReader& node) {
  const auto& options = OptionsOf<schema::TransposeConvOptions>(node);
  const ConvAttrs attrs = {.strides = {options.stride_h(), options.stride_w()},
                           .pad_mode = ModeOf(node, options.padding())};
  return Activate(node,
                  TransposedConv(node, node.In(2, 4), 3, attrs, node.In(0)),
                  options.activation());
}

// The taps along the depth become channels.
Term Conv3d(NodeReader& node) {
  const auto& options = OptionsOf<schema::Conv3DOptions>(node);
  const ConvAttrs attrs = WindowOf(node, options);
  Term x = node.In(0, 5);
  const Term weights = node.In(1, 5);
  const int64_t taps = weights.dim(0);
  const int64_t stride = options.stride_d();
  const int64_t dilation = options.dilation_d();
  if (std::min({taps, stride, dilation}) < 1 ||
      std::max({taps, stride, dilation}) > kMaxWindowValue) {
    return node.Invalid("its window along the depth is out of range");
  }
  const int64_t reach = (taps - 1) * dilation;
  if (attrs.pad_mode == PadMode::kSame) {
    const Term last = x.Extent(1) - 1;
    const Term pads =
        (last / stride * stride + reach - last).With<MaximumBuilder>(x.Int(0));
    x = x.Pad(1, pads / 2, pads - pads / 2);
  }
  Terms planes;
  for (int64_t at = 0; at <= reach && node.graph().status().ok();
       at += dilation) {
    planes.push_back(
        x.Slice(1, at, at < reach ? at - reach : Term::kEnd, stride));
  }
  if (planes.empty()) return x;
  const Term stacked = Concat(planes, 4);
  const Term y = Convolve(stacked.Merge(0, 2),
                          weights.Transpose({4, 1, 2, 0, 3}).Merge(3, 5),
                          BiasOr0(node, 2, weights.dim(4)), attrs);
  return Activate(node, y.Split(0, x.Extent(0)), options.activation());
}

Term FullyConnected(NodeReader& node) {
  const auto& options = OptionsOf<schema::FullyConnectedOptions>(node);
  if (options.weights_format() != 0) {
    return node.Unsupported("a shuffled matrix");
  }
  const Term x = options.keep_dims() ? node.Ranked(0) : node.In(0);
  const Term stored = node.Stored(1);
  const bool is_integer =
      node.Find(0).entries != nullptr && node.graph().IsConstant(stored);
  const bool is_shaped =
      x.dim(x.rank() - 1) == stored.dim(1) &&
      (x.rank() == 2 || (x.rank() > 2 && options.keep_dims() && !is_integer));
  Term y = is_shaped ? x : x.Reshape({x.Int(-1), stored.Extent(1)});
  if (is_integer) {
    y = Dense(node, y, node.In(1, 2));
  } else if (IsHybrid(node, 0)) {
    y = PlusBias(node,
                 HybridProduct(node, y, true, options.asymmetric_inputs()));
  } else {
    y = PlusBias(
        node, y.Apply<MatMulBuilder>({node.In(1, 2)}, {.transpose_b = true}));
  }
  y = Activate(node, y, options.activation());
  if (!options.keep_dims() || is_shaped) return y;
  Terms extents = x.Extents(0, x.rank() - 1);
  extents.push_back(stored.Extent(0));
  return y.Reshape(extents);
}

Term BatchMatMul(NodeReader& node) {
  const auto& options = OptionsOf<schema::BatchMatMulOptions>(node);
  const Term a = node.In(0);
  if (IsHybrid(node, options.transpose_b() ? 0 : 1) && a.rank() > 1 &&
      node.Stored(1).rank() == 2 && !options.transpose_a()) {
    return HybridProduct(node, a, options.transpose_b(),
                         options.asymmetric_inputs());
  }
  return a.Apply<MatMulBuilder>({node.In(1)},
                                {options.transpose_a(), options.transpose_b()});
}

template <typename B, bool kOfSquares = false>
Term Pool(NodeReader& node) {
  const auto& options = OptionsOf<schema::Pool2DOptions>(node);
  const PoolAttrs attrs = {{options.height(), options.width()},
                           {options.stride_h(), options.stride_w()},
                           ModeOf(node, options.padding())};
  const Term x = node.In(0);
  const Term y = (kOfSquares ? x * x : x).Apply<B>(attrs);
  return Activate(node, kOfSquares ? y.Apply<SqrtBuilder>() : y,
                  options.activation());
}

Term Softmax(NodeReader& node) {
  const float beta = OptionsOf<schema::SoftmaxOptions>(node).beta();
  const Term x = node.In(0);
  return (beta == 1 ? x : x * beta).Apply<SoftmaxBuilder>();
}

Term LogSoftmax(NodeReader& node) {
  return node.In(0).Apply<LogSoftmaxBuilder>({-1});
}

// The bound is on the root, and L2Normalize's on the sum.
Term L2Normalize(NodeReader& node) {
  constexpr double kLeastNorm = 1e-6;
  const Term x = node.In(0);
  const Term norm = (x * x).Sum({-1}, true).Apply<SqrtBuilder>();
  return Activate(node, x / norm.With<MaximumBuilder>(x.Like(kLeastNorm)),
                  OptionsOf<schema::L2NormOptions>(node).activation());
}

Term Lrn(NodeReader& node) {
  const auto& options =
      OptionsOf<schema::LocalResponseNormalizationOptions>(node);
  return node.In(0).Apply<LrnBuilder>(
      {options.radius(), options.bias(), options.alpha(), options.beta()});
}

Term Bilinear(NodeReader& node) {
  const auto& options = OptionsOf<schema::ResizeBilinearOptions>(node);
  const Term x = node.In(0);
  if (node.graph().IsConstant(node.In(1))) {
    const Dims size = node.Ints(1, 2);
    return x.Apply<ResizeBilinearBuilder>(
        {.height = size[0],
         .width = size[1],
         .coordinates = options.align_corners() ? Coordinates::kAlignCorners
                        : options.half_pixel()  ? Coordinates::kHalfPixel
                                                : Coordinates::kAsymmetric});
  }
  using enum ResizeCoordinates;
  return x.Apply<ResizeBuilder>({node.In(1)},
                                {{1, 2},
                                 Interpolation::kLinear,
                                 options.align_corners() ? kAlignCorners
                                 : options.half_pixel()  ? kHalfPixel
                                                         : kAsymmetric});
}

Term Nearest(NodeReader& node) {
  const auto& options = OptionsOf<schema::ResizeNearestNeighborOptions>(node);
  return PickNearest(node.In(0, 4), node.In(1, 1), options.align_corners(),
                     options.half_pixel());
}

TensorIds Rfft2d(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const Dims lengths = node.Ints(1, 2);
  const Term x = node.Ranked(0);
  const int rank = x.rank();
  if (rank < 2) return {node.Invalid("its input needs two axes")};
  Term y = x.Unsqueeze(rank).Apply<FourierBuilder>(
      {graph.Int64(rank - 1), graph.Int64(lengths[1])}, {.onesided = true});
  if (lengths[0] != 1 || x.dim(rank - 2) != 1) {
    y = y.Apply<FourierBuilder>(
        {graph.Int64(rank - 2), graph.Int64(lengths[0])}, {});
  }
  return {y.At(rank, 0), y.At(rank, 1)};
}

// An entry of a list, which may be known though the others are not.
Term EntryOf(const Term& list, int index) {
  const Node* source = list.graph().Producer(list);
  const bool is_stacked = source != nullptr && list.rank() == 1 &&
                          source->type() == OH_NN_OPS_STACK &&
                          index < std::ssize(source->inputs);
  return (is_stacked ? Term(list.graph(), source->inputs[index])
                     : list.Entry(index))
      .Cast(DataType::kInt64);
}

constexpr Converter kConverters[] = {
    {"AVERAGE_POOL_2D", One<Pool<AvgPoolBuilder>>},
    {"BATCH_MATMUL", One<BatchMatMul>},
    {"CONV_2D", One<Conv>},
    {"CONV_3D", One<Conv3d>},
    {"DEPTHWISE_CONV_2D", One<Depthwise>},
    {"FULLY_CONNECTED", One<FullyConnected>},
    {"L2_NORMALIZATION", One<L2Normalize>},
    {"L2_POOL_2D", One<Pool<AvgPoolBuilder, true>>},
    {"LOCAL_RESPONSE_NORMALIZATION", One<Lrn>},
    {"LOG_SOFTMAX", One<LogSoftmax>},
    {"MAX_POOL_2D", One<Pool<MaxPoolBuilder>>},
    {"RESIZE_BILINEAR", One<Bilinear>},
    {"RESIZE_NEAREST_NEIGHBOR", One<Nearest>, kMoves},
    {"RFFT2D", Rfft2d},
    {"SOFTMAX", One<Softmax>},
    {"TRANSPOSE_CONV", One<TransposeConv>}};

}  // namespace

Term TransposedConv(NodeReader& node, const Term& x, int bias, ConvAttrs attrs,
                    TensorId extents) {
  GraphWriter& graph = node.graph();
  const Term filters = node.In(1, 4);
  const Term offsets = BiasOr0(node, bias, filters.dim(0));
  const auto spread = [&](const Term& added) {
    return x.Apply<Conv2DTransposeBuilder>({filters, added}, attrs);
  };
  if (extents == kNoTensor) return spread(offsets);
  if (std::ranges::min(attrs.strides) < 1) {
    return node.Invalid("its strides must be above 0");
  }
  // The pads are those of a convolution from the result back to x.
  const bool same = std::exchange(attrs.pad_mode, {}) == PadMode::kSame;
  Terms befores;
  Terms afters;
  for (const int axis : {1, 2}) {
    const Term size = EntryOf({graph, extents}, axis);
    const Term stride = x.Int(attrs.strides[axis - 1]);
    const Term kernel = filters.Extent(axis);
    const Term excess = (size - 1) / stride * stride + kernel - size;
    befores.push_back(same ? excess.With<MaximumBuilder>(x.Int(0)) / 2
                           : x.Int(0));
    afters.push_back((x.Extent(axis) - 1) * stride + kernel - befores.back() -
                     size);
  }
  const std::optional<Dims> pads =
      graph.KnownInts(Stack({befores[0], afters[0], befores[1], afters[1]}, 0));
  if (pads && pads->size() == 4) {
    for (const int64_t pad : *pads) {
      attrs.pads.push_back(std::max<int64_t>(pad, 0));
    }
    attrs.output_pads = {attrs.pads[1] - (*pads)[1],
                         attrs.pads[3] - (*pads)[3]};
    return spread(offsets);
  }
  Term y = spread(offsets.Filled({filters.Extent(0)}, 0));
  for (const int axis : {1, 2}) {
    const Term end = y.Extent(axis) - afters[axis - 1];
    const Term more =
        (x.Int(0) - afters[axis - 1]).With<MaximumBuilder>(x.Int(0));
    y = y.Pad(axis, x.Int(0), more)
            .Slice(axis, befores[axis - 1], end, x.Int(1));
  }
  return y + offsets;
}

Converters LayerConverters() { return kConverters; }

}  // namespace nnrt::tflite
