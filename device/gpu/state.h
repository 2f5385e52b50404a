#ifndef NNRT_DEVICE_GPU_STATE_H_
#define NNRT_DEVICE_GPU_STATE_H_

#include <array>
#include <memory>
#include <optional>

#include "device/gpu/vulkan/memory.h"
#include "device/hal/room.h"

namespace nnrt::gpu {

// The two slots of a state that stays on the device. Where it grows along an
// axis, they share memory that has room for more.
class DeviceState {
 public:
  DeviceState(Gpu& gpu, std::optional<int> growth_axis)
      : gpu_(gpu), growth_axis_(growth_axis) {}

  const Region& region(int slot) const { return slots_[slot].memory->region(); }
  Room room(int slot) const { return slots_[slot].room; }

  absl::Status Write(int slot, const TensorView& value);
  absl::Status Read(int slot, void* to) const;
  // The other slot's first positions along the axis.
  absl::Status Cut(int slot, const TensorView& like, int axis);

  // Moves the slot's value to where it can grow into `result`. Gives whether it
  // did.
  absl::StatusOr<bool> MakeRoom(int slot, const TensorView& result);
  // Readies the slot for a run's result, which is in the other's memory unless
  // it is dense.
  absl::Status Expect(int slot, const TensorView& result, Room room);

 private:
  struct Slot {
    std::shared_ptr<const Memory> memory;
    TensorView like;
    Room room;
  };

  absl::StatusOr<Slot> Allocate(const TensorView& like, Room room,
                                Memory::Use use) const;
  absl::Status Copy(const Slot& from, const Slot& to) const;

  Gpu& gpu_;
  std::optional<int> growth_axis_;
  std::array<Slot, 2> slots_;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_STATE_H_
