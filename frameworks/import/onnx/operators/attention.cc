#include "frameworks/import/onnx/attention.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "frameworks/import/onnx/converter.h"
#include "graph/limits.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/sequence.h"

namespace nnrt::onnx {

namespace {

enum Input : uint8_t {
  kQuery,
  kKey,
  kValue,
  kMask,
  kPastKey,
  kPastValue,
  kLengths
};

// From [B, T, heads * size] to [B, T, heads, size].
Term SplitHeads(NodeReader& node, int input, const char* heads) {
  const Term x = node.Operand(input, 3);
  return x.Split(2, x.Int(ReadCount(node, heads)));
}

// As [B, heads, T, size].
Term ReadHeads(NodeReader& node, int input, const char* heads) {
  if (node.Rank(0) == 3) {
    return SplitHeads(node, input, heads).Transpose({0, 2, 1, 3});
  }
  const Term x = node.Operand(input, 4);
  const int64_t count = node.Int(heads, 0);
  if (count != 0 && !MayEqual(count, x.dim(1))) {
    node.Invalid("'", heads, "' does not fit ", x.shape().ToString());
  }
  return x;
}

Term DefaultScale(const Term& query) {
  return query.Extent(3).Cast(query.type()).Apply<RsqrtBuilder>();
}

// How far past its own position a query sees, and how far before it.
struct Reach {
  explicit Reach(NodeReader& node) {
    for (auto [name, side] : {std::pair("left_window_size", &before),
                              std::pair("right_window_size", &after)}) {
      const int64_t size = node.opset() >= 25 ? node.Int(name, -1) : -1;
      if (size < -1) node.Invalid("'", name, "' cannot be ", size);
      if (size >= 0) *side = std::min(size, kMaxElements);
    }
    if (node.Flag("is_causal")) after = 0;
  }

  std::optional<int64_t> before;
  std::optional<int64_t> after;
};

// The sum of all the masks, with rank 4. `query` has the type to compute in.
std::optional<Term> ReadMask(NodeReader& node, const Term& query,
                             const Term& keys, const Reach& reach) {
  GraphWriter& graph = node.graph();
  std::optional<Term> sum;
  const auto add = [&](const Term& part) {
    const Term mask(graph, graph.WithRank(part, 4));
    sum = sum ? *sum + mask : mask;
  };
  const auto only = [&](const Term& allowed) {
    return Where(allowed, query.Like(0), query.Like(kNever));
  };
  if (node.Has(kMask)) {
    if (node.Rank(kMask) > 4) node.Invalid("the mask has more than 4 axes");
    Term mask(graph, graph.WithRank(node.In(kMask), 4));
    mask =
        mask.type() == DataType::kBool ? only(mask) : mask.Cast(query.type());
    add(node.opset() < 24
            ? mask
            : mask.Pad(3, keys.Int(0), keys - mask.Extent(3), kNever));
  }
  // The queries follow the past, or are the last of the keys that count.
  Term first =
      node.Has(kPastKey) ? node.Operand(kPastKey, 4).Extent(2) : keys.Int(0);
  if (node.Has(kLengths)) {
    const Term lengths =
        node.Operand(kLengths, 1).Unsqueeze(1).Unsqueeze(1).Unsqueeze(1);
    add(only(IsLess(keys.Iota(), lengths)));
    if (!node.Has(kPastKey)) first = lengths - query.Extent(2);
  }
  const auto position = [&](int64_t shift) {
    return query.Extent(2).Iota().Unsqueeze(1) + (first + keys.Int(shift));
  };
  if (reach.after) add(only(IsLess(keys.Iota(), position(*reach.after + 1))));
  if (reach.before) {
    add(only(IsLess(position(-*reach.before - 1), keys.Iota())));
  }
  return sum;
}

TensorIds Attention(NodeReader& node) {
  const Term input = ReadHeads(node, kQuery, "q_num_heads");
  const auto present = [&](Input now, Input past) {
    const Term x = ReadHeads(node, now, "kv_num_heads");
    return node.Has(past) ? Concat({node.Operand(past, 4), x}, 2) : x;
  };
  const Term key = present(kKey, kPastKey);
  const Term value = present(kValue, kPastValue);
  const bool precise =
      node.HasAttribute("softmax_precision") &&
      ReadDataType(node.Int("softmax_precision"))
              .value_or(DataType::kFloat32) == DataType::kFloat64;
  const Term query = precise ? input.Cast(DataType::kFloat64) : input.Widened();
  const Reach reach(node);
  const bool is_masked = node.Has(kMask) || node.Has(kLengths);
  Scoring scoring = {.cap = node.Float("softcap", 0),
                     .bias = ReadMask(node, query, key.Extent(2), reach),
                     .zeroes_blind = is_masked || reach.before};
  if (node.HasAttribute("scale")) scoring.scale = node.Float("scale");
  const auto [y, stages] = Attend(query, key, value, scoring);
  if (is_masked) {
    Terms extents = query.Extents(0, 3);
    extents.push_back(key.Extent(2));
    for (int axis = 0; axis < 4; ++axis) {
      const Term extent = scoring.bias->Extent(axis);
      node.graph().Require(
          IsEqual(extent, extents[axis])
              .With<LogicalOrBuilder>(IsEqual(extent, extent.Int(1))),
          "the mask does not broadcast to the result");
    }
  }
  const int64_t shown = node.Int("qk_matmul_output_mode", 0);
  if (shown < 0 || shown >= std::ssize(stages)) {
    return {node.Invalid("'qk_matmul_output_mode' cannot be ", shown)};
  }
  const Term result = y.Cast(input.type());
  return {
      node.Rank(0) == 3 ? result.Transpose({0, 2, 1, 3}).Merge(2, 4) : result,
      key, value, stages[shown].Cast(input.type())};
}

TensorId RotaryEmbedding(NodeReader& node) {
  const bool packed = node.Rank(0) == 3;
  node.Ignore("num_heads");
  const Term x = packed ? SplitHeads(node, 0, "num_heads") : node.Operand(0, 4);
  const auto table = [&](int index) {
    const Term rows = node.Has(3)
                          ? node.Operand(index, 2).Take(0, node.Operand(3, 2))
                          : node.Operand(index, 3);
    return rows.Unsqueeze(packed ? 2 : 1);
  };
  const Term y =
      Rotate(node, x, table(1), table(2), node.Int("rotary_embedding_dim", 0),
             node.Flag("interleaved"));
  return packed ? y.Merge(2, 4) : y;
}

TensorIds LinearAttention(NodeReader& node) {
  enum : uint8_t { kState = 3, kDecay, kRate };
  node.Ignore("chunk_size");
  enum Rule : uint8_t { kGatedDelta, kGated, kDelta, kLinear };
  const auto rule = node.Choice<Rule>(
      "update_rule", {"gated_delta", "gated", "delta", "linear"});
  const Term input = SplitHeads(node, kQuery, "q_num_heads");
  // Values may have heads that share their queries and keys.
  const bool shares = node.Int("v_num_heads", 0) != 0;
  const char* heads = shares ? "v_num_heads" : "kv_num_heads";
  const Term value = SplitHeads(node, kValue, heads).Widened();
  const auto shared = [&](const Term& x) {
    if (!shares) return x.Widened();
    const Term each = value.Extent(2).Iota().Split(0, x.Extent(2));
    return x.Widened().Take(2, each.Merge(0, 2) / each.Extent(1));
  };
  const Term query = shared(input);
  const Term key = shared(SplitHeads(node, kKey, "kv_num_heads"));
  const Term state = node.Has(kState)
                         ? node.Operand(kState, 4)
                         : input.Filled({key.Extent(0), key.Extent(2),
                                         key.Extent(3), value.Extent(3)},
                                        0);
  const float scale = node.Float("scale", 0);
  TensorIds inputs = {
      (query * (scale != 0 ? query.Like(scale) : DefaultScale(query)))
          .Split(2, key.Extent(2)),
      key,
      value,
      state.Cast(key.type()),
      kNoTensor,
      kNoTensor};
  if (rule == kGatedDelta || rule == kGated) {
    inputs[kDecay] = SplitHeads(node, kDecay, heads)
                         .Widened()
                         .Apply<ExpBuilder>()
                         .Expand(key.Extents());
  }
  if (rule == kGatedDelta || rule == kDelta) {
    inputs[kRate] = node.Operand(kRate, 3).Widened().Expand(key.Extents(0, 3));
  }
  const TensorIds outputs = node.graph().Add(LinearAttentionBuilder::Make(),
                                             inputs, std::vector<DataType>(2));
  return {Term(node.graph(), outputs[0]).Merge(2, 5).Cast(input.type()),
          node.graph().Cast(outputs[1], state.type())};
}

constexpr Converter kConverters[] = {
    {"Attention", Attention},
    {"LinearAttention", LinearAttention},
    {"RotaryEmbedding", One<RotaryEmbedding>},
};

}  // namespace

Converters AttentionConverters() { return kConverters; }

}  // namespace nnrt::onnx
