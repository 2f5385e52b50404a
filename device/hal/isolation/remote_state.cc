#include "device/hal/isolation/remote_state.h"
#include "device/hal/isolation/messages.h"

#include <algorithm>
#include <utility>
#include <vector>

namespace nnrt::driver {

absl::StatusOr<Descriptors> RemoteState::Ask(wire::StateCall::Action action,
                                             const TensorView& value,
                                             int axis) {
  const ArenaMessage<wire::Request> request;
  wire::StateCall& call = *request->mutable_state();
  call.set_action(action);
  call.set_input(input_);
  call.set_output(output_);
  call.set_slot(slot());
  call.mutable_dims()->Add(value.shape.dims().begin(),
                           value.shape.dims().end());
  call.set_axis(axis);
  Descriptor file;
  std::vector<int> files;
  if (action == wire::StateCall::KEEP || action == wire::StateCall::WRITE) {
    NNRT_ASSIGN_OR_RETURN(
        file, WriteSealedFile({Buffer(nullptr, value.data, value.bytes())}));
    files.push_back(file.get());
  }
  Answer answer;
  NNRT_RETURN_IF_ERROR(line_.Call(*request, files, answer));
  return std::move(answer.files);
}

absl::Status RemoteState::Keep(const TensorView& first) {
  return Ask(wire::StateCall::KEEP, first).status();
}

absl::Status RemoteState::Store(const TensorView& value) {
  return Ask(wire::StateCall::WRITE, value).status();
}

absl::Status RemoteState::StorePart(const TensorView& like, int axis) {
  return Ask(wire::StateCall::CUT, like, axis).status();
}

absl::Status RemoteState::Read(void* to) {
  const TensorView value = Describe();
  NNRT_ASSIGN_OR_RETURN(const Descriptors files,
                        Ask(wire::StateCall::READ, value));
  NNRT_ASSIGN_OR_RETURN(const Buffer bytes, line_.Vet(MapValue(files, value)));
  std::copy_n(bytes.data(), bytes.size(), static_cast<std::byte*>(to));
  return absl::OkStatus();
}

}  // namespace nnrt::driver
