// The layers of transformers. The compiler recognises them in exported
// arithmetic, and decomposes them for devices that lack them.
#ifndef NNRT_OPS_NN_TRANSFORMER_H_
#define NNRT_OPS_NN_TRANSFORMER_H_

#include <limits>
#include <optional>

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

struct AttentionAttrs {
  // The keys are [.., D, S].
  bool transposed_keys = false;
  // The mask is true where a score is hidden, and not where it is seen.
  bool mask_hides = false;
  // What a hidden score becomes.
  float fill = -std::numeric_limits<float>::infinity();
  // The bias is added after the mask, and so to hidden scores too.
  bool bias_last = false;
  // What stands in for weights that are NaN, as in a row that is hidden whole.
  std::optional<float> nan_fill;
};

class AttentionBuilder final
    : public Builder<AttentionBuilder, AttentionAttrs> {
 public:
  enum Input : uint8_t { kQuery, kKey, kValue, kScale, kBias, kMask };

  static constexpr Signature kSignature = {
      .type = kOpAttention,
      .name = "Attention",
      .summary =
          "softmax(scale * query [.., T, D] x key [.., S, D] + bias) x value "
          "[.., S, E], with `fill` for the scores where the mask is false. "
          "The bias, the mask and the leading axes broadcast, which is how "
          "heads share keys.",
      .inputs = {In("query", kFloats), In("key").TypeOf(0),
                 In("value").TypeOf(0), In("scale").TypeOf(0),
                 In("bias").TypeOf(0).Optional(),
                 In("mask", kBools).Optional()},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::transposed_keys>("transposed_keys"),
                 Extension<&Attrs::mask_hides>("mask_hides"),
                 Extension<&Attrs::fill>("fill"),
                 Extension<&Attrs::bias_last>("bias_last"),
                 Extension<&Attrs::nan_fill>("nan_fill")}};

  absl::Status Infer(const OpView& op) const override;
};

struct RmsNormAttrs {
  float epsilon = 1e-5F;
};

class RmsNormBuilder final : public Builder<RmsNormBuilder, RmsNormAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpRmsNorm,
      .name = "RmsNorm",
      .summary = "x / sqrt(mean(x^2) + epsilon) * gamma, along the last axis.",
      .inputs = {In("x", kFloats), In("gamma").TypeOf(0).Optional()},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::epsilon>("epsilon")}};

  absl::Status Infer(const OpView& op) const override;
};

struct RotaryAttrs {
  bool interleaved = false;
};

class RotaryBuilder final : public Builder<RotaryBuilder, RotaryAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpRotary,
      .name = "Rotary",
      .summary =
          "x * cos + t * sin, where t has (-b, a) for each pair (a, b) on x's "
          "last axis. A pair is half the axis apart, or is neighbours if "
          "`interleaved`. All three broadcast.",
      .inputs = {In("x", kFloats), In("cos").TypeOf(0), In("sin").TypeOf(0)},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::interleaved>("interleaved")}};

  absl::Status Infer(const OpView& op) const override;
};

class AppendBuilder final : public Builder<AppendBuilder> {
 public:
  enum Input : uint8_t { kCache, kUpdate, kStarts, kLength };

  static constexpr Signature kSignature = {
      .type = kOpAppend,
      .name = "Append",
      .summary =
          "A cache [B, heads, length, D] of sequences that differ in length. "
          "Each has the first `starts` positions of the old one, then the "
          "update's, and then zeros.",
      .inputs = {In("cache", kFloats), In("update").TypeOf(0),
                 In("starts", kIndices), In("length", kIndices)},
      .outputs = {Out("y")}};

  absl::Status Infer(const OpView& op) const override;
};

struct CacheAttentionAttrs {
  float scale = 1;
};

class CacheAttentionBuilder final
    : public Builder<CacheAttentionBuilder, CacheAttentionAttrs> {
 public:
  enum Input : uint8_t { kQuery, kKey, kValue, kPastKeys, kPastValues };
  // Of the caches.
  static constexpr int kTokenAxis = 2;

  static constexpr Signature kSignature = {
      .type = kOpCacheAttention,
      .name = "CacheAttention",
      .summary =
          "A decoder's attention. Appends key and value [B, T, shared heads, "
          "D] "
          "to the caches [B, shared heads, S, D], in their type. Each of the "
          "queries [B, T, heads, D] then sees the cache up to its own token.",
      .inputs = {In("query", {DataType::kFloat32}), In("key").TypeOf(0),
                 In("value").TypeOf(0),
                 In("past_keys", {DataType::kFloat16, DataType::kFloat32}),
                 In("past_values").TypeOf(kPastKeys)},
      .outputs = {Out("y"), Out("keys").TypeOf(kPastKeys),
                  Out("values").TypeOf(kPastKeys)},
      .params = {Extension<&Attrs::scale>("scale")}};

  absl::Status Infer(const OpView& op) const override;
};

using TransformerOps = OpList<AttentionBuilder, RmsNormBuilder, RotaryBuilder,
                              AppendBuilder, CacheAttentionBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_TRANSFORMER_H_
