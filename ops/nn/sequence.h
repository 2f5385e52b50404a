// Operators that carry a state along a sequence, beyond the standard LSTM.
#ifndef NNRT_OPS_NN_SEQUENCE_H_
#define NNRT_OPS_NN_SEQUENCE_H_

#include <optional>
#include <vector>

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

enum class CellKind : int8_t { kRnn, kGru, kLstm };

constexpr int GateCount(CellKind cell) {
  return cell == CellKind::kRnn ? 1 : cell == CellKind::kGru ? 3 : 4;
}

// Per direction.
constexpr int ActivationCount(CellKind cell) {
  return static_cast<int>(cell) + 1;
}

enum class GateActivation : uint8_t {
  kSigmoid,
  kTanh,
  kRelu,
  kAffine,
  kLeakyRelu,
  kThresholdedRelu,
  kScaledTanh,
  kHardSigmoid,
  kElu,
  kSoftsign,
  kSoftplus,
};

struct RecurrenceAttrs {
  CellKind cell = CellKind::kRnn;
  bool reverse = false;  // For the first direction; the second always is.
  // GateActivations, direction by direction, and two parameters for each.
  std::vector<int64_t> activations;
  std::vector<float> alphas;
  std::vector<float> betas;
  std::optional<float> clip;  // Bounds what enters each gate.
  bool linear_before_reset = false;
  bool input_forget = false;
  std::optional<float> cell_clip;  // Bounds an LSTM's cell.
};

// The product of the input and its weights is left to MatMul, which does all
// the steps at once.
class RecurrenceBuilder final
    : public Builder<RecurrenceBuilder, RecurrenceAttrs> {
 public:
  enum Input : uint8_t {
    kProjected,
    kWeight,
    kBias,
    kHidden,
    kCell,
    kLengths,
    kPeepholes
  };

  static constexpr Signature kSignature = {
      .type = kOpRecurrence,
      .name = "Recurrence",
      .summary =
          "The steps of ONNX's RNN (cell 0), GRU (1) or LSTM (2), with G gates "
          "in D directions: from the input's share of the gates [T, B, D, G * "
          "H], weight [D, H, G * H], bias [D, G * H] and states [D, B, H] to y "
          "[T, D, B, H].",
      .inputs = {In("projected", kFloats), In("weight", kFloats).TypeOf(0),
                 In("bias", kFloats).TypeOf(0), In("hidden", kFloats).TypeOf(0),
                 In("cell", kFloats).TypeOf(0),
                 In("lengths", kIndices).Optional(),
                 In("peepholes", kFloats).TypeOf(0).Optional()},
      .outputs = {Out("y"), Out("last_hidden"), Out("last_cell")},
      .params = {Extension<&Attrs::cell>("cell").UpTo(2),
                 Extension<&Attrs::reverse>("reverse"),
                 Extension<&Attrs::activations>("activations"),
                 Extension<&Attrs::alphas>("alphas"),
                 Extension<&Attrs::betas>("betas"),
                 Extension<&Attrs::clip>("clip"),
                 Extension<&Attrs::linear_before_reset>("linear_before_reset"),
                 Extension<&Attrs::input_forget>("input_forget"),
                 Extension<&Attrs::cell_clip>("cell_clip")}};

  absl::Status Infer(const OpView& op) const override;
};

class LinearAttentionBuilder final : public Builder<LinearAttentionBuilder> {
 public:
  enum Input : uint8_t { kQuery, kKey, kValue, kState, kDecay, kRate };

  static constexpr Signature kSignature = {
      .type = kOpLinearAttention,
      .name = "LinearAttention",
      .summary =
          "Each step multiplies the rows of state [B, H, K, V] by decay [B, T, "
          "H, K], adds the outer product of key [B, T, H, K] and value [B, T, "
          "H, V], and gives query [B, T, H, G, K] times the state. With rate "
          "[B, T, H], the value is first replaced by rate * (value - key * "
          "state).",
      .inputs = {In("query", kFloats), In("key", kFloats).TypeOf(0),
                 In("value", kFloats).TypeOf(0), In("state", kFloats).TypeOf(0),
                 In("decay", kFloats).TypeOf(0).Optional(),
                 In("rate", kFloats).TypeOf(0).Optional()},
      .outputs = {Out("y"), Out("last_state")}};

  absl::Status Infer(const OpView& op) const override;
};

using SequenceOps = OpList<RecurrenceBuilder, LinearAttentionBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_SEQUENCE_H_
