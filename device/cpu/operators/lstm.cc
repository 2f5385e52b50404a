// LSTM: one product projects the inputs of all steps, and each step then adds
// its own, smaller one.
#include "ops/nn/recurrent.h"

#include <algorithm>

#include "device/cpu/operators/gemm.h"
#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/sequences.h"

namespace nnrt::cpu {

namespace {

using Input = LSTMBuilder::Input;

bool IsTuned(const OpView& op) {
  const auto& attrs = AttrsOf<LSTMAttrs>(op.node());
  return IsFloat32(op.input(Input::kX)) && op.shape(Input::kX).rank() == 3 &&
         op.input(Input::kWeight).size() > 0 &&
         op.input(Input::kRecurrence).size() > 0 && attrs.zoneout_cell == 0 &&
         attrs.zoneout_hidden == 0;
}

// Per direction, the input's matrix and then the recurrence's.
struct Layout {
  Layout(const Kernels& kernels, const OpView& op)
      : directions(AttrsOf<LSTMAttrs>(op.node()).bidirectional ? 2 : 1),
        units(op.shape(Input::kRecurrence).back()),
        input(kernels, op.shape(Input::kWeight).back(), 4 * units),
        recurrence(kernels, units, 4 * units) {}

  int64_t stride() const { return input.size() + recurrence.size(); }
  size_t bytes() const { return directions * stride() * sizeof(float); }

  absl::Status Pack(const float* w, const float* r, float* to) const {
    for (int64_t d = 0; d < directions; ++d, to += stride()) {
      input.Pack(w + d * 4 * units * input.depth(), 1, input.depth(), to);
      recurrence.Pack(r + d * 4 * units * units, 1, units, to + input.size());
    }
    return absl::OkStatus();
  }

  int64_t directions;
  int64_t units;
  PackedMatrix input;
  PackedMatrix recurrence;
};

std::optional<Packing> PackWeights(const Target& target, const OpView& op) {
  // The graph keeps every constant but input 1, so this pointer lasts.
  const float* r = op.input(Input::kRecurrence).As<float>();
  if (r == nullptr || !IsTuned(op)) return std::nullopt;
  const Layout layout(*target.kernels, op);
  return Packing{layout.bytes(),
                 0,
                 [=](const void* w, std::byte* to) {
                   return layout.Pack(static_cast<const float*>(w), r,
                                      reinterpret_cast<float*>(to));
                 },
                 {reinterpret_cast<intptr_t>(r)}};
}

class LstmTask {
 public:
  LstmTask(Planner& planner, const OpView& op, const Layout& layout,
           Ref weights)
      : kernels_(&planner.kernels()),
        layout_(layout),
        sequences_(planner, op, layout_.directions, Input::kHidden),
        project_(planner.target(), layout.input, {layout.input.depth()}),
        recur_(planner.target(), layout.recurrence, {layout.units}),
        weights_(weights) {
    const Node& node = op.node();
    x_ = planner.ReadDense(node.inputs[Input::kX]);
    if (AttrsOf<LSTMAttrs>(node).has_bias) {
      bias_ = planner.ReadDense(node.inputs[Input::kBias]);
    }
    y_ = planner.Write(node.outputs[0]).ref;
    gates_ =
        planner.Scratch(layout.directions * sequences_.steps() *
                        sequences_.batch() * 4 * layout.units * sizeof(float));
  }

  absl::Status operator()(const Frame& frame) const {
    const int64_t width = 4 * layout_.units;
    const int64_t rows = sequences_.steps() * sequences_.batch();
    for (int64_t d = 0; d < layout_.directions && rows > 0; ++d) {
      Finish both_biases;
      if (!bias_.is_null()) {
        both_biases = {frame.Get(bias_) + 2 * d * width,
                       frame.Get(bias_) + (2 * d + 1) * width};
      }
      project_.MultiplyOnThreads(
          {frame.Get(x_), frame.Get(weights_) + d * layout_.stride(),
           frame.Get(gates_) + d * rows * width, width, both_biases},
          rows, frame, {});
    }
    sequences_.Run(frame, layout_.recurrence.size(),
                   [&](int64_t direction, Range sequences, int64_t step) {
                     Step(frame, direction, sequences, step);
                   });
    return absl::OkStatus();
  }

 private:
  void Step(const Frame& frame, int64_t direction, Range sequences,
            int64_t step) const {
    const int64_t units = layout_.units;
    const int64_t steps = sequences_.steps();
    const int64_t batch = sequences_.batch();
    const int64_t time = direction == 0 ? step : steps - 1 - step;
    float* const hidden = sequences_.hidden(frame) + direction * batch * units;
    float* const cell = sequences_.cell(frame) + direction * batch * units;
    float* const gates =
        frame.Get(gates_) + (direction * steps + time) * batch * 4 * units;
    const float* const weights = frame.Get(weights_) +
                                 direction * layout_.stride() +
                                 layout_.input.size();
    recur_.Multiply(
        {hidden, weights, gates, 4 * units, {nullptr, gates, 4 * units}},
        sequences);
    for (int64_t b = sequences.begin; b < sequences.end; ++b) {
      kernels_->lstm_cell(gates + b * 4 * units, cell + b * units,
                          hidden + b * units, units);
      std::copy_n(
          hidden + b * units, units,
          frame.Get(y_) +
              ((time * batch + b) * layout_.directions + direction) * units);
    }
  }

  const Kernels* kernels_;
  Layout layout_;
  Sequences sequences_;
  Gemm project_;
  Gemm recur_;
  Ref weights_;
  Ref x_;
  Ref bias_;
  Ref y_;
  Ref gates_;
};

bool Lower(Planner& planner, const OpView& op) {
  if (!IsTuned(op)) return false;
  const Node& node = op.node();
  const Layout layout(planner.kernels(), op);
  Ref weights;
  if (planner.Prepacked(node) != nullptr) {
    weights = planner.ReadPacked(node, {});
  } else {
    const Ref w = planner.ReadDense(node.inputs[Input::kWeight]);
    const Ref r = planner.ReadDense(node.inputs[Input::kRecurrence]);
    weights = planner.Scratch(layout.bytes());
    planner.Emit("pack", [=](const Frame& frame) {
      return layout.Pack(frame.Get(w), frame.Get(r), frame.Get(weights));
    });
  }
  planner.Emit("lstm", LstmTask(planner, op, layout, weights));
  return true;
}

constexpr Lowering kLowerings[] = {{OH_NN_OPS_LSTM, Lower, PackWeights}};

}  // namespace

Lowerings LstmLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
