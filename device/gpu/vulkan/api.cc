#include "device/gpu/vulkan/api.h"

#include <dlfcn.h>

namespace nnrt::gpu {

absl::Status LoadVulkan() {
  void* loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  // Android's and OpenHarmony's has no version.
  if (loader == nullptr) loader = dlopen("libvulkan.so", RTLD_NOW | RTLD_LOCAL);
  if (loader == nullptr) {
    return UnsupportedError("the Vulkan loader is not installed");
  }
  vk.GetInstanceProcAddr = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(loader, "vkGetInstanceProcAddr"));
  if (vk.GetInstanceProcAddr == nullptr) {
    return UnsupportedError("the Vulkan loader has no entry point");
  }
  const VkApplicationInfo application = {
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
      .pEngineName = "nnrt",
      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo = &application};
  const auto create = reinterpret_cast<PFN_vkCreateInstance>(
      vk.GetInstanceProcAddr(nullptr, "vkCreateInstance"));
  NNRT_RETURN_IF_ERROR(
      Check(create(&info, nullptr, &vk.instance), "start Vulkan"));
#define NNRT_LOAD(name)                     \
  vk.name = reinterpret_cast<PFN_vk##name>( \
      vk.GetInstanceProcAddr(vk.instance, "vk" #name));
  NNRT_VULKAN_FUNCTIONS(NNRT_LOAD)
#undef NNRT_LOAD
  return absl::OkStatus();
}

absl::Status Check(VkResult result, absl::string_view action) {
  if (result >= VK_SUCCESS) return absl::OkStatus();
  const auto error = [&](absl::StatusCode code, absl::string_view cause) {
    return absl::Status(code, absl::StrCat("cannot ", action, ": ", cause));
  };
  switch (result) {
    case VK_ERROR_OUT_OF_HOST_MEMORY:
      return error(absl::StatusCode::kResourceExhausted, "out of memory");
    case VK_ERROR_OUT_OF_DEVICE_MEMORY:
    case VK_ERROR_OUT_OF_POOL_MEMORY:
    case VK_ERROR_TOO_MANY_OBJECTS:
      return error(absl::StatusCode::kResourceExhausted,
                   "the GPU is out of memory");
    case VK_ERROR_DEVICE_LOST:
      return error(absl::StatusCode::kUnavailable,
                   "the GPU was lost, and the model must be compiled again");
    case VK_ERROR_INCOMPATIBLE_DRIVER:
      return error(absl::StatusCode::kUnimplemented,
                   "no driver of Vulkan 1.1 is installed");
    default:
      return error(absl::StatusCode::kInternal,
                   absl::StrCat("Vulkan's error ", result));
  }
}

}  // namespace nnrt::gpu
