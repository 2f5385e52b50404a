#include <algorithm>
#include <array>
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

// A shader for an attention, and how it shares out the work.
struct Method {
  Shader shader;
  int64_t threads = kAttentionThreads;
  // Of a workgroup.
  int64_t queries = 1;
  int64_t columns = 0;
  std::array<int64_t, 2> options = {};
  // Of a thread's loops, for each key.
  double turns = 1;
};

int64_t PowerOfTwo(int64_t least) {
  return static_cast<int64_t>(std::bit_ceil<uint64_t>(least));
}

Method ChooseMethod(const Planner& planner, int64_t queries, int64_t depth,
                    int64_t width) {
  constexpr int64_t kMostFewQueries = 4;
  constexpr int64_t kMostInMatrices = 128;
  // Of shared memory, for a depth of more than 64.
  constexpr int64_t kDeepBytes = 34 << 10;
  const Adapter& adapter = planner.adapter();
  const int64_t room = adapter.limits().maxComputeSharedMemorySize;
  if (queries <= kMostFewQueries && width <= 4 * kAttentionThreads) {
    const int64_t quads = PowerOfTwo(CeilDiv(width, 4));
    // The keys have no say, or a decoder would compile anew as they grow.
    const int64_t threads =
        adapter.is_discrete() && adapter.most_threads() >= 512
            ? 512
            : kAttentionThreads;
    return {.shader = Shader::kFewQueries,
            .threads = threads,
            .columns = width,
            .options = {quads},
            .turns = (depth / 4.0 + quads + 64) / kAttentionThreads};
  }
  if (adapter.matrices && planner.model().float16() &&
      std::max(depth, width) <= kMostInMatrices &&
      (depth <= 64 || room >= kDeepBytes)) {
    return {.shader = Shader::kMatrixAttention,
            .threads = 4 * adapter.subgroup_size,
            .queries = 4 * adapter.matrices->m,
            .columns = width,
            .options = {PowerOfTwo(std::max<int64_t>(depth, 32)),
                        PowerOfTwo(std::max<int64_t>(width, 32))},
            .turns = 1.0 / 32};
  }
  const int64_t panels = width > 64 ? 2 : 1;
  return {.shader = Shader::kAttention,
          .queries = kTileQueries,
          .columns = 64 * panels,
          .options = {panels},
          .turns = (depth / 16.0 + 8) / kTileKeys};
}

void EmitAttention(Planner& planner, const Attention& attention) {
  const int64_t queries = RowsOf(attention.queries);
  const int64_t keys = RowsOf(attention.values);
  const int64_t depth = attention.queries.shape.back();
  const int64_t width = attention.result.shape.back();
  const int64_t batches =
      attention.result.shape.NumElements() / queries / width;
  const Method method = ChooseMethod(planner, queries, depth, width);
  const bool has_few = method.shader == Shader::kFewQueries;
  Kernel kernel(planner, method.shader, method.threads);
  kernel.Bind(0, attention.result, width);
  const AttentionAttrs& attrs = attention.attrs;
  AttentionArgs args = {.queries = Int(queries),
                        .keys = Int(keys),
                        .depth = Int(depth),
                        .width = Int(width),
                        .scale = attention.scale,
                        .fill = attrs.fill};
  for (int slot = 1; const Strided* matrices :
                     {&attention.queries, &attention.keys, &attention.values}) {
    kernel.Bind(slot, *matrices, matrices->shape.back());
    args.pitches[slot] = Int(matrices->strides[matrices->shape.rank() - 2]);
    args.steps[slot++] = Int(matrices->strides.back());
  }
  for (int i = 0; i < 3; ++i) {
    if (!attention.extras[i]) continue;
    kernel.Bind(4 + i, *attention.extras[i], i == 0 || has_few ? 1 : keys);
  }
  kernel.SetOptions({attention.is_causal, attrs.mask_hides, attrs.bias_last,
                     attrs.nan_fill.has_value(), method.options[0],
                     method.options[1]});
  kernel.Emit(
      args,
      batches * CeilDiv(queries, method.queries) *
          CeilDiv(width, method.columns),
      (has_few ? kMoveFlops : 2.0) * batches * queries * keys * (depth + width),
      static_cast<int64_t>(method.turns * RoundUp(keys, kAttentionThreads)));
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
