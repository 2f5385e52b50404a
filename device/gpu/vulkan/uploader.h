#ifndef NNRT_DEVICE_GPU_VULKAN_UPLOADER_H_
#define NNRT_DEVICE_GPU_VULKAN_UPLOADER_H_

#include <cstddef>

#include "device/gpu/vulkan/memory.h"

namespace nnrt::gpu {

// Writes to the device's memory, mapped or not, outside a run.
class Uploader {
 public:
  // The most that it stages at a time.
  static constexpr size_t kChunk = 4 << 20;

  explicit Uploader(Gpu& gpu) : gpu_(gpu) {}

  absl::Status Write(const Memory& to, size_t offset, const void* data,
                     size_t bytes);

 private:
  Gpu& gpu_;
  Memory staging_;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_UPLOADER_H_
