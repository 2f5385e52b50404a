#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "device/gpu/operators/kernel.h"
#include "device/gpu/operators/lowering.h"
#include "ops/nn/transformer.h"

namespace nnrt::gpu {

namespace {

// All have the same batch, in however many axes.
struct Attention {
  Strided queries;  // [.., T, D]
  Strided keys;     // [.., S, D]
  Strided values;   // [.., S, E]
  Strided result;   // [.., T, E]
  float scale = 1;
  // A scale that is fed, a bias and a mask.
  std::optional<Strided> extras[3];
  bool is_causal = false;
  AttentionAttrs attrs;
};

int64_t RowsOf(const Strided& matrices) {
  return matrices.shape[matrices.shape.rank() - 2];
}

void EmitAttention(Planner& planner, const Attention& attention) {
  constexpr int64_t kMostFewQueries = 4;
  const int64_t queries = RowsOf(attention.queries);
  const int64_t keys = RowsOf(attention.values);
  const int64_t depth = attention.queries.shape.back();
  const int64_t width = attention.result.shape.back();
  const int64_t batches =
      attention.result.shape.NumElements() / queries / width;
  const bool has_few =
      queries <= kMostFewQueries && width <= 4 * kAttentionThreads;
  const auto quads =
      static_cast<int64_t>(std::bit_ceil<uint64_t>(CeilDiv(width, 4)));
  const int64_t panels = width > 64 ? 2 : 1;
  Kernel kernel(planner, has_few ? Shader::kFewQueries : Shader::kAttention,
                kAttentionThreads);
  kernel.Bind(0, attention.result, width);
  kernel.Bind(1, attention.queries, depth);
  kernel.Bind(2, attention.keys, depth);
  kernel.Bind(3, attention.values, width);
  for (int i = 0; i < 3; ++i) {
    if (attention.extras[i]) kernel.Bind(4 + i, *attention.extras[i], 1);
  }
  const AttentionAttrs& attrs = attention.attrs;
  kernel.SetOptions({attention.is_causal, attrs.mask_hides, attrs.bias_last,
                     attrs.nan_fill.has_value(), has_few ? quads : panels});
  kernel.Emit(
      AttentionArgs{Int(queries), Int(keys), Int(depth), Int(width),
                    attention.scale, attrs.fill},
      batches * (has_few ? queries
                         : CeilDiv(queries, kTileQueries) *
                               CeilDiv(width, 64 * panels)),
      (has_few ? kMoveFlops : 2.0) * batches * queries * keys * (depth + width),
      has_few ? CeilDiv(keys, kAttentionThreads) * (depth / 4 + quads + 24)
              : CeilDiv(keys, kTileKeys) * (depth / 16 + 8));
}

void LowerAttention(Planner& planner, const OpView& op) {
  using enum AttentionBuilder::Input;
  const TensorIds& inputs = op.node().inputs;
  const int rank = op.output().shape.rank();
  const Shape batch = op.output().shape.Slice(0, rank - 2);
  const auto read = [&](int input) {
    const Shape& own = op.shape(input);
    return planner.ReadAs(inputs[input], Shape(batch).Append(own.Slice(
                                             own.rank() - 2, own.rank())));
  };
  Attention attention = {read(kQuery), read(kKey), read(kValue),
                         planner.WriteRows(op.node().outputs[0])};
  attention.attrs = AttrsOf<AttentionAttrs>(op.node());
  if (attention.attrs.transposed_keys) {
    Dims order(rank);
    std::iota(order.begin(), order.end(), 0);
    std::swap(order[rank - 2], order[rank - 1]);
    attention.keys = Permuted(attention.keys, order);
  }
  if (op.input(kScale).data != nullptr) {
    attention.scale = static_cast<float>(op.input(kScale).Real(0));
  } else {
    attention.extras[0] = planner.Read(inputs[kScale]);
  }
  const Shape scores = Shape(batch).Append(
      {RowsOf(attention.queries), RowsOf(attention.values)});
  if (op.has_input(kBias)) {
    attention.extras[1] = planner.ReadAs(inputs[kBias], scores);
  }
  if (op.has_input(kMask)) {
    attention.extras[2] = planner.ReadAs(inputs[kMask], scores);
  }
  EmitAttention(planner, attention);
}

const char* RefuseFilling(const OpView& op) {
  return AttrsOf<AttentionAttrs>(op.node()).nan_fill.value_or(0) != 0
             ? "the GPU puts only zero in place of NaN"
             : "";
}

// Between [B, T, heads, D] and [B, heads, T, D].
Strided SwapHeads(const Strided& value) {
  return Permuted(value, {0, 2, 1, 3});
}

// Gives output `index` with an axis that repeats each head for its queries.
Strided ExtendCache(Planner& planner, const OpView& op, int index) {
  using enum CacheAttentionBuilder::Input;
  constexpr int kTokens = CacheAttentionBuilder::kTokenAxis;
  const Node& node = op.node();
  const std::optional<Strided> grown = planner.Grow(node.outputs[index]);
  Strided whole = grown ? *grown : planner.Write(node.outputs[index]);
  const int64_t past = op.shape(kPastKeys)[kTokens];
  if (!grown) {
    planner.EmitCopy(planner.Read(node.inputs[kPastKeys + index - 1]),
                     SliceOf(whole, kTokens, 0, past));
  }
  planner.EmitCopy(SwapHeads(planner.Read(node.inputs[kKey + index - 1])),
                   SliceOf(whole, kTokens, past, whole.shape[kTokens] - past));
  whole.shape.dims().insert(
      whole.shape.dims().begin() + kTokens,
      op.shape(kQuery)[2] / std::max<int64_t>(whole.shape[1], 1));
  whole.strides.insert(whole.strides.begin() + kTokens, 0);
  return whole;
}

void LowerCacheAttention(Planner& planner, const OpView& op) {
  const Attention attention = {
      .queries = SwapHeads(planner.Read(op.node().inputs[0])),
      .keys = ExtendCache(planner, op, 1),
      .values = ExtendCache(planner, op, 2),
      .result = SwapHeads(planner.Write(op.node().outputs[0])),
      .scale = AttrsOf<CacheAttentionAttrs>(op.node()).scale,
      .is_causal = true};
  if (op.output().size() > 0) EmitAttention(planner, attention);
}

constexpr Lowering kLowerings[] = {{.type = kOpAttention,
                                    .lower = LowerAttention,
                                    .refusal = RefuseFilling,
                                    .is_layer = true},
                                   {.type = kOpCacheAttention,
                                    .lower = LowerCacheAttention,
                                    .is_layer = true}};

}  // namespace

Lowerings AttentionLowerings() { return kLowerings; }

}  // namespace nnrt::gpu
