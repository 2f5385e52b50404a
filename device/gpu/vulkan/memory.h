#ifndef NNRT_DEVICE_GPU_VULKAN_MEMORY_H_
#define NNRT_DEVICE_GPU_VULKAN_MEMORY_H_

#include <cstddef>
#include <cstdint>
#include <memory>

#include "device/gpu/vulkan/gpu.h"

namespace nnrt::gpu {

// Bytes of a buffer.
struct Region {
  Region Part(size_t start, size_t bytes) const {
    return {buffer, serial, offset + start, bytes};
  }
  bool Overlaps(const Region& other) const {
    return serial == other.serial && offset < other.offset + other.size &&
           other.offset < offset + size;
  }
  bool operator==(const Region&) const = default;

  VkBuffer buffer = VK_NULL_HANDLE;
  // Vulkan uses its handles again; this tells buffers apart for good.
  uint64_t serial = 0;
  size_t offset = 0;
  size_t size = 0;
};

// A size that keeps what follows aligned, and that can be bound.
size_t PaddedSize(size_t bytes);

// A buffer with memory of its own.
class Memory {
 public:
  enum class Use : uint8_t {
    kDevice,      // It is mapped only where that costs the device nothing.
    kParameters,  // The host writes a little, and shaders read it.
    kUpload,
    kDownload,
  };

  static absl::StatusOr<Memory> Allocate(const Gpu& gpu, size_t bytes, Use use);
  // `pages` is kept for as long as the device may use it.
  static absl::StatusOr<Memory> Import(const Gpu& gpu,
                                       std::shared_ptr<void> pages,
                                       size_t bytes);

  const Region& region() const { return region_; }
  size_t size() const { return region_.size; }
  // Null unless it is mapped.
  std::byte* data() const { return data_; }

  // Memory for downloads needs these after the host writes, and before it
  // reads.
  absl::Status Flush(const Gpu& gpu) const {
    return Synchronize(gpu, vk.FlushMappedMemoryRanges);
  }
  absl::Status Refresh(const Gpu& gpu) const {
    return Synchronize(gpu, vk.InvalidateMappedMemoryRanges);
  }

 private:
  absl::Status Synchronize(const Gpu& gpu,
                           PFN_vkFlushMappedMemoryRanges function) const;
  absl::Status CreateBuffer(const Gpu& gpu, size_t bytes,
                            const void* extension);
  absl::Status Back(const Gpu& gpu, size_t bytes, uint32_t type,
                    const void* extension);

  std::shared_ptr<void> pages_;
  Owned<VkDeviceMemory> memory_;
  Owned<VkBuffer> buffer_;
  Region region_;
  std::byte* data_ = nullptr;
  bool is_coherent_ = true;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_MEMORY_H_
