#include "device/hal/isolation/remote_execution.h"

#include <algorithm>
#include <cstring>

#include "device/hal/isolation/remote_state.h"

namespace nnrt::driver {

namespace {

// How many mappings the host keeps besides those of the run, for an app that
// takes turns with several sets of tensors.
constexpr size_t kSpareMappings = 64;

absl::Status Reserve(std::optional<SharedMemory>& memory, size_t size) {
  if (memory && memory->size() >= size) return absl::OkStatus();
  // Pages cost nothing until they are touched, and growing costs a mapping.
  NNRT_ASSIGN_OR_RETURN(SharedMemory larger,
                        SharedMemory::Create(memory ? size + size / 2 : size));
  NNRT_RETURN_IF_ERROR(larger.Export().status());
  memory = std::move(larger);
  return absl::OkStatus();
}

TensorView Bytes(size_t count) {
  return {DataType::kUint8, {static_cast<int64_t>(count)}};
}

absl::Status StagingError() {
  return absl::InternalError("the app closed a descriptor of the runtime's");
}

}  // namespace

RemoteExecution::RemoteExecution(Line line, const Interface& interface)
    : line_(std::move(line)),
      interface_(interface),
      rooms_(interface.outputs.size()),
      states_(interface.inputs.size()) {
  for (const Tensor& output : interface.outputs) {
    expected_sizes_.push_back(output.shape.IsStatic() ? output.View().bytes()
                                                      : 0);
  }
}

absl::StatusOr<std::unique_ptr<State>> RemoteExecution::KeepState(
    size_t input, size_t output, const TensorView& first) {
  auto state = std::make_unique<RemoteState>(line_, input, output, first);
  NNRT_RETURN_IF_ERROR(state->Keep(first));
  states_[input] = state.get();
  rooms_[output].is_state = true;
  return state;
}

bool RemoteExecution::Share(const void* data, size_t size, bool writable,
                            wire::Operand& operand) {
  const std::optional<SharedMemory::Region> region =
      SharedMemory::Lend(data, size);
  if (!region) return false;
  // Inputs are mapped read-only, so a driver cannot spoil them.
  const uint64_t key = region->id * 2 + (writable ? 1 : 0);
  if (!mappings_.contains(key)) {
    if (!region->HasDescriptor()) return false;
    wire::Mapping& mapping = *run_.add_map();
    mapping.set_key(key);
    mapping.set_offset(region->offset);
    mapping.set_size(region->size);
    mapping.set_writable(writable);
    request_files_.push_back(region->fd);
  }
  mappings_[key] = {*region, runs_};
  operand.set_mapping(key);
  operand.set_offset(static_cast<const std::byte*>(data) - region->data);
  return true;
}

absl::Status RemoteExecution::PlaceInputs(absl::Span<const TensorView> inputs) {
  staged_.clear();
  size_t size = 0;
  for (const TensorView& input : inputs) {
    wire::Operand& operand = *run_.add_inputs();
    if (const State* state = states_[run_.inputs_size() - 1]) {
      operand.set_slot(state->slot());
      continue;
    }
    operand.mutable_dims()->Add(input.shape.dims().begin(),
                                input.shape.dims().end());
    if (Share(input.data, input.bytes(), false, operand)) continue;
    staged_.push_back(run_.inputs_size() - 1);
    size += RoundUp(input.bytes(), kAlignment);
  }
  if (staged_.empty()) return absl::OkStatus();
  NNRT_RETURN_IF_ERROR(Reserve(input_staging_, size));
  std::byte* next = input_staging_->data();
  for (const int i : staged_) {
    const size_t bytes = inputs[i].bytes();
    std::memcpy(next, inputs[i].data, bytes);
    if (!Share(next, bytes, false, *run_.mutable_inputs(i))) {
      return StagingError();
    }
    next += RoundUp(bytes, kAlignment);
  }
  return absl::OkStatus();
}

// A claim shows where the offer is, and whether it holds so many bytes.
absl::StatusOr<OutputRoom> RemoteExecution::OfferedRoom(
    size_t index, OutputBuffer& output) const {
  NNRT_RETURN_IF_ERROR(output.Claim(Bytes(0)));
  const std::byte* const data = output.view().As<std::byte>();
  const std::optional<SharedMemory::Region> region =
      SharedMemory::Find(data, 0);
  if (!region) return OutputRoom();
  const size_t wanted = interface_.outputs[index].shape.IsStatic()
                            ? expected_sizes_[index]
                            : region->size - (data - region->data);
  NNRT_RETURN_IF_ERROR(output.Claim(Bytes(wanted)));
  return output.fits_offer() ? OutputRoom{data, wanted} : OutputRoom();
}

absl::Status RemoteExecution::PlaceOutputs(absl::Span<OutputBuffer> outputs) {
  staged_.clear();
  size_t size = 0;
  for (int i = 0; i < std::ssize(outputs); ++i) {
    wire::Operand& operand = *run_.add_outputs();
    OutputRoom& room = rooms_[i];
    if (room.is_state) continue;
    NNRT_ASSIGN_OR_RETURN(room, OfferedRoom(i, outputs[i]));
    if (!Share(room.data, room.capacity, true, operand)) {
      staged_.push_back(i);
      room.capacity = RoundUp(expected_sizes_[i], kAlignment);
      size += room.capacity;
    }
    operand.set_capacity(room.capacity);
  }
  if (staged_.empty()) return absl::OkStatus();
  NNRT_RETURN_IF_ERROR(Reserve(output_staging_, size));
  const std::byte* next = output_staging_->data();
  for (const int i : staged_) {
    rooms_[i].data = next;
    if (!Share(next, rooms_[i].capacity, true, *run_.mutable_outputs(i))) {
      return StagingError();
    }
    next += rooms_[i].capacity;
  }
  return absl::OkStatus();
}

// The host's mapping would keep the memory of a tensor that the app has freed.
void RemoteExecution::DropStaleMappings() {
  size_t spare = 0;
  std::erase_if(mappings_, [&](const auto& entry) {
    const auto& [key, mapping] = entry;
    if (mapping.last_run == runs_) return false;
    const auto live = SharedMemory::Find(mapping.region.data, 0);
    if (live && live->id == mapping.region.id && ++spare <= kSpareMappings) {
      return false;
    }
    run_.add_unmap(key);
    return true;
  });
}

absl::Status RemoteExecution::Run(absl::Span<const TensorView> inputs,
                                  absl::Span<OutputBuffer> outputs,
                                  const StopToken& stop) {
  NNRT_RETURN_IF_ERROR(stop.Check());
  // A forked child must not write to its parent's staging memory.
  if (!line_.host()->IsOurs()) return line_.host()->End("");
  ++runs_;
  request_files_.clear();
  run_.Clear();
  if (!std::exchange(mappings_agree_, false)) {
    run_.set_unmap_all(true);
    mappings_.clear();
  }
  NNRT_RETURN_IF_ERROR(PlaceInputs(inputs));
  NNRT_RETURN_IF_ERROR(PlaceOutputs(outputs));
  DropStaleMappings();
  NNRT_RETURN_IF_ERROR(line_.Call(*request_, request_files_, answer_, stop));
  mappings_agree_ = true;
  const Descriptors files = std::move(answer_.files);
  NNRT_RETURN_IF_ERROR(line_.Vet(
      ReadResults(answer_.reply, files, interface_, rooms_, outputs)));
  for (size_t i = 0; i < outputs.size(); ++i) {
    expected_sizes_[i] =
        std::max(expected_sizes_[i], outputs[i].view().bytes());
  }
  return absl::OkStatus();
}

}  // namespace nnrt::driver
