#include "frameworks/runtime/states.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "frameworks/runtime/errors.h"

namespace nnrt {

absl::StatusOr<States::Value> States::Copy(const TensorView& value, Room from,
                                           Room to) {
  const size_t bytes = TensorView{value.type, to.Around(value.shape)}.bytes();
  Block block;
  NNRT_RETURN_IF_ERROR(block.Reserve(bytes));
  CopyBetween(value, from, block.data(), to);
  return Value{value.shape, {std::move(block), bytes}, to};
}

bool States::KeepsInput(size_t input) const {
  return std::ranges::count(states_, input, &State::input) > 0;
}

bool States::KeepsOutput(size_t output) const {
  return std::ranges::count(states_, output, &State::output) > 0;
}

absl::StatusOr<States::State*> States::Find(size_t input) {
  const CompiledModel& model = runner_.model();
  NNRT_RETURN_IF_ERROR(CheckIndex("input", input, model.inputs().size()));
  const auto state = std::ranges::find(states_, input, &State::input);
  if (state != states_.end()) return &*state;
  return InvalidError(model.InputLabel(input), " is not a state");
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
  State state = {input, output, fed.type,
                 runner_.execution().GrowthAxis(input, output)};
  NNRT_ASSIGN_OR_RETURN(state.first, Copy(first, {}, {}));
  NNRT_ASSIGN_OR_RETURN(state.now, Copy(first, {}, {}));
  states_.push_back(std::move(state));
  return absl::OkStatus();
}

absl::Status States::Bind(absl::Span<TensorView> inputs,
                          absl::Span<OutputBuffer> outputs) {
  for (const State& state : states_) {
    inputs[state.input] = state.View(state.now);
    NNRT_RETURN_IF_ERROR(
        runner_.model().CheckInput(state.input, inputs[state.input]));
    const Buffer& offer =
        state.now.room.is_dense() ? state.spare : state.now.memory;
    outputs[state.output].Offer(const_cast<std::byte*>(offer.data()),
                                offer.size());
    if (state.growth_axis) {
      runner_.execution().SetRoom(state.input, state.output, state.now.room);
    }
  }
  return absl::OkStatus();
}

absl::Status States::Advance(absl::Span<OutputBuffer> outputs) {
  constexpr int64_t kLeastRoom = 16;
  for (State& state : states_) {
    OutputBuffer& result = outputs[state.output];
    const TensorView& value = result.view();
    if (result.fits_offer() && !state.now.room.is_dense()) {
      state.next = {value.shape, state.now.memory, state.now.room};
    } else if (state.growth_axis && value.size() > 0) {
      const int64_t extent = value.shape[*state.growth_axis];
      NNRT_ASSIGN_OR_RETURN(state.next,
                            Copy(value, {},
                                 {*state.growth_axis,
                                  std::max(extent + extent / 2, kLeastRoom)}));
      std::ignore = result.Release();
    } else {
      state.next = {value.shape,
                    result.fits_offer() ? state.spare : result.Release()};
    }
  }
  for (State& state : states_) {
    state.spare = state.growth_axis ? Buffer() : state.now.memory;
    state.now = std::exchange(state.next, {});
  }
  return absl::OkStatus();
}

absl::Status States::Reset() {
  for (State& state : states_) {
    NNRT_ASSIGN_OR_RETURN(state.next, Copy(state.View(state.first), {}, {}));
  }
  for (State& state : states_) state.now = std::exchange(state.next, {});
  return absl::OkStatus();
}

absl::Status States::Cut(size_t input, int64_t axis, int64_t length) {
  NNRT_ASSIGN_OR_RETURN(State* const state, Find(input));
  Value cut = state->now;
  const std::string label = runner_.model().InputLabel(input);
  if (axis < 0 || axis >= cut.shape.rank() || length < 0 ||
      length > cut.shape[static_cast<int>(axis)]) {
    return InvalidError(label, ": cannot cut ", cut.shape.ToString(), " to ",
                        length, " along axis ", axis);
  }
  const auto index = static_cast<int>(axis);
  if (length == cut.shape[index]) return absl::OkStatus();
  const bool in_place =
      length > 0 && !cut.room.is_dense() && cut.room.axis == index;
  if (!in_place && length > 0) {
    NNRT_ASSIGN_OR_RETURN(cut, Copy(state->View(cut), cut.room, {}));
  }
  const Room whole = {index, std::exchange(cut.shape[index], length)};
  NNRT_RETURN_IF_ERROR(runner_.model().CheckInput(input, state->View(cut)));
  if (!in_place) {
    NNRT_ASSIGN_OR_RETURN(cut, Copy(state->View(cut), whole, {}));
  }
  state->now = std::move(cut);
  return absl::OkStatus();
}

absl::Status States::Set(size_t input, const TensorView& value) {
  NNRT_ASSIGN_OR_RETURN(State* const state, Find(input));
  NNRT_RETURN_IF_ERROR(runner_.model().CheckInput(input, value));
  NNRT_ASSIGN_OR_RETURN(state->now, Copy(value, {}, {}));
  return absl::OkStatus();
}

absl::StatusOr<TensorView> States::Describe(size_t input) {
  NNRT_ASSIGN_OR_RETURN(const State* const state, Find(input));
  return TensorView{state->type, state->now.shape};
}

void States::Read(size_t input, void* data) {
  const State& state = **Find(input);
  CopyBetween(state.View(state.now), state.now.room, data, {});
}

}  // namespace nnrt
