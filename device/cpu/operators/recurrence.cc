// RNN, GRU and LSTM, with their default activations. Recurrence is given the
// projections of its inputs; for LSTM, one product makes those of all steps.
#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "device/cpu/operators/gemm.h"
#include "device/cpu/operators/integer/stepped.h"
#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/sequences.h"
#include "ops/nn/recurrent.h"
#include "ops/nn/sequence.h"

namespace nnrt::cpu {

namespace {

using Input = RecurrenceBuilder::Input;

using Lstm = LSTMBuilder::Input;

bool IsLstm(const OpView& op) { return op.node().type() == OH_NN_OPS_LSTM; }

bool IsTuned(const OpView& op) {
  if (IsLstm(op)) {
    const auto& attrs = AttrsOf<LSTMAttrs>(op.node());
    return IsFloat32(op.input(Lstm::kX)) && op.shape(Lstm::kX).rank() == 3 &&
           op.input(Lstm::kWeight).size() > 0 &&
           op.input(Lstm::kRecurrence).size() > 0 && attrs.zoneout_cell == 0 &&
           attrs.zoneout_hidden == 0;
  }
  const auto& attrs = AttrsOf<RecurrenceAttrs>(op.node());
  for (int i = 0; i < std::ssize(attrs.activations); ++i) {
    const bool gate =
        attrs.cell != CellKind::kRnn && i % ActivationCount(attrs.cell) == 0;
    if (static_cast<GateActivation>(attrs.activations[i]) !=
        (gate ? GateActivation::kSigmoid : GateActivation::kTanh)) {
      return false;
    }
  }
  const Shape& weight = op.shape(Input::kWeight);
  return IsFloat32(op.input(Input::kWeight)) &&
         op.input(Input::kWeight).size() > 0 && weight.rank() == 3 &&
         weight[2] == weight[1] * GateCount(attrs.cell) &&
         !op.has_input(Input::kPeepholes) && !attrs.clip && !attrs.input_forget;
}

struct Layer {
  static Layer Of(const OpView& op) {
    if (IsLstm(op)) {
      return {.directions = AttrsOf<LSTMAttrs>(op.node()).bidirectional ? 2 : 1,
              .units = op.shape(Lstm::kRecurrence).back(),
              .inputs = op.shape(Lstm::kWeight).back()};
    }
    const auto& attrs = AttrsOf<RecurrenceAttrs>(op.node());
    return {attrs.cell,
            op.shape(Input::kWeight)[0],
            op.shape(Input::kWeight)[1],
            0,
            attrs.reverse,
            attrs.cell == CellKind::kGru && !attrs.linear_before_reset,
            attrs.cell_clip};
  }

  CellKind cell = CellKind::kLstm;
  int64_t directions = 0;
  int64_t units = 0;
  // The elements of a step that it must project itself, or 0.
  int64_t inputs = 0;
  bool reverse = false;
  // A GRU's candidate must wait for the reset gate.
  bool waits = false;
  std::optional<float> cell_clip;
};

// Corrects a step that took no notice of the bound, which few cells reach.
void ClipCells(float most, float* cell, float* hidden, int64_t units) {
  for (int64_t i = 0; i < units; ++i) {
    if (!(std::abs(cell[i]) > most)) continue;
    hidden[i] *= std::tanh(most) / std::tanh(std::abs(cell[i]));
    cell[i] = std::copysign(most, cell[i]);
  }
}

// Per direction, the matrix of the gates, and then any of the candidate or of
// the inputs.
struct Layout : Layer {
  Layout(const Kernels& kernels, const OpView& op, bool is_stepped)
      : Layer(Of(op)),
        width(units * GateCount(cell)),
        gates(kernels, units, waits ? 2 * units : width),
        second(kernels, projects() ? inputs : units,
               projects() ? width : units) {
    if (is_stepped) stepped.emplace(units, gates.columns());
  }

  bool projects() const { return inputs > 0; }
  int64_t gates_size() const {
    return stepped ? stepped->size() : gates.size();
  }
  int64_t stride() const {
    return gates_size() + (waits || projects() ? second.size() : 0);
  }
  size_t bytes() const { return directions * stride() * sizeof(float); }

  // `first` is input 1, and `recurrence` an LSTM's input 2.
  SteppedMatrix::Source GatesOf(const float* first, const float* recurrence,
                                int64_t direction) const {
    const int64_t start = direction * width * units;
    if (projects()) return {recurrence + start, 1, units};
    return {first + start, width, 1};
  }

  absl::Status Pack(const float* first, const float* recurrence,
                    float* to) const {
    for (int64_t d = 0; d < directions; ++d, to += stride()) {
      const SteppedMatrix::Source from = GatesOf(first, recurrence, d);
      if (stepped) {
        NNRT_RETURN_IF_ERROR(stepped->Pack(from, to));
      } else {
        gates.Pack(from.data, from.depth_stride, from.column_stride, to);
      }
      if (projects()) {
        second.Pack(first + d * width * inputs, 1, inputs, to + gates_size());
      } else if (waits) {
        second.Pack(from.data + 2 * units, width, 1, to + gates_size());
      }
    }
    return absl::OkStatus();
  }

  int64_t width;
  PackedMatrix gates;
  PackedMatrix second;
  // The gates are packed as this, if there is one.
  std::optional<SteppedMatrix> stepped;
};

std::optional<Packing> PackWeights(const Target& target, const OpView& op) {
  if (!IsTuned(op)) return std::nullopt;
  const float* recurrence =
      IsLstm(op) ? op.input(Lstm::kRecurrence).As<float>() : nullptr;
  if (IsLstm(op) && recurrence == nullptr) return std::nullopt;
  Layout layout(*target.kernels, op, op.input(1).data != nullptr);
  for (int64_t d = 0; d < layout.directions && layout.stepped; ++d) {
    if (!layout.stepped->Suits(
            layout.GatesOf(op.input(1).As<float>(), recurrence, d))) {
      layout.stepped.reset();
    }
  }
  Packing packing = {layout.bytes(), layout.stepped ? 1 : 0};
  if (layout.projects()) packing.takes = {Lstm::kRecurrence};
  packing.pack = [=](const void* first, std::byte* to) {
    return layout.Pack(static_cast<const float*>(first), recurrence,
                       reinterpret_cast<float*>(to));
  };
  return packing;
}

bool IsStepped(const PackedWeights* packed) {
  return packed != nullptr && packed->variant == 1;
}

Ref ReadWeights(Planner& planner, const Node& node, const Layout& layout) {
  if (planner.Prepacked(node) != nullptr) return planner.ReadPacked(node, {});
  const Ref first = planner.ReadDense(node.inputs[1]);
  const Ref recurrence = layout.projects()
                             ? planner.ReadDense(node.inputs[Lstm::kRecurrence])
                             : Ref();
  const Ref packed = planner.Scratch(layout.bytes());
  planner.Emit("pack", [=](const Frame& frame) {
    return layout.Pack(frame.Get(first), frame.Get(recurrence),
                       frame.Get(packed));
  });
  return packed;
}

class RecurrenceTask {
 public:
  RecurrenceTask(Planner& planner, const OpView& op)
      : kernels_(&planner.kernels()),
        layout_(*kernels_, op, IsStepped(planner.Prepacked(op.node()))),
        weights_(ReadWeights(planner, op.node(), layout_)),
        sequences_(planner, op, layout_.directions,
                   IsLstm(op) ? int{Lstm::kHidden} : int{Input::kHidden}),
        gates_(planner.target(), layout_.gates, {layout_.units}),
        second_(planner.target(), layout_.second,
                {layout_.projects() ? layout_.inputs : layout_.width}),
        strip_(RoundUp(planner.target().l2_bytes / 16 / layout_.units + 1,
                       StripUnit())) {
    const Node& node = op.node();
    const size_t step_bytes =
        layout_.directions * sequences_.batch() * layout_.width * sizeof(float);
    x_ = projected_ = planner.ReadDense(node.inputs[0]);
    if (IsLstm(op)) {
      projected_ = planner.Scratch(sequences_.steps() * step_bytes);
      if (AttrsOf<LSTMAttrs>(node).has_bias) {
        input_biases_ = planner.ReadDense(node.inputs[Lstm::kBias]);
      }
    } else {
      bias_ = planner.ReadDense(node.inputs[Input::kBias]);
      if (op.has_input(Input::kLengths)) {
        lengths_ = planner.ReadDense(node.inputs[Input::kLengths]);
        length_type_ = op.input(Input::kLengths).type;
      }
    }
    y_ = planner.Write(node.outputs[0]).ref;
    y_size_ = op.output().size();
    sums_ = planner.Scratch(step_bytes);
    if (layout_.stepped) {
      digits_ = planner.Scratch(layout_.directions * sequences_.batch() *
                                layout_.stepped->row_size() * sizeof(float));
    }
  }

  absl::Status operator()(const Frame& frame) const {
    for (int64_t b = 0; b < sequences_.batch(); ++b) {
      NNRT_RETURN_IF_ERROR(
          CheckInRange("lengths", Length(frame, b), 0, sequences_.steps()));
    }
    if (!lengths_.is_null()) std::fill_n(frame.Get(y_), y_size_, 0.0F);
    if (layout_.projects()) Project(frame);
    sequences_.Run(frame, layout_.gates.size(),
                   [&](int64_t direction, Range sequences, int64_t step) {
                     Step(frame, direction, sequences, step);
                   });
    return absl::OkStatus();
  }

 private:
  int64_t StripUnit() const {
    return layout_.stepped ? kMaxPanel
                           : StreamsOfThinTile(1) * layout_.gates.panel();
  }

  void Project(const Frame& frame) const {
    const int64_t width = layout_.width;
    const int64_t rows = sequences_.steps() * sequences_.batch();
    for (int64_t d = 0; d < layout_.directions && rows > 0; ++d) {
      Finish both_biases;
      if (!input_biases_.is_null()) {
        both_biases = {frame.Get(input_biases_) + 2 * d * width,
                       frame.Get(input_biases_) + (2 * d + 1) * width};
      }
      second_.MultiplyOnThreads(
          {frame.Get(x_),
           frame.Get(weights_) + d * layout_.stride() + layout_.gates_size(),
           frame.Get(projected_) + d * width, layout_.directions * width,
           both_biases},
          rows, frame, {});
    }
  }

  int64_t Length(const Frame& frame, int64_t sequence) const {
    int64_t length = sequences_.steps();
    if (!lengths_.is_null()) {
      ConvertElements(
          length_type_,
          frame.Get<std::byte>(lengths_) + sequence * SizeOf(length_type_),
          DataType::kInt64, &length, 1);
    }
    return length;
  }

  void Combine(BinaryOp op, const float* a, const float* b, float* y,
               int64_t count) const {
    kernels_->binary[static_cast<int>(op)]({a, 0, 1}, {b, 0, 1}, y, 1, count,
                                           {});
  }
  void Apply(UnaryOp op, const float* x, float* y, int64_t count) const {
    kernels_->unary[static_cast<int>(op)](x, y, count, 0, 0);
  }

  void MultiplyGates(const Frame& frame, const GemmOperands& operands,
                     int64_t direction, Range sequences, int64_t step) const {
    const PackedMatrix& gates = layout_.gates;
    const std::optional<SteppedMatrix>& stepped = layout_.stepped;
    float* digits = nullptr;
    if (stepped) {
      digits = frame.Get(digits_) +
               (direction * sequences_.batch() + sequences.begin) *
                   stepped->row_size();
      for (int64_t i = 0; i < sequences.size(); ++i) {
        stepped->Prepare(operands.a + (sequences.begin + i) * layout_.units,
                         digits + i * stepped->row_size());
      }
    }
    const int64_t unit = StripUnit();
    const int64_t units = CeilDiv(gates.columns(), unit);
    const int64_t work = layout_.gates_size() * (1 + sequences.size());
    const int64_t parts =
        sequences_.is_serial()
            ? std::min(frame.workers.PartsFor(static_cast<double>(work), 1),
                       units)
            : 1;
    frame.workers.ForEach(parts, [&](int64_t part, int /*thread*/) {
      const Range own = Part(units, parts, part);
      const int64_t end = std::min(own.end * unit, gates.columns());
      const int64_t strips = CeilDiv(end - own.begin * unit, strip_);
      // Every other step goes backwards, and so starts with weights that the L2
      // cache still holds.
      for (int64_t i = 0; i < strips; ++i) {
        const int64_t column =
            own.begin * unit + (step % 2 == 0 ? i : strips - 1 - i) * strip_;
        const Range columns = {column, std::min(column + strip_, end)};
        if (stepped) {
          stepped->Multiply(digits, sequences.size(),
                            static_cast<const float*>(operands.b),
                            operands.finish.bias, columns,
                            operands.c + sequences.begin * operands.c_stride,
                            operands.c_stride);
        } else {
          gates_.Multiply(operands, sequences, columns);
        }
      }
    });
  }

  void Step(const Frame& frame, int64_t direction, Range sequences,
            int64_t step) const {
    const int64_t units = layout_.units;
    const int64_t width = layout_.width;
    const int64_t batch = sequences_.batch();
    const int64_t first = direction * batch;
    float* const hiddens = sequences_.hidden(frame) + first * units;
    float* const all_sums = frame.Get(sums_) + first * width;
    const float* const weights =
        frame.Get(weights_) + direction * layout_.stride();
    const float* const bias =
        bias_.is_null() ? nullptr : frame.Get(bias_) + direction * width;
    const bool backward = direction == 1 || layout_.reverse;
    // Calls body(sequence, time, input, sums, hidden) for those not yet ended.
    const auto for_each = [&](const auto& body) {
      for (int64_t b = sequences.begin; b < sequences.end; ++b) {
        const int64_t length = Length(frame, b);
        if (step >= length) continue;
        const int64_t time = backward ? length - 1 - step : step;
        body(b, time,
             frame.Get(projected_) +
                 ((time * batch + b) * layout_.directions + direction) * width,
             all_sums + b * width, hiddens + b * units);
      }
    };
    MultiplyGates(frame, {hiddens, weights, all_sums, width, {bias}}, direction,
                  sequences, step);
    const CellKind cell = layout_.cell;
    if (cell == CellKind::kGru) {
      // The reset gate gives way to its product with the state or the
      // candidate.
      for_each([&](int64_t /*b*/, int64_t /*time*/, const float* input,
                   float* sums, const float* hidden) {
        Combine(BinaryOp::kAdd, sums, input, sums, 2 * units);
        Apply(UnaryOp::kSigmoid, sums, sums, 2 * units);
        float* const reset = sums + units;
        float* const candidate = sums + 2 * units;
        Combine(BinaryOp::kMul, reset, layout_.waits ? hidden : candidate,
                layout_.waits ? reset : candidate, units);
      });
    }
    if (layout_.waits) {
      second_.Multiply({all_sums + units,
                        weights + layout_.gates_size(),
                        all_sums + 2 * units,
                        width,
                        {bias + 2 * units}},
                       sequences);
    }
    for_each([&](int64_t b, int64_t time, const float* input, float* sums,
                 float* hidden) {
      const int64_t start = cell == CellKind::kGru ? 2 * units : 0;
      Combine(BinaryOp::kAdd, sums + start, input + start, sums + start,
              width - start);
      if (cell == CellKind::kRnn) {
        Apply(UnaryOp::kTanh, sums, hidden, units);
      } else if (cell == CellKind::kGru) {
        kernels_->gru_cell(sums, sums + start, hidden, units);
      } else {
        float* const cells = sequences_.cell(frame) + (first + b) * units;
        kernels_->lstm_cell(sums, cells, hidden, units);
        if (layout_.cell_clip) {
          ClipCells(*layout_.cell_clip, cells, hidden, units);
        }
      }
      // LSTM has the directions inside the batch.
      const int64_t row =
          layout_.projects() ? b * layout_.directions + direction : first + b;
      std::copy_n(
          hidden, units,
          frame.Get(y_) + (time * layout_.directions * batch + row) * units);
    });
  }

  const Kernels* kernels_;
  Layout layout_;
  Ref weights_;
  Sequences sequences_;
  Gemm gates_;
  Gemm second_;
  // In columns of the gates.
  int64_t strip_;
  Ref x_;
  Ref input_biases_;
  Ref projected_;
  Ref bias_;
  Ref lengths_;
  DataType length_type_ = DataType::kInt64;
  Ref y_;
  int64_t y_size_;
  Ref sums_;
  Ref digits_;
};

bool Lower(Planner& planner, const OpView& op) {
  if (!IsTuned(op)) return false;
  planner.Emit(IsStepped(planner.Prepacked(op.node())) ? "stepped recurrence"
               : IsLstm(op)                            ? "lstm"
                                                       : "recurrence",
               RecurrenceTask(planner, op));
  return true;
}

constexpr Lowering kLowerings[] = {{kOpRecurrence, Lower, PackWeights},
                                   {OH_NN_OPS_LSTM, Lower, PackWeights}};

}  // namespace

Lowerings RecurrenceLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
