#include "device/gpu/vulkan/gpu.h"

#include <vector>

namespace nnrt::gpu {

absl::StatusOr<std::shared_ptr<Gpu>> Gpu::Open(const Adapter& adapter) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
      .queueFamilyIndex = adapter.queue_family,
      .queueCount = 1,
      .pQueuePriorities = &priority};
  std::vector<const char*> extensions;
  if (adapter.import_alignment != 0) {
    extensions.push_back(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME);
  }
  if (adapter.matrices) extensions.push_back(kMatrixExtension);
  MatrixNeeds needs;
  for (VkBool32* flag : needs.flags()) *flag = VK_TRUE;
  const VkDeviceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = adapter.matrices ? &needs.all : nullptr,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queue,
      .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
      .ppEnabledExtensionNames = extensions.data()};
  auto gpu = std::make_shared<Gpu>(adapter);
  VkDevice device = VK_NULL_HANDLE;
  NNRT_RETURN_IF_ERROR(
      Check(vk.CreateDevice(adapter.handle, &info, nullptr, &device),
            "open the GPU"));
  gpu->device_.reset(device);
  vk.GetDeviceQueue(device, adapter.queue_family, 0, &gpu->queue_);
  NNRT_ASSIGN_OR_RETURN(gpu->pipelines_, Pipelines::Create(adapter, device));
  return gpu;
}

absl::Status Gpu::Submit(VkCommandBuffer commands, VkFence fence) {
  const VkSubmitInfo info = {.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                             .commandBufferCount = 1,
                             .pCommandBuffers = &commands};
  if (is_lost_) return Note(VK_ERROR_DEVICE_LOST);
  NNRT_RETURN_IF_ERROR(Note(vk.ResetFences(device(), 1, &fence)));
  const std::lock_guard lock(queue_mutex_);
  return Note(vk.QueueSubmit(queue_, 1, &info, fence));
}

absl::StatusOr<bool> Gpu::Wait(VkFence fence, uint64_t nanoseconds) {
  const VkResult result =
      vk.WaitForFences(device(), 1, &fence, VK_TRUE, nanoseconds);
  NNRT_RETURN_IF_ERROR(Note(result));
  return result == VK_SUCCESS;
}

absl::Status Gpu::Note(VkResult result) {
  if (result == VK_ERROR_DEVICE_LOST) is_lost_ = true;
  return Check(result, "run");
}

}  // namespace nnrt::gpu
