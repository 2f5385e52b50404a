// Recurrent layers, and the operators that call subgraphs.
#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "frameworks/import/flat/control.h"
#include "frameworks/import/tflite/converters.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/matmul.h"
#include "ops/nn/sequence.h"

namespace nnrt::tflite {

namespace {

TensorIds StoredInputs(NodeReader& node, int first) {
  TensorIds inputs;
  for (int i = first; i < node.input_count(); ++i) {
    if (node.Find(i).imaginary != kNoTensor) {
      node.Unsupported("a complex input");
    }
    inputs.push_back(node.Input(i).tensor.type == DataType::kFloat32
                         ? node.In(i)
                         : node.Stored(i));
  }
  return inputs;
}

auto Calling(NodeReader& node, int64_t subgraph) {
  return [&node, subgraph](GraphWriter& graph, const TensorIds& operands) {
    return node.scope().Inner(graph, subgraph).AddBody(operands);
  };
}

// Only an error gives no results, which would mean that they are defined.
TensorIds Checked(NodeReader& node, const TensorIds& results) {
  return results.empty() ? TensorIds{node.Invalid("its subgraph gives nothing")}
                         : results;
}

TensorIds If(NodeReader& node) {
  const auto& options = OptionsOf<schema::IfOptions>(node);
  return Checked(node, AddIf(node.graph(), node.In(0), StoredInputs(node, 1),
                             Calling(node, options.then_subgraph()),
                             Calling(node, options.else_subgraph())));
}

TensorIds While(NodeReader& node) {
  const auto& options = OptionsOf<schema::WhileOptions>(node);
  const auto with_condition = [&](GraphWriter& graph, TensorIds states) {
    const TensorIds holds = Calling(node, options.condition())(graph, states);
    states.insert(states.begin(),
                  holds.size() == 1
                      ? graph.Reshape(holds[0], {})
                      : graph.Fail(InvalidError("it needs one condition")));
    return states;
  };
  GraphWriter& graph = node.graph();
  TensorIds results =
      AddLoop(graph, graph.Int64(std::numeric_limits<int64_t>::max()),
              with_condition(graph, StoredInputs(node, 0)),
              [&](GraphWriter& body, const TensorIds& operands) {
                return with_condition(
                    body, Calling(node, options.body())(
                              body, {operands.begin() + 2, operands.end()}));
              });
  if (!results.empty()) results.erase(results.begin());
  return Checked(node, results);
}

TensorIds Composite(NodeReader& node) {
  const auto& options = OrEmpty(
      node.source<schema::Operator>().more_options_as_CompositeOptions());
  return Checked(node, Calling(node, options.subgraph())(
                           node.graph(), StoredInputs(node, 0)));
}

// A variable is zeros of the batch size that the model was converted with.
Term FirstState(NodeReader& node, int input, const Term& x) {
  const Term state = node.In(input);
  if (!node.Input(input).is_variable) return state;
  return state.Filled({x.Extent(1), state.Extent(-1)}, 0);
}

Term Linear(const Term& x, const Term& weights) {
  return x.Apply<MatMulBuilder>({weights}, {.transpose_b = true});
}

GateActivation GateOf(NodeReader& node, schema::Activation activation) {
  if (activation == schema::Activation::TANH) return GateActivation::kTanh;
  if (activation == schema::Activation::RELU) return GateActivation::kRelu;
  if (activation != schema::Activation::NONE) {
    node.Unsupported("activation ", static_cast<int>(activation));
  }
  return GateActivation::kAffine;
}

// x is [T, B, I], and so is the result but for its last axis.
Term Recur(const Term& x, const Term& weights, const Term& recurrence,
           const Term& bias, const Term& hidden, const Term& cell,
           RecurrenceAttrs attrs) {
  attrs.alphas.assign(attrs.activations.size(), 1);
  attrs.betas.assign(attrs.activations.size(), 0);
  GraphWriter& graph = x.graph();
  const TensorIds results =
      graph.Add(RecurrenceBuilder::Make(std::move(attrs)),
                {Linear(x, weights).Unsqueeze(2),
                 recurrence.Transpose({1, 0}).Unsqueeze(0), bias.Unsqueeze(0),
                 hidden.Unsqueeze(0), cell.Unsqueeze(0)},
                {x.type(), x.type(), x.type()});
  return Term(graph, results[0]).Squeeze(1);
}

// One direction of an LSTM. Its operands start at `first`: for the gates input,
// forget, cell and output, four matrices for x and four for the state, three
// peepholes and four biases; then the projection and its bias.
class Lstm {
 public:
  static constexpr int kOperands = 17;

  template <typename Options>
  Lstm(NodeReader& node, const Options& options, int first, int states,
       int norms)
      : node_(node),
        activation_(options.activation()),
        cell_clip_(options.cell_clip()),
        projection_clip_(options.projection_clip()),
        first_(first),
        states_(states),
        norms_(norms) {}

  Term Run(const Term& x, bool reverse = false) {
    const Term hidden = FirstState(node_, states_, x);
    const Term cell = FirstState(node_, states_ + 1, x);
    const bool is_plain = node_.Has(first_) &&
                          !node_.Has(first_ + kPeepholes + 1) &&
                          !node_.Has(first_ + kProjection) && !HasNorms();
    if (!is_plain) {
      return reverse ? Steps(x.Reversed(0), hidden, cell).Reversed(0)
                     : Steps(x, hidden, cell);
    }
    const auto all_gates = [&](int start) {
      Terms parts;
      for (const int gate : {kInput, kOutput, kForget, kCell}) {
        parts.push_back(node_.In(first_ + start + gate));
      }
      return Concat(parts, 0);
    };
    const auto inner = static_cast<int64_t>(GateOf(node_, activation_));
    RecurrenceAttrs attrs = {
        CellKind::kLstm,
        reverse,
        {static_cast<int64_t>(GateActivation::kSigmoid), inner, inner}};
    if (cell_clip_ > 0) attrs.cell_clip = cell_clip_;
    return Recur(x, all_gates(0), all_gates(kRecurrences), all_gates(kBiases),
                 hidden, cell, attrs);
  }

 private:
  enum Gate : uint8_t { kInput, kForget, kCell, kOutput };
  static constexpr int kRecurrences = 4;
  static constexpr int kPeepholes = 8;
  static constexpr int kBiases = 11;
  static constexpr int kProjection = 15;

  bool HasNorms() const { return norms_ > 0 && node_.Has(norms_ + kForget); }

  static Term Clipped(const Term& x, float most) {
    return most > 0 ? x.Apply<ClipBuilder>({-most, most}) : x;
  }

  // Any form, as a loop. Its states are the condition, the hidden state, the
  // cell, and all the operands.
  Term Steps(const Term& x, const Term& hidden, const Term& cell) {
    GraphWriter& graph = node_.graph();
    TensorIds states = {graph.Scalar(DataType::kBool, 1), hidden, cell, x};
    std::map<int, size_t> places;
    const auto pass = [&](int input) {
      if (!node_.Has(input)) return;
      states.push_back(node_.In(input));
      places[input] = states.size();
    };
    for (int i = 0; i < kOperands; ++i) pass(first_ + i);
    for (int i = 0; HasNorms() && i < 4; ++i) pass(norms_ + i);
    const TensorIds results = AddLoop(
        graph, x.Extent(0), states,
        [&](GraphWriter& body, const TensorIds& operands) {
          const auto in = [&](int input) {
            return Term(body, places.contains(input)
                                  ? operands[places[input]]
                                  : body.Fail(InvalidError("its input ", input,
                                                           " is missing")));
          };
          const auto [h, c] =
              Step(in, Term(body, operands[4]).Take(0, {body, operands[0]}),
                   {body, operands[2]}, {body, operands[3]});
          TensorIds next(operands.begin() + 1, operands.end());
          next[1] = h;
          next[2] = c;
          next.push_back(h);
          return next;
        });
    return {graph, Checked(node_, results).back()};
  }

  std::pair<Term, Term> Step(absl::FunctionRef<Term(int)> in, const Term& x,
                             const Term& hidden, const Term& cell) {
    const auto sum = [&](Gate gate, const Term& seen) {
      Term y = Linear(x, in(first_ + gate)) +
               Linear(hidden, in(first_ + kRecurrences + gate));
      const int peephole = first_ + kPeepholes + std::min<int>(gate, 2);
      if (gate != kCell && node_.Has(peephole)) y = y + seen * in(peephole);
      if (HasNorms()) {
        constexpr double kEpsilon = 1e-8;
        y = y - y.Mean({1});
        y = y * ((y * y).Mean({1}) + kEpsilon).Apply<RsqrtBuilder>() *
            in(norms_ + gate);
      }
      return y + in(first_ + kBiases + gate);
    };
    const Term keep = sum(kForget, cell).Apply<SigmoidBuilder>();
    const Term admit = node_.Has(first_)
                           ? sum(kInput, cell).Apply<SigmoidBuilder>()
                           : keep.Like(1) - keep;
    const Term next = Clipped(
        keep * cell + admit * Activate(node_, sum(kCell, cell), activation_),
        cell_clip_);
    Term y = sum(kOutput, next).Apply<SigmoidBuilder>() *
             Activate(node_, next, activation_);
    if (!node_.Has(first_ + kProjection)) return {y, next};
    y = Linear(y, in(first_ + kProjection));
    if (node_.Has(first_ + kProjection + 1)) {
      y = y + in(first_ + kProjection + 1);
    }
    return {Clipped(y, projection_clip_), next};
  }

  NodeReader& node_;
  schema::Activation activation_;
  float cell_clip_;
  float projection_clip_;
  int first_;
  int states_;
  int norms_;
};

// It is its own inverse.
Term StepsFirst(const Term& x, bool time_major) {
  return time_major ? x : x.Transpose({1, 0, 2});
}

constexpr int kStates = 1 + Lstm::kOperands;

Term SequenceLstm(NodeReader& node) {
  const auto& options =
      OptionsOf<schema::UnidirectionalSequenceLSTMOptions>(node);
  if (options.diagonal()) return node.Unsupported("a diagonal recurrence");
  const Term x = StepsFirst(node.In(0, 3), options.time_major());
  return StepsFirst(Lstm(node, options, 1, kStates, kStates + 2).Run(x),
                    options.time_major());
}

TensorIds BidirectionalLstm(NodeReader& node) {
  constexpr int kBothStates = kStates + Lstm::kOperands;
  const auto& options =
      OptionsOf<schema::BidirectionalSequenceLSTMOptions>(node);
  if (node.Has(kBothStates + 4)) {
    return {node.Unsupported("an auxiliary input")};
  }
  const bool time_major = options.time_major();
  const Term x = StepsFirst(node.In(0, 3), time_major);
  const Term forth =
      StepsFirst(Lstm(node, options, 1, kBothStates, 0).Run(x), time_major);
  const Term back =
      StepsFirst(Lstm(node, options, kStates, kBothStates + 2, 0).Run(x, true),
                 time_major);
  if (options.merge_outputs()) return {Concat({forth, back}, 2)};
  return {forth, back};
}

Term SequenceRnn(NodeReader& node) {
  const auto& options = OptionsOf<schema::SequenceRNNOptions>(node);
  const Term x = StepsFirst(node.In(0, 3), options.time_major());
  const Term hidden = FirstState(node, 4, x);
  const auto activation =
      static_cast<int64_t>(GateOf(node, options.activation()));
  return StepsFirst(Recur(x, node.In(1), node.In(2), node.In(3), hidden, hidden,
                          {.activations = {activation}}),
                    options.time_major());
}

constexpr Converter kConverters[] = {
    {"BIDIRECTIONAL_SEQUENCE_LSTM", BidirectionalLstm},
    {"IF", If},
    {"STABLEHLO_COMPOSITE", Composite},
    {"UNIDIRECTIONAL_SEQUENCE_LSTM", One<SequenceLstm>},
    {"UNIDIRECTIONAL_SEQUENCE_RNN", One<SequenceRnn>},
    {"WHILE", While}};

}  // namespace

Converters SequenceConverters() { return kConverters; }

}  // namespace nnrt::tflite
