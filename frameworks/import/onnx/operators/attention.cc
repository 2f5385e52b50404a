#include <algorithm>
#include <limits>
#include <optional>
#include <utility>

#include "frameworks/import/onnx/converter.h"
#include "graph/limits.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/matmul.h"
#include "ops/nn/norm.h"
#include "ops/nn/sequence.h"
#include "ops/nn/transformer.h"
#include "ops/reduce/reduce.h"

namespace nnrt::onnx {

namespace {

constexpr float kNever = -std::numeric_limits<float>::infinity();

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

// MatMul, Mul, Add, Softmax and MatMul: the chain that a device can fuse.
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
  std::optional<Term> mask = ReadMask(node, query, key.Extent(2), reach);

  // Queries that share a key get an axis of their own, over which it
  // broadcasts.
  const bool grouped = query.dim(1) == kDynamic || query.dim(1) != key.dim(1);
  const auto shared = [&](const Term& x) {
    return (grouped ? x.Unsqueeze(2) : x).Cast(query.type());
  };
  const auto result = [&](const Term& x) {
    return (grouped ? x.Merge(1, 3) : x).Cast(input.type());
  };
  if (grouped && mask) {
    mask = mask->Split(1, mask->Extent(1).With<MinimumBuilder>(key.Extent(1)));
  }

  Terms stages;
  const Term product =
      (grouped ? query.Split(1, key.Extent(1)) : query)
          .Apply<MatMulBuilder>({shared(key)}, {.transpose_b = true});
  stages.push_back(product * (node.HasAttribute("scale")
                                  ? query.Like(node.Float("scale"))
                                  : DefaultScale(query)));
  const double cap = node.Float("softcap", 0);
  stages.push_back(cap > 0 ? (stages[0] / cap).Apply<TanhBuilder>() * cap
                           : stages[0]);
  if (node.Has(kMask) || node.Has(kLengths)) {
    RequireBroadcastsTo(*mask, product, "the mask");
  }
  stages.push_back(mask ? stages[1] + *mask : stages[1]);
  stages.push_back(stages[2].Apply<SoftmaxBuilder>());
  Term weighted = stages[3].With<MatMulBuilder>(shared(value));
  if (node.Has(kMask) || node.Has(kLengths) || reach.before) {
    // A query that sees no key gives zeros. The mask tells which those are, so
    // that a NaN in the data is not hidden.
    const Term blind =
        IsEqual(mask->Apply<ReduceMaxBuilder>({node.graph().Ints({-1})},
                                              {.keep_dims = true}),
                query.Like(kNever));
    for (Term* rows : {&weighted, &stages[3]}) {
      *rows = Where(blind, query.Like(0), *rows);
    }
  }
  const Term y = result(weighted);

  const int64_t shown = node.Int("qk_matmul_output_mode", 0);
  if (shown < 0 || shown >= std::ssize(stages)) {
    return {node.Invalid("'qk_matmul_output_mode' cannot be ", shown)};
  }
  return {node.Rank(0) == 3 ? y.Transpose({0, 2, 1, 3}).Merge(2, 4) : y, key,
          value, result(stages[shown])};
}

TensorId RotaryEmbedding(NodeReader& node) {
  const bool packed = node.Rank(0) == 3;
  node.Ignore("num_heads");
  const Term input =
      packed ? SplitHeads(node, 0, "num_heads") : node.Operand(0, 4);
  const Term x = input.Widened();
  const int64_t listed = node.Int("rotary_embedding_dim", 0);
  if (listed < 0 || listed % 2 != 0 ||
      (x.dim(3) != kDynamic &&
       (listed == 0 ? x.dim(3) % 2 != 0 : listed > x.dim(3)))) {
    return node.Invalid(
        "expected an even number of elements to rotate, within a head of ",
        x.shape().ToString());
  }
  const Term width = listed == 0 ? x.Extent(3) : x.Int(listed);
  const Term half = width / 2.0;
  const bool interleaved = node.Flag("interleaved");
  const auto table = [&](int index) {
    const Term rows = node.Has(3)
                          ? node.Operand(index, 2).Take(0, node.Operand(3, 2))
                          : node.Operand(index, 3);
    const int64_t rotated = listed == 0 ? x.dim(3) : listed;
    if (rotated != kDynamic && !MayEqual(rows.dim(2), rotated / 2)) {
      node.Invalid("input ", index, ": expected rows of ", rotated / 2,
                   ", found ", rows.shape().ToString());
    }
    const Term each = rows.Widened()
                          .Reshape({rows.Extent(0), rows.Extent(1), half})
                          .Unsqueeze(packed ? 2 : 1);
    // Both of a pair turn by one angle.
    return interleaved ? Stack({each, each}, 4).Merge(3, 5)
                       : Concat({each, each}, 3);
  };
  const bool whole = listed == 0 || listed == x.dim(3);
  const Term turned =
      (whole ? x : x.Slice(3, 0, listed))
          .Apply<RotaryBuilder>({table(1), table(2)}, {interleaved});
  const Term y =
      (whole ? turned : Concat({turned, x.Slice(3, listed, Term::kEnd)}, 3))
          .Cast(input.type());
  return packed ? y.Merge(2, 4) : y;
}

TensorIds LinearAttention(NodeReader& node) {
  enum : uint8_t { kState = 3, kDecay, kRate };
  node.Ignore("chunk_size");
  enum Rule : uint8_t { kGatedDelta, kGated, kDelta, kLinear };
  const auto rule = node.Choice<Rule>(
      "update_rule", {"gated_delta", "gated", "delta", "linear"});
  const Term input = SplitHeads(node, kQuery, "q_num_heads");
  const Term query = input.Widened();
  const Term key = SplitHeads(node, kKey, "kv_num_heads").Widened();
  const Term value = SplitHeads(node, kValue, "kv_num_heads").Widened();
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
    inputs[kDecay] = SplitHeads(node, kDecay, "kv_num_heads")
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
