// ONNX Runtime's own attention operators.
#include <algorithm>
#include <optional>
#include <vector>

#include "frameworks/import/onnx/attention.h"
#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/transformer.h"
#include "ops/shape/split.h"

namespace nnrt::onnx {

namespace {

// From [B, T, heads * size] to [B, heads, T, size], and back.
Term ToHeads(const Term& x, int64_t heads) {
  return x.Split(2, x.Int(heads)).Transpose({0, 2, 1, 3});
}
Term FromHeads(const Term& y) { return y.Transpose({0, 2, 1, 3}).Merge(2, 4); }

// A scale of 0 stands for the default.
Scoring ReadScoring(NodeReader& node, std::optional<int> bias,
                    const Term& like) {
  Scoring scoring;
  if (const float scale = node.Float("scale", 0); scale != 0) {
    scoring.scale = scale;
  }
  if (bias && node.Has(*bias)) {
    scoring.bias = node.Operand(*bias, 4).Cast(like.type());
  }
  return scoring;
}

// Which keys count, by batch entry and perhaps by query. A list has each
// sequence's end, and may go on with their starts.
Term ReadPadding(NodeReader& node, int input, const Term& key) {
  const Term mask = node.Operand(input).Cast(DataType::kInt64);
  const int rank = node.Rank(input);
  if (rank > 1) {
    const Term kept = IsLess(mask.Int(0), mask).Unsqueeze(1);
    return rank == 2 ? kept.Unsqueeze(1) : kept;
  }
  const Term batch = key.Extent(0);
  const Term both = mask.Pad(0, mask.Int(0), batch * 2.0 - mask.Extent(0))
                        .Reshape({mask.Int(2), batch});
  node.graph().Require(
      IsEqual(mask.Extent(0), batch)
          .With<LogicalOrBuilder>(IsEqual(mask.Extent(0), batch * 2.0)),
      "expected the mask to list one or two numbers for each sequence");
  const Term places = key.Extent(2).Iota();
  return IsLess(places, both.At(0, 0).Along(0, 4))
      .With<LogicalAndBuilder>(
          places.With<GreaterEqualBuilder>(both.At(0, 1).Along(0, 4)));
}

// The keys and values include the past.
Term AttendWithPadding(NodeReader& node, const Term& input, const Term& key,
                       const Term& value, const Term& past_length,
                       AttentionInputs inputs) {
  const Term query = input.Widened();
  Scoring scoring = ReadScoring(node, inputs.bias, query);
  const float hidden = node.Float("mask_filter_value", -10000);
  if (node.Has(inputs.mask)) {
    const Term padding = Where(ReadPadding(node, inputs.mask, key),
                               query.Like(0), query.Like(hidden));
    scoring.bias = scoring.bias ? *scoring.bias + padding : padding;
  }
  if (node.Flag("unidirectional")) {
    // As in ONNX Runtime, the last query sees all keys, however many there are.
    const Term own = query.Extent(2).Iota();
    const Term reach = Where(IsEqual(own, query.Extent(2) - 1.0), key.Extent(2),
                             own + past_length);
    scoring.visible =
        key.Extent(2).Iota().With<LessEqualBuilder>(reach.Along(2, 4));
  }
  return FromHeads(Attend(query, key, value, scoring).y).Cast(input.type());
}

TensorIds Attention(NodeReader& node) {
  const Term product =
      node.As("MatMul", {node.Operand(0, 3), node.Operand(1, 2)});
  return AttendToProjected(
      node, node.Has(2) ? product + node.Operand(2, 1) : product, {3, 4, 5});
}

TensorIds MultiHeadAttention(NodeReader& node) {
  enum : uint8_t {
    kQuery,
    kKey,
    kValue,
    kBias,
    kMask,
    kScoreBias,
    kPastKey,
    kPastValue
  };
  const int64_t heads = ReadCount(node, "num_heads");
  if (!node.Has(kValue)) return {node.Unsupported("a packed input")};
  const Term width = node.Operand(kQuery, 3).Extent(2);
  const auto read = [&](int input) {
    if (node.Rank(input) == 4) return node.Operand(input);
    Term x = node.Operand(input, 3);
    if (node.Has(kBias)) {
      const Term begin = width * x.Int(input);
      x = x +
          node.Operand(kBias, 1).Slice(0, begin, begin + x.Extent(2), x.Int(1));
    }
    return ToHeads(x, heads);
  };
  const auto present = [&](int input, int past) {
    return node.Has(past) ? Concat({node.Operand(past, 4), read(input)}, 2)
                          : read(input);
  };
  const Term query = read(kQuery);
  const Term key = present(kKey, kPastKey);
  const Term value = present(kValue, kPastValue);
  const Term past_length =
      node.Has(kPastKey) ? node.Operand(kPastKey, 4).Extent(2) : key.Int(0);
  return {AttendWithPadding(node, query, key, value, past_length,
                            {.mask = kMask, .bias = kScoreBias}),
          key, value};
}

bool IsPlainlyCausal(NodeReader& node) {
  return node.Flag("causal", true) && node.Float("softcap", 0) == 0 &&
         node.Int("local_window_size", -1) < 0 &&
         node.Int("smooth_softmax", 0) != 1;
}

TensorIds GroupQueryAttention(NodeReader& node) {
  enum : uint8_t {
    kQuery,
    kKey,
    kValue,
    kPastKey,
    kPastValue,
    kLastPlaces,
    kTotal,
    kCos,
    kSin,
    kPositions,
    kBias,
    kSinks
  };
  GraphWriter& graph = node.graph();
  const int64_t heads = ReadCount(node, "num_heads");
  const int64_t shared = ReadCount(node, "kv_num_heads");
  const auto read = [&](int input, int64_t first, int64_t count) {
    if (node.Has(kKey)) return ToHeads(node.Operand(input, 3), count);
    return ToHeads(node.Operand(kQuery, 3), heads + 2 * shared)
        .Slice(1, first, first + count);
  };
  Term query = read(kQuery, 0, heads);
  Term key = read(kKey, heads, shared);
  const Term value = read(kValue, heads + shared, shared);

  // The lengths, and not the cache's extent, say how much of it is valid. A
  // first prompt is padded at its end.
  const Term fed = query.Extent(2);
  const Term total = node.Operand(kTotal).Cast(DataType::kInt64).Reshape({});
  const Term lasts = node.Operand(kLastPlaces)
                         .Cast(DataType::kInt64)
                         .Reshape({query.Extent(0)});
  const Term starts = (lasts - (fed - 1.0)).With<MaximumBuilder>(fed.Int(0));
  const Term places = starts.Unsqueeze(1) + fed.Iota();
  node.Ignore("rotary_interleaved");
  if (node.Flag("do_rotary")) {
    const Term positions =
        node.Has(kPositions) ? node.Operand(kPositions, 2) : places;
    const Term cos = node.Operand(kCos, 2).Take(0, positions).Unsqueeze(1);
    const Term sin = node.Operand(kSin, 2).Take(0, positions).Unsqueeze(1);
    for (Term* x : {&query, &key}) {
      *x = Rotate(node, *x, cos, sin, 2 * std::max<int64_t>(cos.dim(3), 0),
                  node.Flag("rotary_interleaved"));
    }
  } else {
    for (const int input : {kCos, kSin, kPositions}) node.Optional(input);
  }

  // These concern inputs and outputs that are refused.
  for (const char* name :
       {"qk_output", "qk_norm_epsilon", "q_norm_epsilon", "k_norm_epsilon"}) {
    node.Ignore(name);
  }
  const auto past = [&](int input, const Term& x) {
    return node.Has(input) ? node.Operand(input, 4) : x.Slice(2, 0, 0);
  };
  if (node.scope().library().is_decoder() && IsPlainlyCausal(node) &&
      !node.Has(kBias) && !node.Has(kSinks) && query.dim(3) > 0) {
    const float scale = node.Float("scale", 0);
    const auto by_token = [](const Term& x) {
      return x.Transpose({0, 2, 1, 3}).Widened();
    };
    TensorIds outputs = graph.Add(
        CacheAttentionBuilder::Make(
            {scale != 0 ? scale
                        : 1 / std::sqrt(static_cast<float>(query.dim(3)))}),
        {by_token(query), by_token(key), by_token(value), past(kPastKey, key),
         past(kPastValue, value)},
        std::vector<DataType>(3));
    outputs[0] = Term(graph, outputs[0]).Merge(2, 4).Cast(query.type());
    return outputs;
  }
  const Term old_keys = past(kPastKey, key);
  const Term length = total.With<MaximumBuilder>(old_keys.Extent(2));
  const Term keys = old_keys.Apply<AppendBuilder>({key, starts, length}, {});
  const Term values =
      past(kPastValue, value).Apply<AppendBuilder>({value, starts, length}, {});

  Scoring scoring = ReadScoring(node, kBias, query.Widened());
  scoring.cap = node.Float("softcap", 0);
  if (scoring.bias) {
    scoring.bias =
        scoring.bias->Pad(3, fed.Int(0), length - scoring.bias->Extent(3));
  }
  const Term own =
      places.With<MinimumBuilder>(lasts.Unsqueeze(1)).Unsqueeze(1).Unsqueeze(3);
  const Term all = length.Iota();
  scoring.visible = all.With<LessEqualBuilder>(
      node.Flag("causal", true) ? own : lasts.Along(0, 4));
  if (const int64_t window = node.Int("local_window_size", -1); window >= 0) {
    scoring.visible = scoring.visible->With<LogicalAndBuilder>(
        IsLess(own - all, all.Int(window)));
  }
  if (node.Int("smooth_softmax", 0) == 1) {
    scoring.sinks = Term(graph, graph.Filled(DataType::kFloat32, {1}, 0));
  }
  if (node.Has(kSinks)) scoring.sinks = node.Operand(kSinks, 1);
  return {FromHeads(Attend(query.Widened(), keys, values, scoring).y)
              .Cast(query.type()),
          keys, values};
}

TensorId RotaryEmbedding(NodeReader& node) {
  if (node.Float("scale", 1) != 1 || node.Flag("is_packed_batching")) {
    return node.Unsupported("a scale or packed batching");
  }
  const bool packed = node.Rank(0) == 3;
  const int64_t heads = node.Int("num_heads", 0);
  const int64_t width = node.Int("rotary_embedding_dim", 0);
  Term x = node.Operand(0, packed ? 3 : 4);
  if (packed) {
    x = x.Split(2, heads > 0
                       ? x.Int(heads)
                       : x.Extent(2) / (node.Operand(2, 2).Extent(1) * 2.0));
  }
  // One position is that of the first token.
  const Term positions =
      node.Rank(1) == 2
          ? node.Operand(1)
          : (node.Operand(1).Reshape({}) + x.Extent(packed ? 1 : 2).Iota())
                .Unsqueeze(0);
  const auto table = [&](int input) {
    return node.Operand(input, 2)
        .Take(0, positions)
        .Slice(2, 0, width > 0 ? width / 2 : Term::kEnd)
        .Unsqueeze(packed ? 2 : 1);
  };
  const Term y =
      Rotate(node, x, table(2), table(3), width, node.Flag("interleaved"));
  return packed ? y.Merge(2, 4) : y;
}

// T5's: near keys have a bucket each, and far ones share them on a log scale.
TensorId RelativePositionBias(NodeReader& node) {
  // The table is declared as [buckets, heads], and holds one head after
  // another.
  const Term declared = node.Operand(0, 2);
  const Term table = declared.Reshape({declared.Extent(1), declared.Extent(0)});
  const auto places = [&](int input) {
    return node.Operand(input).Reshape({}).Iota();
  };
  const Term ahead = places(2) - places(1).Unsqueeze(1);
  const Term zero = ahead.Int(0);
  const bool both_ways = node.Flag("is_bidirectional");
  const Term count = table.Extent(1) / (both_ways ? 2.0 : 1.0);
  const Term distance =
      (zero - ahead).With<MaximumBuilder>(both_ways ? ahead : zero);
  const Term exact = count / 2.0;
  const auto log_ratio = [&](const Term& x) {
    return (x.Cast(DataType::kFloat32) / exact.Cast(DataType::kFloat32))
        .Apply<LogBuilder>();
  };
  const Term share = log_ratio(distance.With<MaximumBuilder>(exact)) /
                     log_ratio(zero.Int(ReadCount(node, "max_distance")));
  const Term far =
      (exact + (share * (count - exact).Cast(share.type())).Cast(zero.type()))
          .With<MinimumBuilder>(count - 1.0);
  Term buckets = Where(IsLess(distance, exact), distance, far);
  if (both_ways) buckets = buckets + Where(IsLess(zero, ahead), count, zero);
  return table.Take(1, buckets).Unsqueeze(0);
}

constexpr Converter kConverters[] = {
    {"com.microsoft.Attention", Attention},
    {"com.microsoft.GroupQueryAttention", GroupQueryAttention},
    {"com.microsoft.MultiHeadAttention", MultiHeadAttention},
    {"com.microsoft.RelativePositionBias", One<RelativePositionBias>},
    {"com.microsoft.RotaryEmbedding", One<RotaryEmbedding>},
};

}  // namespace

TensorIds AttendToProjected(NodeReader& node, const Term& projected,
                            AttentionInputs inputs) {
  if (node.Flag("do_rotary") || node.Flag("past_present_share_buffer")) {
    return {node.Unsupported("'do_rotary' or a shared buffer")};
  }
  node.Ignore("rotary_embedding_dim");
  const int64_t heads = ReadCount(node, "num_heads");
  const std::vector<int64_t> sizes = node.Ints("qkv_hidden_sizes");
  Terms parts;
  if (sizes.empty()) {
    const Term all = ToHeads(projected, 3 * heads);
    for (int i = 0; i < 3; ++i) {
      parts.push_back(all.Slice(1, i * heads, (i + 1) * heads));
    }
  } else {
    for (const TensorId id :
         node.graph().Add(SplitBuilder::Make({.axis = 2, .sizes = sizes}),
                          {projected}, std::vector<DataType>(3))) {
      parts.push_back(ToHeads({node.graph(), id}, heads));
    }
  }
  Term past_length = projected.Int(0);
  if (node.Has(inputs.past)) {
    const Term past = node.Operand(inputs.past, 5);
    past_length = past.Extent(3);
    for (const int i : {1, 2}) {
      parts[i] = Concat({past.At(0, i - 1), parts[i]}, 2);
    }
  }
  const Term y = AttendWithPadding(node, parts[0], parts[1], parts[2],
                                   past_length, inputs);
  if (node.output_count() < 2) return {y};
  return {y, Stack({parts[1], parts[2]}, 0)};
}

Converters FusedAttentionConverters() { return kConverters; }

}  // namespace nnrt::onnx
