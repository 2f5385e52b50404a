// Recurrent layers.
#ifndef NNRT_OPS_NN_RECURRENT_H_
#define NNRT_OPS_NN_RECURRENT_H_

#include "ops/op_builder.h"

namespace nnrt {

struct LSTMAttrs {
  bool bidirectional = false;
  bool has_bias = true;
  int64_t layers = 0;      // 0 and 1 both mean one layer.
  float zoneout_cell = 0;  // The share of the old state that each step keeps.
  float zoneout_hidden = 0;
  int64_t projection_size = 0;
  // No effect: the tensors give the sizes, and inference drops nothing out.
  int64_t input_size = 0;
  int64_t hidden_size = 0;
  int64_t directions = 0;
  float dropout = 0;
};

// With one direction, every operand but x and y may leave out its first axis.
class LSTMBuilder final : public Builder<LSTMBuilder, LSTMAttrs> {
 public:
  enum Input : uint8_t { kX, kWeight, kRecurrence, kBias, kHidden, kCell };

  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_LSTM,
      .name = "LSTM",
      .summary =
          "One layer of D directions over x [T, B, I], with weight [D, 4H, I], "
          "recurrence [D, 4H, H], bias [D, 8H] and states [D, B, H], giving y "
          "[T, B, D * H]. The gates are in the order input, output, forget, "
          "cell.",
      .inputs = {In("x", kFloats), In("weight", kFloats).TypeOf(0),
                 In("recurrence", kFloats).TypeOf(0),
                 In("bias", kFloats).TypeOf(0), In("hidden", kFloats).TypeOf(0),
                 In("cell", kFloats).TypeOf(0)},
      .outputs = {Out("y"), Out("last_hidden"), Out("last_cell")},
      .params = {
          Param<&Attrs::bidirectional>("bidirectional",
                                       OH_NN_LSTM_BIDIRECTIONAL),
          Param<&Attrs::has_bias>("has_bias", OH_NN_LSTM_HAS_BIAS),
          Param<&Attrs::input_size>("input_size", OH_NN_LSTM_INPUT_SIZE),
          Param<&Attrs::hidden_size>("hidden_size", OH_NN_LSTM_HIDDEN_SIZE),
          Param<&Attrs::layers>("layers", OH_NN_LSTM_NUM_LAYERS),
          Param<&Attrs::directions>("directions", OH_NN_LSTM_NUM_DIRECTIONS),
          Param<&Attrs::dropout>("dropout", OH_NN_LSTM_DROPOUT),
          Param<&Attrs::zoneout_cell>("zoneout_cell", OH_NN_LSTM_ZONEOUT_CELL),
          Param<&Attrs::zoneout_hidden>("zoneout_hidden",
                                        OH_NN_LSTM_ZONEOUT_HIDDEN),
          Param<&Attrs::projection_size>("projection_size",
                                         OH_NN_LSTM_PROJ_SIZE)}};

  absl::Status Infer(const OpView& op) const override;
};

using RecurrentOps = OpList<LSTMBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_RECURRENT_H_
