#include "ops/nn/norm.h"

#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/pool.h"
#include "ops/reduce/reduce.h"

namespace nnrt::onnx {

namespace {

float Epsilon(NodeReader& node) {
  node.Ignore("stash_type");  // Sums are never narrower than float32.
  return node.Float("epsilon", 1e-5F);
}

// A list as [C, 1, ..], to broadcast with channels-first data like `x`.
Term PerChannel(NodeReader& node, int input, const Term& x) {
  Terms extents(std::max(x.rank() - 1, 1), x.Int(1));
  const Term list = node.Operand(input, 1);
  extents[0] = list.Extent(0);
  RequireEqual(extents[0], x.rank() > 1 ? x.Extent(1) : x.Int(1),
               absl::StrCat("input ", input, " needs one entry per channel"));
  return list.Cast(x.type()).Reshape(extents);
}

// To a mean of 0 and a variance of 1 over the axes from `axis` on.
Term Standardize(const Term& x, int axis, float epsilon) {
  const Terms tail = x.Extents(axis, x.rank());
  return x.Apply<LayerNormBuilder>({x.Filled(tail, 1), x.Filled(tail, 0)},
                                   {axis, epsilon, axis});
}

Term Variance(const Term& centered, const Dims& axes) {
  return (centered * centered).Mean(axes);
}

template <typename B>
TensorId Softmax(NodeReader& node) {
  const Term x = node.Operand(0);
  const int64_t axis = node.Int("axis", node.opset() >= 13 ? -1 : 1);
  if (node.opset() >= 13 || axis == -1) return x.Apply<B>({axis});
  // Before opset 13, the axes from `axis` on count as one.
  const int first = node.Axis("axis", 1, node.Rank(0));
  if (first == x.rank() - 1) return x.Apply<B>({first});
  return x.Merge(first, x.rank())
      .template Apply<B>({first})
      .Reshape(x.Extents());
}

// Whether the weights have the shape of x's last axes, without broadcasting.
bool FillsTail(const Term& weights, const Term& x, int axis) {
  if (!weights.shape().IsStatic() ||
      weights.rank() != (axis < 0 ? -axis : x.rank() - axis)) {
    return false;
  }
  for (int i = 0; i < weights.rank(); ++i) {
    const int64_t extent = x.dim(axis + i);
    if (extent == kDynamic ? weights.dim(i) == 1 : weights.dim(i) != extent) {
      return false;
    }
  }
  return true;
}

TensorIds LayerNormalization(NodeReader& node) {
  const Term x = node.Operand(0);
  const Term gamma = node.Operand(1);
  const float epsilon = Epsilon(node);
  const Term beta =
      node.Has(2) ? node.Operand(2) : x.Filled(gamma.Extents(), 0);
  const auto fits = [&](int axis) {
    return FillsTail(gamma, x, axis) && FillsTail(beta, x, axis);
  };
  // The usual form needs no rank.
  if (!x.shape().has_rank() && node.Int("axis", -1) == -1 && fits(-1) &&
      node.output_count() == 1) {
    return {x.Apply<LayerNormBuilder>({gamma, beta}, {-1, epsilon, -1})};
  }
  const int axis = node.Axis("axis", -1, node.Rank(0));
  if (!fits(axis)) {
    RequireBroadcastsTo(gamma, x, "the scale");
    RequireBroadcastsTo(beta, x, "the bias");
  }
  const Term wide = x.Widened();
  const Term y =
      fits(axis)
          ? x.Apply<LayerNormBuilder>({gamma, beta}, {axis, epsilon, axis})
          : (Standardize(wide, axis, epsilon) * gamma.Widened() +
             beta.Widened())
                .Cast(x.type());
  if (node.output_count() == 1) return {y};
  const Dims axes = AxisRange(axis, x.rank());
  const Term mean = wide.Mean(axes);
  const Term inverse =
      (Variance(wide - mean, axes) + double{epsilon}).Apply<RsqrtBuilder>();
  const DataType stash = node.HasAttribute("stash_type")
                             ? node.Type("stash_type")
                             : DataType::kFloat32;
  return {y, mean.Cast(stash), inverse.Cast(stash)};
}

TensorId RmsNormalization(NodeReader& node) {
  const Term x = node.Operand(0).Widened();
  const Term scale = node.Operand(1);
  const Term square = Variance(
      x, node.Int("axis", -1) == -1 && !x.shape().has_rank()
             ? Dims{-1}
             : AxisRange(node.Axis("axis", -1, node.Rank(0)), x.rank()));
  RequireBroadcastsTo(scale, x, "the scale");
  const Term inverse = (square + double{Epsilon(node)}).Apply<RsqrtBuilder>();
  return (x * inverse * scale.Cast(x.type())).Cast(scale.type());
}

TensorId InstanceNormalization(NodeReader& node) {
  if (node.Rank(0) < 3) {
    return node.Invalid("expected an input of rank 3 or more");
  }
  const Term input = node.Operand(0);
  const Term x = input.Widened();
  return (Standardize(x, 2, Epsilon(node)) * PerChannel(node, 1, x) +
          PerChannel(node, 2, x))
      .Cast(input.type());
}

TensorId GroupNormalization(NodeReader& node) {
  if (node.Rank(0) < 2) {
    return node.Invalid("expected an input of rank 2 or more");
  }
  const Term input = node.Operand(0);
  const Term x = input.Widened();
  const Term groups = x.Split(1, x.Int(ReadCount(node, "num_groups")));
  Term y = Standardize(groups, 2, Epsilon(node));
  // Before opset 21, the scale and the bias have one entry per group.
  if (node.opset() >= 21) y = y.Reshape(x.Extents());
  y = y * PerChannel(node, 1, y) + PerChannel(node, 2, y);
  return (node.opset() >= 21 ? y : y.Reshape(x.Extents())).Cast(input.type());
}

// A multiplication and an addition, which a convolution before it absorbs.
TensorIds BatchNormalization(NodeReader& node) {
  if (!node.Flag("spatial", true)) return {node.Unsupported("'spatial' = 0")};
  const double momentum = node.Float("momentum", 0.9F);
  const bool training = node.Flag("training_mode");
  Dims others = AxisRange(0, node.Rank(0));
  if (others.size() > 1) others.erase(others.begin() + 1);
  const Term input = node.Operand(0);
  const Term x = input.Widened();
  const Term mean = training ? x.Mean(others) : PerChannel(node, 3, x);
  const Term variance =
      training ? Variance(x - mean, others) : PerChannel(node, 4, x);
  const Term factor = PerChannel(node, 1, x) /
                      (variance + double{Epsilon(node)}).Apply<SqrtBuilder>();
  const Term y = (x * factor + (PerChannel(node, 2, x) - mean * factor))
                     .Cast(input.type());
  if (!training) return {y};
  const auto running = [&](int index, const Term& current) {
    const Term old = node.Operand(index, 1);
    return (old.Cast(x.type()) * momentum +
            current.Reshape(old.Extents()) * (1 - momentum))
        .Cast(old.type());
  };
  return {y, running(3, mean), running(4, variance)};
}

TensorId MeanVarianceNormalization(NodeReader& node) {
  const std::vector<int64_t> listed = node.Ints("axes");
  Dims axes(listed.begin(), listed.end());
  if (axes.empty()) {
    axes =
        node.HasAttribute("axes") ? AxisRange(0, node.Rank(0)) : Dims{0, 2, 3};
  }
  const double epsilon = node.Float("epsilon", 1e-9F);
  const Term x = node.Operand(0);
  const Term centered = x.Widened() - x.Widened().Mean(axes);
  return (centered / (Variance(centered, axes).Apply<SqrtBuilder>() + epsilon))
      .Cast(x.type());
}

TensorId LpNormalization(NodeReader& node) {
  const int64_t power = node.Int("p", 2);
  if (power != 1 && power != 2) return node.Invalid("'p' must be 1 or 2");
  const Dims axes = {node.Int("axis", -1)};
  const Term input = node.Operand(0);
  const Term x = input.Widened();
  const Term norm = power == 1
                        ? x.Apply<AbsBuilder>().Sum(axes, true)
                        : x.Apply<ReduceL2Builder>({node.graph().Ints(axes)},
                                                   {.keep_dims = true});
  return (x / Where(IsEqual(norm, x.Like(0)), x.Like(1), norm))
      .Cast(input.type());
}

TensorId Lrn(NodeReader& node) {
  const int rank = node.Rank(0);
  if (rank < 2) return node.Invalid("expected an input of rank 2 or more");
  const int64_t size = ReadCount(node, "size");
  const float alpha = node.Float("alpha", 1e-4F);
  const float beta = node.Float("beta", 0.75F);
  const float bias = node.Float("bias", 1);
  const Term input = node.Operand(0);
  if (size % 2 == 1) {
    return input.Transpose(ChannelsLast(rank))
        .Apply<LrnBuilder>(
            LrnAttrs{size / 2, bias, alpha / static_cast<float>(size), beta})
        .Transpose(ChannelsFirst(rank));
  }
  // An even window is off centre. It slides down an image whose rows are the
  // channels.
  const Term x = input.Widened();
  const PoolAttrs window = {.kernel = {size, 1},
                            .pads = {size / 2 - 1, size / 2, 0, 0},
                            .count_pads = true};
  const Term mean =
      (x * x).Merge(2, rank).Unsqueeze(2).Apply<AvgPoolBuilder>(window).Reshape(
          x.Extents());
  return (x /
          (mean * double{alpha} + double{bias}).With<PowBuilder>(x.Like(beta)))
      .Cast(input.type());
}

constexpr Converter kConverters[] = {
    {"BatchNormalization", BatchNormalization},
    {"GroupNormalization", One<GroupNormalization>},
    {"InstanceNormalization", One<InstanceNormalization>},
    {"LRN", One<Lrn>},
    {"LayerNormalization", LayerNormalization},
    {"LogSoftmax", One<Softmax<LogSoftmaxBuilder>>},
    {"LpNormalization", One<LpNormalization>},
    {"MeanVarianceNormalization", One<MeanVarianceNormalization>},
    {"RMSNormalization", One<RmsNormalization>},
    {"SimplifiedLayerNormalization", One<RmsNormalization>},
    {"Softmax", One<Softmax<SoftmaxBuilder>>},
};

}  // namespace

Converters NormConverters() { return kConverters; }

}  // namespace nnrt::onnx
