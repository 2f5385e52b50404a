#ifndef NNRT_DEVICE_HAL_HOST_STATE_H_
#define NNRT_DEVICE_HAL_HOST_STATE_H_

#include <functional>
#include <memory>
#include <optional>

#include "device/hal/room.h"
#include "device/hal/state.h"

namespace nnrt {

// For a device that appends to a state where it lies.
struct Growth {
  int axis = 0;
  // Tells it the input's layout before each run. The output is offered the same
  // memory; a result that fits has that layout too, and any other is dense.
  std::function<void(Room)> set_room;
};

// A state in this process's memory, which any Execution can read and write.
absl::StatusOr<std::unique_ptr<State>> KeepInMemory(
    const TensorView& first, std::optional<Growth> growth = std::nullopt);

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_HOST_STATE_H_
