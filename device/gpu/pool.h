#ifndef NNRT_DEVICE_GPU_POOL_H_
#define NNRT_DEVICE_GPU_POOL_H_

#include "device/gpu/vulkan/memory.h"
#include "graph/high_water.h"

namespace nnrt::gpu {

// Memory that each run shares out anew.
class Pool {
 public:
  explicit Pool(Memory::Use use) : use_(use) {}

  const Memory& memory() const { return memory_; }
  std::byte* At(const Region& region) const {
    return memory_.data() + region.offset;
  }

  void Clear() { used_ = 0; }
  // It may lie past the end until Fit has been called.
  Region Take(size_t bytes) {
    const size_t offset = std::exchange(used_, used_ + PaddedSize(bytes));
    return memory_.region().Part(offset, used_ - offset);
  }

  // Gives whether the memory has moved, so that all must be taken again.
  absl::StatusOr<bool> Fit(const Gpu& gpu) {
    const bool grows = used_ > memory_.size();
    if (!high_water_.ShouldRelease(used_) && !grows) return false;
    // What grows once tends to go on.
    const size_t spare = grows && memory_.size() > 0 ? used_ / 8 : 0;
    memory_ = Memory();
    NNRT_ASSIGN_OR_RETURN(
        memory_, Memory::Allocate(
                     gpu,
                     std::max(used_, std::min(used_ + spare,
                                              gpu.adapter().most_allocated)),
                     use_));
    return true;
  }

 private:
  Memory::Use use_;
  Memory memory_;
  size_t used_ = 0;
  HighWater high_water_;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_POOL_H_
