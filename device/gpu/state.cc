#include "device/gpu/state.h"

#include <algorithm>
#include <cstring>
#include <vector>

#include "device/gpu/vulkan/submission.h"
#include "device/gpu/vulkan/uploader.h"

namespace nnrt::gpu {

absl::StatusOr<DeviceState::Slot> DeviceState::Allocate(const TensorView& like,
                                                        Room room,
                                                        Memory::Use use) const {
  NNRT_ASSIGN_OR_RETURN(
      Memory memory,
      Memory::Allocate(
          gpu_, TensorView{like.type, room.Around(like.shape)}.bytes(), use));
  return Slot{std::make_shared<Memory>(std::move(memory)),
              {like.type, like.shape},
              room};
}

absl::Status DeviceState::Copy(const Slot& from, const Slot& to) const {
  std::vector<VkBufferCopy> parts;
  ForEachRun(from.like, from.room, to.room,
             [&](size_t source, size_t target, size_t bytes) {
               parts.push_back({source, target, bytes});
             });
  return CopyNow(gpu_, from.memory->region(), to.memory->region(), parts);
}

absl::Status DeviceState::Write(int slot, const TensorView& value) {
  NNRT_RETURN_IF_ERROR(Expect(slot, value, {}));
  return Uploader(gpu_).Write(*slots_[slot].memory, 0, value.data,
                              value.bytes());
}

absl::Status DeviceState::Read(int slot, void* to) const {
  const Slot& own = slots_[slot];
  if (own.like.size() == 0) return absl::OkStatus();
  NNRT_ASSIGN_OR_RETURN(const Slot dense,
                        Allocate(own.like, {}, Memory::Use::kDownload));
  NNRT_RETURN_IF_ERROR(Copy(own, dense));
  NNRT_RETURN_IF_ERROR(dense.memory->Refresh(gpu_));
  std::memcpy(to, dense.memory->data(), own.like.bytes());
  return absl::OkStatus();
}

absl::Status DeviceState::Cut(int slot, const TensorView& like, int axis) {
  Slot whole = slots_[1 - slot];
  if (!whole.room.is_dense() && whole.room.axis == axis) {
    return Expect(slot, like, whole.room);
  }
  if (!whole.room.is_dense()) {
    NNRT_ASSIGN_OR_RETURN(whole,
                          Allocate(whole.like, {}, Memory::Use::kDevice));
    NNRT_RETURN_IF_ERROR(Copy(slots_[1 - slot], whole));
  }
  NNRT_RETURN_IF_ERROR(Expect(slot, like, {}));
  return Copy({whole.memory, slots_[slot].like, {axis, whole.like.shape[axis]}},
              slots_[slot]);
}

absl::StatusOr<bool> DeviceState::MakeRoom(int slot, const TensorView& result) {
  constexpr int64_t kLeastRoom = 16;
  if (!growth_axis_ || result.size() == 0) return false;
  const int64_t extent = result.shape[*growth_axis_];
  const auto most = static_cast<int64_t>(gpu_.adapter().most_bytes() /
                                         (result.bytes() / extent));
  if (extent <= slots_[slot].room.extent || extent > most) return false;
  const Room room = {*growth_axis_,
                     std::min(std::max(2 * extent, kLeastRoom), most)};
  NNRT_ASSIGN_OR_RETURN(
      Slot larger, Allocate(slots_[slot].like, room, Memory::Use::kDevice));
  NNRT_RETURN_IF_ERROR(Copy(slots_[slot], larger));
  slots_[1 - slot] = slots_[slot] = larger;
  return true;
}

absl::Status DeviceState::Expect(int slot, const TensorView& result,
                                 Room room) {
  Slot& own = slots_[slot];
  const Slot& other = slots_[1 - slot];
  if (!room.is_dense()) {
    own.memory = other.memory;
  } else if (own.memory == nullptr || own.memory == other.memory ||
             own.memory->size() != PaddedSize(result.bytes())) {
    NNRT_ASSIGN_OR_RETURN(own, Allocate(result, {}, Memory::Use::kDevice));
  }
  own.like = {result.type, result.shape};
  own.room = room;
  return absl::OkStatus();
}

}  // namespace nnrt::gpu
