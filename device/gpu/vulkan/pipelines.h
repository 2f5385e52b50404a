#ifndef NNRT_DEVICE_GPU_VULKAN_PIPELINES_H_
#define NNRT_DEVICE_GPU_VULKAN_PIPELINES_H_

#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>

#include "absl/types/span.h"
#include "device/gpu/shaders/interface.h"
#include "device/gpu/vulkan/adapter.h"
#include "device/gpu/vulkan/shaders.h"

namespace nnrt::gpu {

// A shader with its specialisation constants.
struct Variant {
  bool operator<(const Variant& other) const {
    return std::tie(shader, constants) <
           std::tie(other.shader, other.constants);
  }

  Shader shader;
  std::array<int32_t, kConstantCount> constants = {};
};

struct PushConstants {
  int32_t first_group;
  int32_t command;
};

// The variants that a device has compiled, which all have one layout. Extents
// are not among their constants, so there are few. Many threads may use it.
class Pipelines {
 public:
  static absl::StatusOr<std::unique_ptr<Pipelines>> Create(
      const Adapter& adapter, VkDevice device);

  Pipelines(const Adapter& adapter, VkDevice device)
      : adapter_(adapter), device_(device) {}

  VkDescriptorSetLayout set_layout() const { return set_layout_.get(); }
  VkPipelineLayout layout() const { return layout_.get(); }

  absl::StatusOr<VkPipeline> Find(const Variant& variant);

  // The vendor's compiled code.
  absl::StatusOr<std::string> ExportCache();
  // Ignores that of another device or release of its driver.
  absl::Status ImportCache(absl::Span<const std::byte> cache);

 private:
  absl::Status CreateCache(absl::Span<const std::byte> data,
                           Owned<VkPipelineCache>& cache) const;
  absl::StatusOr<Owned<VkPipeline>> Compile(const Variant& variant);

  const Adapter& adapter_;
  VkDevice device_;
  Owned<VkDescriptorSetLayout> set_layout_;
  Owned<VkPipelineLayout> layout_;
  std::mutex mutex_;
  Owned<VkPipelineCache> cache_;
  std::map<Shader, Owned<VkShaderModule>> modules_;
  std::map<Variant, Owned<VkPipeline>> compiled_;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_PIPELINES_H_
