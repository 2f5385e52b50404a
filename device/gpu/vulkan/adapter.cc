#include "device/gpu/vulkan/adapter.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "device/gpu/shaders/interface.h"
#include "device/gpu/vulkan/shaders.h"

namespace nnrt::gpu {

namespace {

// lavapipe ends a shader's loops after this many turns, and says nothing.
constexpr int64_t kLavapipeTurns = 65535;

template <typename Properties>
Properties Query(VkPhysicalDevice device, VkStructureType type) {
  Properties properties = {type};
  VkPhysicalDeviceProperties2 all = {
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &properties};
  vk.GetPhysicalDeviceProperties2(device, &all);
  return properties;
}

std::optional<MatrixKind> ChooseMatrices(const Adapter& adapter) {
  if (adapter.properties.apiVersion < VK_API_VERSION_1_3 ||
      CodeOf(Shader::kMatrixProduct, true).empty() ||
      adapter.limits().maxComputeSharedMemorySize < 32 << 10 ||
      adapter.most_threads() < 8 * adapter.subgroup_size) {
    return std::nullopt;
  }
  MatrixNeeds needs;
  vk.GetPhysicalDeviceFeatures2(adapter.handle, &needs.all);
  for (const VkBool32* flag : needs.flags()) {
    if (*flag == VK_FALSE) return std::nullopt;
  }
  std::optional<MatrixKind> best;
  const auto fits = [](int32_t extent) { return extent == 8 || extent == 16; };
  for (const MatrixKind& kind : MatrixKindsOf(adapter.handle)) {
    if (kind.a_type == MatrixKind::kFloat16 && kind.b_type == kind.a_type &&
        kind.c_type == MatrixKind::kFloat32 &&
        kind.result_type == kind.c_type &&
        kind.scope == MatrixKind::kSubgroupScope &&
        kind.saturates == VK_FALSE && fits(kind.m) && fits(kind.n) &&
        fits(kind.k) && kind.m <= adapter.subgroup_size &&
        adapter.subgroup_size <= 4 * kind.m &&
        (!best || kind.m * kind.n * kind.k > best->m * best->n * best->k)) {
      best = kind;
    }
  }
  return best;
}

int64_t CountCores(const Adapter& adapter,
                   const std::set<std::string>& extensions) {
  if (extensions.contains(VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME)) {
    return Query<VkPhysicalDeviceShaderSMBuiltinsPropertiesNV>(
               adapter.handle,
               VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV)
        .shaderSMCount;
  }
  if (extensions.contains(VK_AMD_SHADER_CORE_PROPERTIES_EXTENSION_NAME)) {
    const auto amd = Query<VkPhysicalDeviceShaderCorePropertiesAMD>(
        adapter.handle,
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_AMD);
    return int64_t{amd.shaderEngineCount} * amd.shaderArraysPerEngineCount *
           amd.computeUnitsPerShaderArray;
  }
  return adapter.is_software() ? 1 : adapter.is_discrete() ? 32 : 8;
}

void ReadOptionalParts(Adapter& adapter) {
  std::set<std::string> extensions;
  for (const VkExtensionProperties& extension :
       Enumerate(vk.EnumerateDeviceExtensionProperties, VkExtensionProperties(),
                 adapter.handle, nullptr)) {
    extensions.insert(extension.extensionName);
  }
  adapter.cores = std::max<int64_t>(CountCores(adapter, extensions), 1);
  const auto subgroups = Query<VkPhysicalDeviceSubgroupProperties>(
      adapter.handle, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES);
  if ((subgroups.supportedStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0 &&
      (subgroups.supportedOperations & VK_SUBGROUP_FEATURE_ARITHMETIC_BIT) !=
          0) {
    adapter.subgroup_size = static_cast<int32_t>(subgroups.subgroupSize);
  }
  if (extensions.contains(VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME)) {
    adapter.import_alignment =
        Query<VkPhysicalDeviceExternalMemoryHostPropertiesEXT>(
            adapter.handle,
            VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_MEMORY_HOST_PROPERTIES_EXT)
            .minImportedHostPointerAlignment;
  }
  // A software device only imitates them, and takes minutes to compile that.
  if (extensions.contains(kMatrixExtension) &&
      (subgroups.supportedOperations & VK_SUBGROUP_FEATURE_SHUFFLE_BIT) != 0 &&
      !adapter.is_software()) {
    adapter.matrices = ChooseMatrices(adapter);
  }
  if (adapter.properties.vendorID == VK_VENDOR_ID_MESA) {
    adapter.most_turns = kLavapipeTurns;
  }
}

absl::Status Describe(Adapter& adapter) {
  vk.GetPhysicalDeviceProperties(adapter.handle, &adapter.properties);
  if (adapter.properties.apiVersion < VK_API_VERSION_1_1) {
    return UnsupportedError("it lacks Vulkan 1.1");
  }
  if (std::cmp_less(adapter.limits().maxPerStageDescriptorStorageBuffers,
                    kSlots)) {
    return UnsupportedError("its shaders take fewer than ", kSlots, " buffers");
  }
  const auto families = Enumerate(vk.GetPhysicalDeviceQueueFamilyProperties,
                                  VkQueueFamilyProperties(), adapter.handle);
  const auto family =
      std::ranges::find_if(families, [](const VkQueueFamilyProperties& own) {
        return (own.queueFlags & VK_QUEUE_COMPUTE_BIT) != 0;
      });
  if (family == families.end()) return UnsupportedError("it cannot compute");
  adapter.queue_family = family - families.begin();
  vk.GetPhysicalDeviceMemoryProperties(adapter.handle, &adapter.memory);
  adapter.most_allocated =
      Query<VkPhysicalDeviceMaintenance3Properties>(
          adapter.handle,
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES)
          .maxMemoryAllocationSize;
  ReadOptionalParts(adapter);
  return absl::OkStatus();
}

}  // namespace

size_t Adapter::most_bytes() const {
  // Shaders count elements in 31 bits, with room to spare for their strides.
  const auto bytes = std::min<size_t>(
      {limits().maxStorageBufferRange, most_allocated, size_t{1} << 31});
  return bytes / kBindingAlignment * kBindingAlignment;
}

int64_t Adapter::most_threads() const {
  return std::min(limits().maxComputeWorkGroupInvocations,
                  limits().maxComputeWorkGroupSize[0]);
}

int64_t Adapter::TeamThreads(int64_t groups, int64_t reads) const {
  const int64_t most = std::min<int64_t>(most_threads(), 512);
  int64_t threads = std::clamp(subgroup_size, 32, 64);
  while (2 * threads <= most && threads < reads &&
         (threads * groups < 2 * busy_threads() || 16 * threads < reads)) {
    threads *= 2;
  }
  return threads;
}

std::vector<Adapter> FindAdapters(std::vector<std::string>& skipped) {
  std::vector<Adapter> adapters;
  for (VkPhysicalDevice handle : Enumerate(vk.EnumeratePhysicalDevices,
                                           VkPhysicalDevice(), vk.instance)) {
    Adapter adapter = {.handle = handle};
    if (const absl::Status status = Describe(adapter); status.ok()) {
      adapters.push_back(adapter);
    } else {
      skipped.push_back(absl::StrCat(adapter.properties.deviceName,
                                     " is skipped: ", status.message()));
    }
  }
  std::ranges::stable_sort(adapters, std::less(), [](const Adapter& adapter) {
    return std::tuple(adapter.is_software(), !adapter.is_discrete());
  });
  return adapters;
}

MatrixNeeds::MatrixNeeds() {
  all.pNext = &of_1_2;
  of_1_2.pNext = &of_1_3;
  of_1_3.pNext = &matrix;
}

std::vector<VkBool32*> MatrixNeeds::flags() {
  return {&of_1_2.shaderFloat16, &of_1_2.vulkanMemoryModel,
          &of_1_2.vulkanMemoryModelDeviceScope, &of_1_3.computeFullSubgroups,
          &matrix.matrices};
}

}  // namespace nnrt::gpu
