#ifndef NNRT_DEVICE_HAL_ISOLATION_REMOTE_STATE_H_
#define NNRT_DEVICE_HAL_ISOLATION_REMOTE_STATE_H_

#include <cstddef>
#include <cstdint>

#include "device/hal/isolation/host_process.h"
#include "device/hal/state.h"

namespace nnrt::driver {

// A state in a host. A run names only its slot.
class RemoteState final : public State {
 public:
  // `line` is its execution's.
  RemoteState(Line& line, size_t input, size_t output, const TensorView& first)
      : State(first), line_(line), input_(input), output_(output) {}

  absl::Status Keep(const TensorView& first);
  absl::Status Read(void* to) override;

 private:
  absl::Status Store(const TensorView& value) override;
  absl::Status StorePart(const TensorView& like, int axis) override;
  void Place(TensorView& /*input*/, OutputBuffer& /*output*/) override {}

  // Gives the files of the answer.
  absl::StatusOr<Descriptors> Ask(wire::StateCall::Action action,
                                  const TensorView& value, int axis = 0);

  Line& line_;
  const size_t input_;
  const size_t output_;
};

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_ISOLATION_REMOTE_STATE_H_
