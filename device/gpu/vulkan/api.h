// Vulkan's functions, from a loader that is opened at run time.
#ifndef NNRT_DEVICE_GPU_VULKAN_API_H_
#define NNRT_DEVICE_GPU_VULKAN_API_H_

#include <vulkan/vulkan_core.h>

#include <utility>
#include <vector>

#include "graph/status.h"

#define NNRT_VULKAN_FUNCTIONS(F)            \
  F(AllocateCommandBuffers)                 \
  F(AllocateDescriptorSets)                 \
  F(AllocateMemory)                         \
  F(BeginCommandBuffer)                     \
  F(BindBufferMemory)                       \
  F(CmdBindDescriptorSets)                  \
  F(CmdBindPipeline)                        \
  F(CmdCopyBuffer)                          \
  F(CmdDispatch)                            \
  F(CmdPipelineBarrier)                     \
  F(CmdPushConstants)                       \
  F(CreateBuffer)                           \
  F(CreateCommandPool)                      \
  F(CreateComputePipelines)                 \
  F(CreateDescriptorPool)                   \
  F(CreateDescriptorSetLayout)              \
  F(CreateDevice)                           \
  F(CreateFence)                            \
  F(CreatePipelineCache)                    \
  F(CreatePipelineLayout)                   \
  F(CreateShaderModule)                     \
  F(DestroyBuffer)                          \
  F(DestroyCommandPool)                     \
  F(DestroyDescriptorPool)                  \
  F(DestroyDescriptorSetLayout)             \
  F(DestroyDevice)                          \
  F(DestroyFence)                           \
  F(DestroyPipeline)                        \
  F(DestroyPipelineCache)                   \
  F(DestroyPipelineLayout)                  \
  F(DestroyShaderModule)                    \
  F(EndCommandBuffer)                       \
  F(EnumerateDeviceExtensionProperties)     \
  F(EnumeratePhysicalDevices)               \
  F(FlushMappedMemoryRanges)                \
  F(FreeMemory)                             \
  F(GetBufferMemoryRequirements)            \
  F(GetDeviceQueue)                         \
  F(GetMemoryHostPointerPropertiesEXT)      \
  F(GetPhysicalDeviceFeatures2)             \
  F(GetPhysicalDeviceMemoryProperties)      \
  F(GetPhysicalDeviceProperties)            \
  F(GetPhysicalDeviceProperties2)           \
  F(GetPhysicalDeviceQueueFamilyProperties) \
  F(GetPipelineCacheData)                   \
  F(InvalidateMappedMemoryRanges)           \
  F(MapMemory)                              \
  F(MergePipelineCaches)                    \
  F(QueueSubmit)                            \
  F(ResetFences)                            \
  F(UpdateDescriptorSets)                   \
  F(WaitForFences)

namespace nnrt::gpu {

struct Api {
  VkInstance instance = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr GetInstanceProcAddr = nullptr;
#define NNRT_DECLARE(name) PFN_vk##name name = nullptr;
  NNRT_VULKAN_FUNCTIONS(NNRT_DECLARE)
#undef NNRT_DECLARE
};

inline Api vk;

// Fills in `vk`, for as long as the process lasts. Call it once.
absl::Status LoadVulkan();

// `action` completes "cannot ...".
absl::Status Check(VkResult result, absl::string_view action);

// For the functions that give a count, and then a list.
template <typename Item, typename Function, typename... Leading>
std::vector<Item> Enumerate(Function function, const Item& blank,
                            Leading... leading) {
  uint32_t count = 0;
  function(leading..., &count, nullptr);
  std::vector<Item> items(count, blank);
  function(leading..., &count, items.data());
  items.resize(count);
  return items;
}

// An object of a device, which outlasts it.
template <typename Handle>
class Owned {
 public:
  using Destroy = void (*)(VkDevice, Handle, const VkAllocationCallbacks*);

  Owned() = default;
  Owned(VkDevice device, Handle handle, Destroy destroy)
      : device_(device), handle_(handle), destroy_(destroy) {}
  Owned(Owned&& other) noexcept { *this = std::move(other); }
  Owned& operator=(Owned&& other) noexcept {
    std::swap(device_, other.device_);
    std::swap(handle_, other.handle_);
    std::swap(destroy_, other.destroy_);
    return *this;
  }
  ~Owned() {
    if (handle_ != VK_NULL_HANDLE) destroy_(device_, handle_, nullptr);
  }

  template <typename Function, typename Info>
  absl::Status Create(VkDevice device, Function create, Destroy destroy,
                      const Info& info, absl::string_view action) {
    Handle handle = VK_NULL_HANDLE;
    NNRT_RETURN_IF_ERROR(
        Check(create(device, &info, nullptr, &handle), action));
    *this = Owned(device, handle, destroy);
    return absl::OkStatus();
  }

  const Handle& get() const { return handle_; }

 private:
  VkDevice device_ = VK_NULL_HANDLE;
  Handle handle_ = VK_NULL_HANDLE;
  Destroy destroy_ = nullptr;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_API_H_
