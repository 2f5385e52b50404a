#ifndef NNRT_DEVICE_GPU_VULKAN_GPU_H_
#define NNRT_DEVICE_GPU_VULKAN_GPU_H_

#include <atomic>
#include <memory>
#include <mutex>

#include "device/gpu/vulkan/adapter.h"
#include "device/gpu/vulkan/pipelines.h"

namespace nnrt::gpu {

// An open device, which many threads may use at once.
class Gpu {
 public:
  static absl::StatusOr<std::shared_ptr<Gpu>> Open(const Adapter& adapter);

  explicit Gpu(const Adapter& adapter) : adapter_(adapter) {}

  const Adapter& adapter() const { return adapter_; }
  VkDevice device() const { return device_.get(); }
  Pipelines& pipelines() { return *pipelines_; }
  bool is_lost() const { return is_lost_; }

  absl::Status Submit(VkCommandBuffer commands, VkFence fence);
  // Whether the fence was signalled in time.
  absl::StatusOr<bool> Wait(VkFence fence, uint64_t nanoseconds);

 private:
  struct Close {
    void operator()(VkDevice device) const {
      vk.DestroyDevice(device, nullptr);
    }
  };

  absl::Status Note(VkResult result);

  const Adapter& adapter_;
  std::unique_ptr<VkDevice_T, Close> device_;
  std::unique_ptr<Pipelines> pipelines_;
  std::mutex queue_mutex_;
  VkQueue queue_ = VK_NULL_HANDLE;
  std::atomic<bool> is_lost_ = false;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_GPU_H_
