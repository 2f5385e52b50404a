// The norms, activations and convolutions that ONNX Runtime's optimisers write.
#include <string>
#include <vector>

#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/affine.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/norm.h"
#include "ops/nn/transformer.h"

namespace nnrt::onnx {

namespace {

Term Plus(NodeReader& node, const Term& x, int input) {
  return node.Has(input) ? x + node.Operand(input).Cast(x.type()) : x;
}

template <bool kApproximate>
TensorId BiasGelu(NodeReader& node) {
  return Plus(node, node.Operand(0), 1).Apply<GeluBuilder>({kApproximate});
}

TensorId GemmFastGelu(NodeReader& node) {
  return Plus(node, node.As("MatMul", {node.In(0), node.In(1)}), 2)
      .Apply<GeluBuilder>({true});
}

TensorId QuickGelu(NodeReader& node) {
  const Term x = node.Operand(0);
  const double alpha = node.Float("alpha", 1.702F);
  return alpha == 1 ? x.Apply<SwishBuilder>()
                    : x * (x * alpha).Apply<SigmoidBuilder>();
}

TensorId BiasAdd(NodeReader& node) {
  return node.Operand(0) + node.Operand(1) + node.Operand(2);
}

TensorId BiasSplitGelu(NodeReader& node) {
  const Term x = node.Operand(0, 3) + node.Operand(1, 1);
  const Term halves = x.Split(2, x.Int(2));
  return halves.At(2, 0) * halves.At(2, 1).Apply<GeluBuilder>();
}

Term LayerNorm(NodeReader& node, const Term& x, int gamma) {
  const Term scale = node.Operand(gamma, 1).Cast(x.type());
  const Term beta = Plus(node, scale.Filled(scale.Extents(), 0), gamma + 1);
  return x.Apply<LayerNormBuilder>({scale, beta},
                                   {-1, node.Float("epsilon", 1e-12F), -1});
}

template <bool kSimplified>
TensorIds SkipLayerNormalization(NodeReader& node) {
  const Term input = node.Operand(0);
  const Term sum =
      Plus(node, Plus(node, input.Widened(), kSimplified ? 3 : 4), 1);
  const Term y = kSimplified ? sum.Apply<RmsNormBuilder>(
                                   {node.Operand(2, 1).Cast(sum.type())},
                                   {node.Float("epsilon", 1e-12F)})
                             : LayerNorm(node, sum, 2);
  return {y.Cast(input.type()), kNoTensor, kNoTensor, sum.Cast(input.type())};
}

TensorIds EmbedLayerNormalization(NodeReader& node) {
  enum : uint8_t {
    kIds,
    kSegmentIds,
    kWords,
    kPlaces,
    kSegments,
    kGamma,
    kMask = 7,
    kPositions
  };
  node.Ignore("mask_index_type");
  const Term ids = node.Operand(kIds, 2);
  const auto rows = [&](int table, const Term& indices) {
    return node.Operand(table, 2).Take(0, indices).Widened();
  };
  Term sum = rows(kWords, ids) + rows(kPlaces, node.Has(kPositions)
                                                   ? node.Operand(kPositions, 2)
                                                   : ids.Extent(1).Iota());
  if (node.Has(kSegmentIds)) {
    sum = sum + rows(kSegments, node.Operand(kSegmentIds, 2));
  }
  const DataType type = node.Operand(kWords).type();
  const Term lengths = node.Has(kMask)
                           ? IsEqual(node.Operand(kMask, 2), ids.Like(1))
                                 .Cast(ids.type())
                                 .Sum({1})
                           : ids.Filled({ids.Extent(0)}, 0);
  return {LayerNorm(node, sum, kGamma).Cast(type), lengths, sum.Cast(type)};
}

Term GroupNormOf(NodeReader& node, const Term& input) {
  const bool is_last = node.Flag("channels_last", true);
  const Term x =
      (is_last ? input.Transpose(ChannelsFirst(4)) : input).Widened();
  const Term groups = x.Split(1, x.Int(ReadCount(node, "groups"))).Merge(2, 5);
  const Terms size = {groups.Extent(2)};
  const auto per_channel = [&](int list) {
    return node.Operand(list, 1).Cast(x.type()).Along(0, 3);
  };
  Term y =
      groups.Apply<LayerNormBuilder>({x.Filled(size, 1), x.Filled(size, 0)},
                                     {2, node.Float("epsilon", 1e-5F), 2})
              .Reshape(x.Extents()) *
          per_channel(1) +
      per_channel(2);
  if (node.Flag("activation")) y = y.Apply<SwishBuilder>();
  return (is_last ? y.Transpose(ChannelsLast(4)) : y).Cast(input.type());
}

TensorId GroupNorm(NodeReader& node) {
  return GroupNormOf(node, node.Operand(0, 4));
}

TensorIds SkipGroupNorm(NodeReader& node) {
  if (!node.Flag("channels_last", true)) {
    return {node.Unsupported("channels first")};
  }
  const Term skip = node.Rank(3) == 2
                        ? node.Operand(3).Unsqueeze(1).Unsqueeze(1)
                        : node.Operand(3, 4);
  const Term sum = Plus(node, node.Operand(0, 4) + skip, 4);
  return {GroupNormOf(node, sum), sum};
}

// Its attributes are "activation_alpha" and the like, or else one list.
TensorId Activate(NodeReader& node, const Term& x) {
  const std::string name = node.String("activation", "Identity");
  const std::vector<float> listed = node.Floats("activation_params");
  if (name == "LeakyRelu" && listed.size() == 1) {
    return x.Apply<LeakyReluBuilder>({listed[0]});
  }
  if (name == "Clip" && listed.size() == 2) {
    return x.Apply<ClipBuilder>({listed[0], listed[1]});
  }
  if (name == "HardSigmoid" && listed.size() == 2) {
    return (x * double{listed[0]} + double{listed[1]})
        .Apply<ClipBuilder>({0, 1});
  }
  for (const char* known :
       {"Elu", "HardSigmoid", "HardSwish", "Identity", "LeakyRelu", "Relu",
        "Selu", "Sigmoid", "Softplus", "Softsign", "Tanh", "ThresholdedRelu"}) {
    if (name == known && (listed.empty() || name == "HardSwish")) {
      return node.ConvertAs(name, {x}, "activation_")[0];
    }
  }
  return node.Unsupported("the activation ", Quoted(name), " with ",
                          listed.size(), " parameters");
}

TensorId FusedConvWith(NodeReader& node, TensorId weights) {
  return Activate(
      node,
      Plus(node, node.As("Conv", {node.In(0), weights, node.Optional(2)}), 3));
}

TensorId FusedConv(NodeReader& node) { return FusedConvWith(node, node.In(1)); }

// The weights lie as [O / block, I / inner, H, W, inner, block].
TensorId BlockedConv(NodeReader& node) {
  const Term weights = node.Operand(1, 4);
  const int64_t size = ReadCount(node, "block");
  const Term block = weights.Int(size);
  const Term inner = weights.Int(weights.dim(1) < size ? 1 : size);
  return FusedConvWith(
      node, weights
                .Reshape({weights.Extent(0) / block, weights.Extent(1) / inner,
                          weights.Extent(2), weights.Extent(3), inner, block})
                .Transpose({0, 5, 1, 4, 2, 3})
                .Reshape(weights.Extents()));
}

TensorId ReorderInput(NodeReader& node) {
  Term x = node.Operand(0, 4);
  if (node.Flag("channels_last")) x = x.Transpose(ChannelsFirst(4));
  const int64_t block = ReadCount(node, "block");
  if (x.dim(1) != kDynamic && x.dim(1) % block == 0) return x;
  const Term whole =
      (x.Extent(1) + x.Int(block - 1)) / x.Int(block) * x.Int(block);
  return x.Pad(1, x.Int(0), whole - x.Extent(1));
}

TensorId ReorderOutput(NodeReader& node) {
  Term y = node.Operand(0, 4);
  const int64_t channels = ReadCount(node, "channels");
  if (y.dim(1) != channels) y = y.Slice(1, 0, channels);
  return node.Flag("channels_last") ? y.Transpose(ChannelsLast(4)) : y;
}

template <const char* kName>
TensorId BlockedPool(NodeReader& node) {
  return node.As(kName, {node.In(0)});
}
constexpr char kAveragePool[] = "AveragePool";
constexpr char kMaxPool[] = "MaxPool";
constexpr char kGlobalAveragePool[] = "GlobalAveragePool";
constexpr char kGlobalMaxPool[] = "GlobalMaxPool";

TensorId FusedGemm(NodeReader& node) {
  return Activate(node,
                  node.As("Gemm", {node.In(0), node.In(1), node.Optional(2)}));
}

Term ChannelsFirstIn(NodeReader& node, int input) {
  return node.Operand(input).Transpose(ChannelsFirst(node.Rank(input)));
}

TensorId NhwcConv(NodeReader& node) {
  return node
      .As("Conv", {ChannelsFirstIn(node, 0), ChannelsFirstIn(node, 1),
                   node.Optional(2)})
      .Transpose(ChannelsLast(node.Rank(0)));
}

TensorId NhwcMaxPool(NodeReader& node) {
  return node.As("MaxPool", {ChannelsFirstIn(node, 0)})
      .Transpose(ChannelsLast(node.Rank(0)));
}

constexpr Converter kConverters[] = {
    {"com.microsoft.BiasAdd", One<BiasAdd>},
    {"com.microsoft.BiasSplitGelu", One<BiasSplitGelu>},
    {"com.microsoft.FusedConv", One<FusedConv>},
    {"com.microsoft.FusedGemm", One<FusedGemm>},
    {"com.microsoft.GemmFastGelu", One<GemmFastGelu>},
    {"com.microsoft.GroupNorm", One<GroupNorm>},
    {"com.microsoft.NhwcConv", One<NhwcConv>},
    {"com.microsoft.NhwcMaxPool", One<NhwcMaxPool>},
    {"com.microsoft.QuickGelu", One<QuickGelu>},
    {"com.microsoft.BiasGelu", One<BiasGelu<false>>},
    {"com.microsoft.Gelu", One<BiasGelu<false>>},
    {"com.microsoft.FastGelu", One<BiasGelu<true>>},
    {"com.microsoft.EmbedLayerNormalization", EmbedLayerNormalization},
    {"com.microsoft.SkipGroupNorm", SkipGroupNorm},
    {"com.microsoft.SkipLayerNormalization", SkipLayerNormalization<false>},
    {"com.microsoft.SkipSimplifiedLayerNormalization",
     SkipLayerNormalization<true>},
    {"com.microsoft.nchwc.AveragePool", One<BlockedPool<kAveragePool>>},
    {"com.microsoft.nchwc.Conv", One<BlockedConv>},
    {"com.microsoft.nchwc.GlobalAveragePool",
     One<BlockedPool<kGlobalAveragePool>>},
    {"com.microsoft.nchwc.GlobalMaxPool", One<BlockedPool<kGlobalMaxPool>>},
    {"com.microsoft.nchwc.MaxPool", One<BlockedPool<kMaxPool>>},
    {"com.microsoft.nchwc.ReorderInput", One<ReorderInput>},
    {"com.microsoft.nchwc.ReorderOutput", One<ReorderOutput>},
};

}  // namespace

Converters FusedConverters() { return kConverters; }

}  // namespace nnrt::onnx
