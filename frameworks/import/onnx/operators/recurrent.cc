#include "ops/nn/recurrent.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/quantize.h"
#include "ops/nn/matmul.h"
#include "ops/nn/sequence.h"

namespace nnrt::onnx {

namespace {

enum Input : uint8_t {
  kX,
  kWeight,
  kRecurrence,
  kBias,
  kLengths,
  kHidden,
  kCell,
  kPeepholes,
  // Of DynamicQuantizeLSTM, each followed by its zero points.
  kWeightScales,
  kRecurrenceScales = kWeightScales + 2
};

struct ActivationSpec {
  const char* name;
  // The defaults of the parameters that it takes.
  std::optional<float> alpha;
  std::optional<float> beta;
};

// In the order of GateActivation.
constexpr ActivationSpec kActivations[] = {{"Sigmoid"},
                                           {"Tanh"},
                                           {"Relu"},
                                           {"Affine", 1, 0},
                                           {"LeakyRelu", 0.01F},
                                           {"ThresholdedRelu", 1},
                                           {"ScaledTanh", 1, 1},
                                           {"HardSigmoid", 0.2F, 0.5F},
                                           {"Elu", 1},
                                           {"Softsign"},
                                           {"Softplus"}};

std::vector<int64_t> DefaultActivations(CellKind cell, int directions) {
  std::vector<int64_t> codes;
  for (int i = 0; i < directions * ActivationCount(cell); ++i) {
    const bool gate = cell != CellKind::kRnn && i % ActivationCount(cell) == 0;
    codes.push_back(static_cast<int64_t>(gate ? GateActivation::kSigmoid
                                              : GateActivation::kTanh));
  }
  return codes;
}

// The activations that take a parameter use up the list in turn.
std::vector<float> ReadParameters(
    NodeReader& node, const char* attribute, absl::Span<const int64_t> codes,
    std::optional<float> ActivationSpec::*parameter) {
  const std::vector<float> listed = node.Floats(attribute);
  std::vector<float> values;
  size_t next = 0;
  for (const int64_t code : codes) {
    const std::optional<float> fallback = kActivations[code].*parameter;
    values.push_back(fallback && next < listed.size() ? listed[next++]
                                                      : fallback.value_or(0));
  }
  return values;
}

void ReadActivations(NodeReader& node, int directions, RecurrenceAttrs& attrs) {
  for (const std::string& name : node.Strings("activations")) {
    const auto* found =
        std::find_if(std::begin(kActivations), std::end(kActivations),
                     [&](const ActivationSpec& spec) {
                       return absl::EqualsIgnoreCase(name, spec.name);
                     });
    if (found == std::end(kActivations)) {
      node.Unsupported("the activation ", Quoted(name));
      return;
    }
    attrs.activations.push_back(found - std::begin(kActivations));
  }
  if (attrs.activations.empty()) {
    attrs.activations = DefaultActivations(attrs.cell, directions);
  }
  // RNN's default lists two, whatever the direction, and some files copy it.
  if (attrs.cell == CellKind::kRnn && attrs.activations.size() == 2) {
    attrs.activations.resize(directions);
  }
  attrs.alphas = ReadParameters(node, "activation_alpha", attrs.activations,
                                &ActivationSpec::alpha);
  attrs.betas = ReadParameters(node, "activation_beta", attrs.activations,
                               &ActivationSpec::beta);
}

// With time as the first axis.
struct Layer {
  Term x;
  Term weight;
  Term recurrence;
  Term bias;
  Term hidden;
  Term cell;
};

// Each of these gives y [T, D, B, H] and the two last states.
TensorIds StandardLstm(const Layer& layer, int directions) {
  GraphWriter& graph = layer.x.graph();
  TensorIds outputs =
      graph.Add(LSTMBuilder::Make({.bidirectional = directions == 2}),
                {layer.x, layer.weight, layer.recurrence, layer.bias,
                 layer.hidden, layer.cell},
                std::vector<DataType>(3));
  const Term y(graph, outputs[0]);
  outputs[0] = directions == 1 ? y.Unsqueeze(1)
                               : y.Split(2, y.Int(2)).Transpose({0, 2, 1, 3});
  return outputs;
}

// DynamicQuantizeLSTM's weights are [D, inputs, gates], with a scale and a zero
// point for each direction, or for each gate of it. This gives [D, gates].
Term ByGate(NodeReader& node, int list, const Term& weights) {
  const Term values = node.Operand(list);
  return (node.Rank(list) == 1 ? values.Unsqueeze(1) : values)
      .Expand({weights.Extent(0), weights.Extent(2)});
}

Term Dequantized(NodeReader& node, Input input, Input scales) {
  const Term weights = node.Operand(input, 3);
  return weights.Transpose({0, 2, 1}).Apply<DequantizeLinearBuilder>(
      {ByGate(node, scales, weights).Cast(DataType::kFloat32).Unsqueeze(2),
       ByGate(node, scales + 1, weights).Unsqueeze(2)},
      {});
}

// The inputs are rounded to 8 bits for it, as the operator says.
Term QuantizedProduct(NodeReader& node, const Term& x) {
  const Term weights = node.Operand(kWeight, 3);
  return node.As("com.microsoft.DynamicQuantizeMatMul",
                 {x, weights.Transpose({1, 0, 2}).Merge(1, 3),
                  ByGate(node, kWeightScales, weights).Merge(0, 2),
                  ByGate(node, kWeightScales + 1, weights).Merge(0, 2)});
}

TensorIds AnyLayer(NodeReader& node, const Layer& layer,
                   const RecurrenceAttrs& attrs, bool quantized) {
  const Term biases = layer.bias.Split(1, layer.bias.Int(2));
  const Term product =
      quantized ? QuantizedProduct(node, layer.x)
                : layer.x.Apply<MatMulBuilder>({layer.weight.Merge(0, 2)},
                                               {.transpose_b = true});
  const Term projected = (product + biases.At(1, 0).Merge(0, 2))
                             .Split(2, layer.recurrence.Extent(0));
  const bool peeps = attrs.cell == CellKind::kLstm && node.Has(kPeepholes);
  return node.graph().Add(
      RecurrenceBuilder::Make(attrs),
      {projected, layer.recurrence.Transpose({0, 2, 1}), biases.At(1, 1),
       layer.hidden, layer.cell, node.Optional(kLengths),
       peeps ? TensorId{node.Operand(kPeepholes).Widened()} : kNoTensor},
      std::vector<DataType>(3));
}

TensorIds Recurrent(NodeReader& node, RecurrenceAttrs attrs,
                    bool quantized = false) {
  const int direction =
      node.Choice<int>("direction", {"forward", "reverse", "bidirectional"});
  const int directions = direction == 2 ? 2 : 1;
  attrs.reverse = direction == 1;
  ReadActivations(node, directions, attrs);
  if (node.HasAttribute("clip")) attrs.clip = node.Float("clip");
  const bool batch_first = node.Flag("layout");
  const auto swapped = [&](const Term& x) {
    return batch_first ? x.Transpose({1, 0, 2}) : x;
  };
  const auto operand = [&](Input input, int rank) {
    return node.Operand(input, rank).Widened();
  };

  const Term x = swapped(operand(kX, 3));
  const Term recurrence =
      quantized ? Dequantized(node, kRecurrence, kRecurrenceScales)
                : operand(kRecurrence, 3);
  const int64_t units = node.HasAttribute("hidden_size")
                            ? ReadCount(node, "hidden_size")
                            : kDynamic;
  if (!Merge(recurrence.shape(), {directions, kDynamic, units})) {
    return {node.Invalid(
        "'direction' or 'hidden_size' does not fit the recurrence weights ",
        recurrence.shape().ToString())};
  }
  const Term zeros =
      x.Filled({x.Int(directions), x.Extent(1), recurrence.Extent(2)}, 0);
  const bool lstm = attrs.cell == CellKind::kLstm;
  const Layer layer = {
      x,
      operand(kWeight, 3),
      recurrence,
      node.Has(kBias)
          ? operand(kBias, 2)
          : x.Filled({x.Int(directions), recurrence.Extent(1) * 2.0}, 0),
      node.Has(kHidden) ? swapped(operand(kHidden, 3)) : zeros,
      lstm && node.Has(kCell) ? swapped(operand(kCell, 3)) : zeros};
  const bool standard =
      lstm && !quantized && !attrs.reverse && !attrs.clip &&
      !attrs.input_forget && !node.Has(kLengths) && !node.Has(kPeepholes) &&
      attrs.activations == DefaultActivations(attrs.cell, directions);
  TensorIds outputs = standard ? StandardLstm(layer, directions)
                               : AnyLayer(node, layer, attrs, quantized);
  if (!lstm) outputs.pop_back();
  for (size_t i = 0; i < outputs.size(); ++i) {
    Term y = Term(node.graph(), outputs[i]).Cast(node.Operand(kX).type());
    if (i > 0 && node.Has(kLengths)) {
      // An empty sequence has no last step, and ONNX Runtime gives it zeros.
      const Term lengths = node.Operand(kLengths, 1).Unsqueeze(1);
      y = Where(IsEqual(lengths, lengths.Like(0)), y.Like(0), y);
    }
    outputs[i] = i == 0 && batch_first ? y.Transpose({2, 0, 1, 3}) : swapped(y);
  }
  return outputs;
}

TensorIds Rnn(NodeReader& node) {
  return Recurrent(node, {.cell = CellKind::kRnn});
}

TensorIds Gru(NodeReader& node) {
  return Recurrent(node,
                   {.cell = CellKind::kGru,
                    .linear_before_reset = node.Flag("linear_before_reset")});
}

template <bool kQuantized>
TensorIds Lstm(NodeReader& node) {
  return Recurrent(
      node,
      {.cell = CellKind::kLstm, .input_forget = node.Flag("input_forget")},
      kQuantized);
}

constexpr Converter kConverters[] = {
    {"GRU", Gru},
    {"LSTM", Lstm<false>},
    {"RNN", Rnn},
    {"com.microsoft.DynamicQuantizeLSTM", Lstm<true>},
};

}  // namespace

Converters RecurrentConverters() { return kConverters; }

}  // namespace nnrt::onnx
