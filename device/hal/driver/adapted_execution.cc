#include "device/hal/driver/adapted_execution.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "device/hal/driver/call.h"
#include "device/hal/driver/graph_import.h"

namespace nnrt::driver {

namespace {

// Of an operand: the slot that a run uses, if the driver keeps it as a state.
using Slot = std::optional<uint8_t>;

NNRT_RunTensor Export(const TensorView& view, Slot slot) {
  NNRT_RunTensor tensor = {.struct_size = sizeof tensor,
                           .type = static_cast<int32_t>(view.type),
                           .rank = view.shape.rank(),
                           .dims = view.shape.dims().data(),
                           .data = view.data,
                           .data_size = view.bytes(),
                           .fd = -1,
                           .is_state = slot.has_value(),
                           .slot = slot.value_or(0)};
  const std::optional<SharedMemory::Region> region =
      SharedMemory::Lend(view.data, tensor.data_size);
  if (region && region->HasDescriptor()) {
    tensor.fd = region->fd;
    tensor.fd_offset = region->offset + (view.As<std::byte>() - region->data);
  }
  return tensor;
}

class AdaptedState final : public State {
 public:
  AdaptedState(const NNRT_Driver& table, const NNRT_StateArgs& pair,
               const TensorView& first, Slot& input, Slot& output)
      : State(first),
        table_(table),
        args_(pair),
        input_(input),
        output_(output) {}

  // Gives whether the driver keeps it.
  absl::StatusOr<bool> Keep(const TensorView& first) {
    NNRT_RETURN_IF_ERROR(Invoke(table_.keep_state, first, slot()));
    return !args_.declined;
  }

  absl::Status Read(void* to) override {
    TensorView value = Describe();
    value.data = to;
    return Invoke(table_.read_state, value, slot());
  }

 private:
  absl::Status Invoke(decltype(NNRT_Driver::keep_state) entry,
                      const TensorView& view, int slot) {
    value_ = Export(view, slot);
    args_.value = &value_;
    return Call().Invoke(entry, args_);
  }

  absl::Status Store(const TensorView& value) override {
    return Invoke(table_.write_state, value, next_slot());
  }
  absl::Status StorePart(const TensorView& like, int axis) override {
    args_.axis = axis;
    return Invoke(table_.cut_state, like, next_slot());
  }
  void Place(TensorView& /*input*/, OutputBuffer& /*output*/) override {
    input_ = slot();
    output_ = next_slot();
  }

  const NNRT_Driver& table_;
  NNRT_StateArgs args_;
  NNRT_RunTensor value_ = {};
  Slot& input_;
  Slot& output_;
};

class AdaptedExecution final : public Execution {
 public:
  AdaptedExecution(const NNRT_Driver& table, void* model,
                   const Interface& interface)
      : table_(table),
        model_(model),
        interface_(interface),
        inputs_(interface.inputs.size()),
        outputs_(interface.outputs.size()),
        input_slots_(inputs_.size()),
        output_slots_(outputs_.size()) {
    for (const NNRT_RunTensor& input : inputs_) input_list_.push_back(&input);
  }
  AdaptedExecution(const AdaptedExecution&) = delete;
  AdaptedExecution& operator=(const AdaptedExecution&) = delete;
  ~AdaptedExecution() override {
    if (has_handle_) table_.release_execution(handle_);
  }

  absl::Status Create() {
    if (table_.create_execution == nullptr) return absl::OkStatus();
    NNRT_CreateExecutionArgs args = {.model = model_};
    Call call;
    absl::Status status = call.Invoke(table_.create_execution, args);
    handle_ = args.execution;
    has_handle_ = call.entry_succeeded();
    return status;
  }

  absl::Status Run(absl::Span<const TensorView> inputs,
                   absl::Span<OutputBuffer> outputs,
                   const StopToken& stop) override {
    for (size_t i = 0; i < inputs_.size(); ++i) {
      inputs_[i] = Export(inputs[i], input_slots_[i]);
    }
    for (NNRT_RunTensor& output : outputs_) output = {};
    buffers_ = outputs;
    NNRT_RunArgs args = {.model = model_,
                         .execution = handle_,
                         .input_count = input_list_.size(),
                         .inputs = input_list_.data(),
                         .output_count = outputs_.size(),
                         .claim_output = ClaimOutput};
    NNRT_RETURN_IF_ERROR(Call(this, &stop).Invoke(table_.run, args));
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (outputs_[i].struct_size == 0) {
        return absl::InternalError(
            absl::StrCat("the driver gave no result for output ", i));
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::unique_ptr<State>> KeepState(
      size_t input, size_t output, const TensorView& first) override {
    if (table_.keep_state == nullptr) return KeepInMemory(first);
    const NNRT_StateArgs pair = {.model = model_,
                                 .execution = handle_,
                                 .input = input,
                                 .output = output};
    auto state = std::make_unique<AdaptedState>(
        table_, pair, first, input_slots_[input], output_slots_[output]);
    NNRT_ASSIGN_OR_RETURN(const bool kept, state->Keep(first));
    if (kept) return state;
    return KeepInMemory(first);
  }

 private:
  static const NNRT_RunTensor* ClaimOutput(NNRT_Call* call, size_t index,
                                           int32_t rank, const int64_t* dims) {
    const NNRT_RunTensor* claimed = nullptr;
    Call::Serve<AdaptedExecution>(
        call, [&](AdaptedExecution& self) -> absl::Status {
          NNRT_ASSIGN_OR_RETURN(Shape shape, ImportShape(rank, dims));
          NNRT_ASSIGN_OR_RETURN(
              const TensorView like,
              OutputOfShape(self.interface_, index, std::move(shape)));
          // A second claim could free the memory of the first.
          if (self.outputs_[index].struct_size != 0) {
            return InvalidError("it claimed output ", index, " twice");
          }
          OutputBuffer& buffer = self.buffers_[index];
          const Slot slot = self.output_slots_[index];
          if (slot) {
            buffer.Describe(like);
          } else {
            NNRT_RETURN_IF_ERROR(buffer.Claim(like));
          }
          self.outputs_[index] = Export(buffer.view(), slot);
          claimed = &self.outputs_[index];
          return absl::OkStatus();
        });
    return claimed;
  }

  const NNRT_Driver& table_;
  void* const model_;
  const Interface& interface_;
  void* handle_ = nullptr;
  bool has_handle_ = false;
  std::vector<NNRT_RunTensor> inputs_;
  std::vector<const NNRT_RunTensor*> input_list_;
  std::vector<NNRT_RunTensor> outputs_;
  std::vector<Slot> input_slots_;
  std::vector<Slot> output_slots_;
  absl::Span<OutputBuffer> buffers_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Execution>> AdaptExecution(
    const NNRT_Driver& table, void* model, const Interface& interface) {
  auto execution = std::make_unique<AdaptedExecution>(table, model, interface);
  NNRT_RETURN_IF_ERROR(execution->Create());
  return execution;
}

}  // namespace nnrt::driver
