#ifndef NNRT_DEVICE_GPU_VULKAN_ADAPTER_H_
#define NNRT_DEVICE_GPU_VULKAN_ADAPTER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device/gpu/vulkan/matrices.h"

namespace nnrt::gpu {

// Every device accepts a buffer's binding at a multiple of this.
inline constexpr size_t kBindingAlignment = 256;

// A physical device, and what the driver may use of it.
struct Adapter {
  bool is_software() const {
    return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU;
  }
  // Its memory is not the host's.
  bool is_discrete() const {
    return properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  }
  // Whether packHalf2x16 is known to round to the nearest, as NVIDIA's does.
  bool rounds_halves() const { return properties.vendorID == 0x10de; }
  const VkPhysicalDeviceLimits& limits() const { return properties.limits; }
  // Of one tensor.
  size_t most_bytes() const;
  // About how many keep it busy.
  int64_t busy_groups() const { return is_software() ? 1 : 4 * cores; }
  int64_t busy_threads() const { return 128 * busy_groups(); }
  int64_t most_threads() const;
  // A power of two for workgroups that each share out so many reads. A device
  // that would be idle gives each read a thread, so that all wait at once.
  int64_t TeamThreads(int64_t groups, int64_t reads) const;
  // What a slow device of its kind does in a tenth of a second.
  double piece_flops() const {
    return is_software() ? 3e8 : is_discrete() ? 1e11 : 4e9;
  }

  VkPhysicalDevice handle = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties = {};
  VkPhysicalDeviceMemoryProperties memory = {};
  uint32_t queue_family = 0;
  size_t most_allocated = 0;
  // What runs a workgroup. It is a guess unless the vendor tells.
  int64_t cores = 1;
  // Of all the loops of one thread.
  int64_t most_turns = INT64_MAX;
  // 0 if subgroups cannot do arithmetic.
  int32_t subgroup_size = 0;
  // Of the host's memory that it can use in place; 0 if it cannot.
  size_t import_alignment = 0;
  std::optional<MatrixKind> matrices;
};

// Those that meet the driver's needs, the most promising first. `skipped` gets
// a line for each of the others.
std::vector<Adapter> FindAdapters(std::vector<std::string>& skipped);

// The features that cooperative matrices need, chained from `all`.
struct MatrixNeeds {
  MatrixNeeds();
  MatrixNeeds(const MatrixNeeds&) = delete;
  MatrixNeeds& operator=(const MatrixNeeds&) = delete;

  std::vector<VkBool32*> flags();

  VkPhysicalDeviceFeatures2 all = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan12Features of_1_2 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features of_1_3 = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  MatrixFeatures matrix;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_ADAPTER_H_
