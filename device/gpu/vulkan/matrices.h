// The names of VK_KHR_cooperative_matrix that the driver uses. Debian 12's
// headers predate the extension.
#ifndef NNRT_DEVICE_GPU_VULKAN_MATRICES_H_
#define NNRT_DEVICE_GPU_VULKAN_MATRICES_H_

#include <cstdint>

#include "device/gpu/vulkan/api.h"

namespace nnrt::gpu {

inline constexpr char kMatrixExtension[] = "VK_KHR_cooperative_matrix";

struct MatrixFeatures {
  VkStructureType type = static_cast<VkStructureType>(1000506000);
  void* next = nullptr;
  VkBool32 matrices = VK_FALSE;
  VkBool32 robust_access = VK_FALSE;
};

// A product that the device has instructions for: [m, k] by [k, n].
struct MatrixKind {
  static constexpr int32_t kFloat16 = 0;
  static constexpr int32_t kFloat32 = 1;
  static constexpr int32_t kSubgroupScope = 3;

  VkStructureType type = static_cast<VkStructureType>(1000506001);
  void* next = nullptr;
  int32_t m = 0;
  int32_t n = 0;
  int32_t k = 0;
  int32_t a_type = 0;
  int32_t b_type = 0;
  int32_t c_type = 0;
  int32_t result_type = 0;
  VkBool32 saturates = VK_FALSE;
  int32_t scope = 0;
};

inline std::vector<MatrixKind> MatrixKindsOf(VkPhysicalDevice device) {
  const auto list =
      reinterpret_cast<VkResult (*)(VkPhysicalDevice, uint32_t*, MatrixKind*)>(
          vk.GetInstanceProcAddr(
              vk.instance,
              "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  if (list == nullptr) return {};
  return Enumerate(list, MatrixKind(), device);
}

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_MATRICES_H_
