#include "frameworks/runtime/states.h"

#include <utility>

#include "frameworks/runtime/errors.h"

namespace nnrt {

absl::StatusOr<State*> States::Find(size_t input) const {
  NNRT_RETURN_IF_ERROR(CheckIndex("input", input, by_input_.size()));
  if (KeepsInput(input)) return by_input_[input].get();
  return InvalidError(runner_.model().InputLabel(input), " is not a state");
}

absl::Status States::SelectAllNext() {
  for (const Pair& pair : pairs_) {
    State& state = *by_input_[pair.input];
    NNRT_RETURN_IF_ERROR(state.Select(state.next_slot()));
  }
  return absl::OkStatus();
}

absl::Status States::Keep(size_t input, size_t output,
                          const TensorView& first) {
  const CompiledModel& model = runner_.model();
  NNRT_RETURN_IF_ERROR(CheckIndex("input", input, model.inputs().size()));
  NNRT_RETURN_IF_ERROR(CheckIndex("output", output, model.outputs().size()));
  if (KeepsInput(input) || KeepsOutput(output)) {
    return InvalidError(
        KeepsInput(input) ? model.InputLabel(input) : model.OutputLabel(output),
        " is a state already");
  }
  const Tensor& fed = model.inputs()[input];
  const Tensor& result = model.outputs()[output];
  if (fed.type != result.type || !Merge(fed.shape, result.shape)) {
    return InvalidError(model.OutputLabel(output), " is ",
                        result.View().ToString(), ", and cannot feed ",
                        model.InputLabel(input), ", which is ",
                        fed.View().ToString());
  }
  NNRT_RETURN_IF_ERROR(model.CheckInput(input, first));
  Pair pair = {input, output, {.type = first.type, .shape = first.shape}};
  NNRT_ASSIGN_OR_RETURN(pair.first.data,
                        Buffer::CopyOf(first.data, first.bytes()));
  // Nothing may fail once the device has the state.
  pairs_.reserve(by_input_.size());
  NNRT_ASSIGN_OR_RETURN(
      by_input_[input],
      runner_.execution().KeepState(input, output, pair.first.View()));
  keeps_output_[output] = true;
  pairs_.push_back(std::move(pair));
  return absl::OkStatus();
}

absl::Status States::Bind(absl::Span<TensorView> inputs,
                          absl::Span<OutputBuffer> outputs) {
  for (const auto& [input, output, first] : pairs_) {
    by_input_[input]->Bind(inputs[input], outputs[output]);
    NNRT_RETURN_IF_ERROR(runner_.model().CheckInput(input, inputs[input]));
  }
  return absl::OkStatus();
}

absl::Status States::Advance(absl::Span<OutputBuffer> outputs) {
  for (const auto& [input, output, first] : pairs_) {
    NNRT_RETURN_IF_ERROR(by_input_[input]->Take(outputs[output]));
  }
  return SelectAllNext();
}

absl::Status States::Reserve(int64_t extent) {
  for (const Pair& pair : pairs_) {
    NNRT_RETURN_IF_ERROR(by_input_[pair.input]->Reserve(extent));
  }
  return absl::OkStatus();
}

absl::Status States::Reset() {
  for (const auto& [input, output, first] : pairs_) {
    NNRT_RETURN_IF_ERROR(by_input_[input]->Write(first.View()));
  }
  return SelectAllNext();
}

absl::Status States::Cut(size_t input, int64_t axis, int64_t length) {
  NNRT_ASSIGN_OR_RETURN(State* const state, Find(input));
  const CompiledModel& model = runner_.model();
  TensorView part = state->Describe();
  NNRT_RETURN_IF_ERROR(
      InContext(model.InputLabel(input), CutShape(part.shape, axis, length)));
  NNRT_RETURN_IF_ERROR(model.CheckInput(input, part));
  NNRT_RETURN_IF_ERROR(state->Cut(axis, length));
  return state->Select(state->next_slot());
}

absl::Status States::Set(size_t input, const TensorView& value) {
  NNRT_ASSIGN_OR_RETURN(State* const state, Find(input));
  NNRT_RETURN_IF_ERROR(runner_.model().CheckInput(input, value));
  NNRT_RETURN_IF_ERROR(state->Write(value));
  return state->Select(state->next_slot());
}

absl::StatusOr<TensorView> States::Describe(size_t input) const {
  NNRT_ASSIGN_OR_RETURN(const State* const state, Find(input));
  return state->Describe();
}

}  // namespace nnrt
