// The steps of ONNX's RNN and GRU, and of an LSTM with sequence lengths, with
// their default activations.
#include <algorithm>
#include <optional>
#include <utility>

#include "device/cpu/operators/gemm.h"
#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/sequences.h"
#include "ops/nn/sequence.h"

namespace nnrt::cpu {

namespace {

using Input = RecurrenceBuilder::Input;

bool IsTuned(const OpView& op) {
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

// Per direction, the matrix of the gates, and then that of a GRU's candidate if
// it must wait for the reset gate.
struct Layout {
  Layout(const Kernels& kernels, const OpView& op)
      : attrs(&AttrsOf<RecurrenceAttrs>(op.node())),
        directions(op.shape(Input::kWeight)[0]),
        units(op.shape(Input::kWeight)[1]),
        width(op.shape(Input::kWeight)[2]),
        waits(attrs->cell == CellKind::kGru && !attrs->linear_before_reset),
        gates(kernels, units, waits ? 2 * units : width),
        candidate(kernels, units, units) {}

  int64_t stride() const {
    return gates.size() + (waits ? candidate.size() : 0);
  }

  Packing packing() const {
    return {directions * stride() * sizeof(float), 0,
            [*this](const void* weights, std::byte* packed) {
              for (int64_t d = 0; d < directions; ++d) {
                const float* from =
                    static_cast<const float*>(weights) + d * units * width;
                float* const to =
                    reinterpret_cast<float*>(packed) + d * stride();
                gates.Pack(from, width, 1, to);
                if (waits) {
                  candidate.Pack(from + 2 * units, width, 1, to + gates.size());
                }
              }
              return absl::OkStatus();
            }};
  }

  const RecurrenceAttrs* attrs;
  int64_t directions;
  int64_t units;
  int64_t width;
  bool waits;
  PackedMatrix gates;
  PackedMatrix candidate;
};

std::optional<Packing> PackWeights(const Target& target, const OpView& op) {
  if (!IsTuned(op)) return std::nullopt;
  return Layout(*target.kernels, op).packing();
}

class RecurrenceTask {
 public:
  RecurrenceTask(Planner& planner, const OpView& op)
      : kernels_(&planner.kernels()),
        layout_(*kernels_, op),
        sequences_(planner, op, layout_.directions, Input::kHidden),
        gates_(planner.target(), layout_.gates, {layout_.units}),
        candidate_(planner.target(), layout_.candidate, {layout_.width}),
        weights_(planner.ReadPacked(op.node(), layout_.packing())) {
    const Node& node = op.node();
    projected_ = planner.ReadDense(node.inputs[Input::kProjected]);
    bias_ = planner.ReadDense(node.inputs[Input::kBias]);
    if (op.has_input(Input::kLengths)) {
      lengths_ = planner.ReadDense(node.inputs[Input::kLengths]);
      length_type_ = op.input(Input::kLengths).type;
    }
    y_ = planner.Write(node.outputs[0]).ref;
    y_size_ = op.output().size();
    sums_ = planner.Scratch(layout_.directions * sequences_.batch() *
                            layout_.width * sizeof(float));
  }

  absl::Status operator()(const Frame& frame) const {
    for (int64_t b = 0; b < sequences_.batch(); ++b) {
      NNRT_RETURN_IF_ERROR(
          CheckInRange("lengths", Length(frame, b), 0, sequences_.steps()));
    }
    if (!lengths_.is_null()) std::fill_n(frame.Get(y_), y_size_, 0.0F);
    sequences_.Run(frame, layout_.stride(),
                   [&](int64_t direction, Range sequences, int64_t step) {
                     Step(frame, direction, sequences, step);
                   });
    return absl::OkStatus();
  }

 private:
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
    const float* const bias = frame.Get(bias_) + direction * width;
    const bool backward = direction == 1 || layout_.attrs->reverse;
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
    gates_.Multiply({hiddens, weights, all_sums, width, {bias}}, sequences);
    const CellKind cell = layout_.attrs->cell;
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
      candidate_.Multiply({all_sums + units,
                           weights + layout_.gates.size(),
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
        kernels_->lstm_cell(sums, sequences_.cell(frame) + (first + b) * units,
                            hidden, units);
      }
      std::copy_n(hidden, units,
                  frame.Get(y_) +
                      (time * layout_.directions * batch + first + b) * units);
    });
  }

  const Kernels* kernels_;
  Layout layout_;
  Sequences sequences_;
  Gemm gates_;
  Gemm candidate_;
  Ref weights_;
  Ref projected_;
  Ref bias_;
  Ref lengths_;
  DataType length_type_ = DataType::kInt64;
  Ref y_;
  int64_t y_size_;
  Ref sums_;
};

bool Lower(Planner& planner, const OpView& op) {
  if (!IsTuned(op)) return false;
  planner.Emit("recurrence", RecurrenceTask(planner, op));
  return true;
}

constexpr Lowering kLowerings[] = {{kOpRecurrence, Lower, PackWeights}};

}  // namespace

Lowerings RecurrenceLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
