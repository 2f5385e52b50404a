// Stands in for libvulkan.so.1, in front of the real one. It turns on the
// validation layer, and makes the device behave as NNRT_TEST_GPU says: a list
// of the names below, with commas between. The layer's findings and some calls
// are appended to the file NNRT_TEST_GPU_LOG, one a line.
//
//   discrete, integrated  The device's type.
//   minimal               It has no more than Vulkan 1.1 demands.
//   range=N               A binding has at most N bytes.
//   shared=N              A workgroup has N bytes, which needs `unchecked`.
//   memory=N              Larger allocations fail.
//   lose=N                The Nth submission finds the device lost.
//   careless              Barriers are dropped.
//   unchecked             There is no validation.
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <atomic>
#include <cstdlib>
#include <fstream>
#include <map>
#include <optional>
#include <sstream>
#include <string>

namespace {

std::optional<uint64_t> Setting(const std::string& name) {
  const char* list = std::getenv("NNRT_TEST_GPU");
  std::istringstream items(list != nullptr ? list : "");
  for (std::string item; std::getline(items, item, ',');) {
    if (item == name) return 0;
    if (item.starts_with(name + "=")) {
      return std::stoull(item.substr(name.size() + 1));
    }
  }
  return std::nullopt;
}

void Log(const std::string& line) {
  if (const char* path = std::getenv("NNRT_TEST_GPU_LOG")) {
    std::ofstream(path, std::ios::app) << line + "\n";
  }
}

VkInstance the_instance = VK_NULL_HANDLE;

PFN_vkVoidFunction Find(VkInstance instance, const char* name) {
  static const auto kFind = reinterpret_cast<PFN_vkGetInstanceProcAddr>(
      dlsym(dlopen(NNRT_REAL_LOADER, RTLD_NOW), "vkGetInstanceProcAddr"));
  return kFind(instance, name);
}

#define REAL(name) \
  reinterpret_cast<PFN_vk##name>(Find(the_instance, "vk" #name))

VkBool32 Report(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                VkDebugUtilsMessageTypeFlagsEXT /*type*/,
                const VkDebugUtilsMessengerCallbackDataEXT* data,
                void* /*context*/) {
  Log(std::string("finding: ") + data->pMessage);
  return VK_FALSE;
}

VkResult CreateInstance(const VkInstanceCreateInfo* given,
                        const VkAllocationCallbacks* allocator,
                        VkInstance* instance) {
  const char* const layer = "VK_LAYER_KHRONOS_validation";
  const char* const extensions[] = {VK_EXT_DEBUG_UTILS_EXTENSION_NAME,
                                    VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME};
  const VkValidationFeatureEnableEXT feature =
      VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  const VkValidationFeaturesEXT features = {
      VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1, &feature};
  VkApplicationInfo application = *given->pApplicationInfo;
  if (Setting("minimal")) application.apiVersion = VK_API_VERSION_1_1;
  VkInstanceCreateInfo info = {
      given->sType, &features, 0, &application, 1, &layer, 2, extensions};
  const bool validates = !Setting("unchecked");
  const VkResult result =
      REAL(CreateInstance)(validates ? &info : given, allocator, instance);
  if (result != VK_SUCCESS) return result;
  the_instance = *instance;
  if (!validates) return result;
  const VkDebugUtilsMessengerCreateInfoEXT messenger = {
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = Report};
  VkDebugUtilsMessengerEXT handle = VK_NULL_HANDLE;
  return REAL(CreateDebugUtilsMessengerEXT)(*instance, &messenger, nullptr,
                                            &handle);
}

void GetPhysicalDeviceProperties(VkPhysicalDevice device,
                                 VkPhysicalDeviceProperties* properties) {
  REAL(GetPhysicalDeviceProperties)(device, properties);
  if (Setting("discrete")) {
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU;
  }
  if (Setting("integrated")) {
    properties->deviceType = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU;
  }
  VkPhysicalDeviceLimits& limits = properties->limits;
  limits.maxStorageBufferRange =
      Setting("range").value_or(limits.maxStorageBufferRange);
  limits.maxComputeSharedMemorySize =
      Setting("shared").value_or(limits.maxComputeSharedMemorySize);
  if (!Setting("minimal")) return;
  properties->apiVersion = VK_API_VERSION_1_1;
  limits.maxComputeSharedMemorySize = 16384;
  limits.maxComputeWorkGroupInvocations = limits.maxComputeWorkGroupSize[0] =
      128;
  // Far fewer than any device's, so that small tensors reach it.
  limits.maxComputeWorkGroupCount[0] = 37;
}

void GetPhysicalDeviceProperties2(VkPhysicalDevice device,
                                  VkPhysicalDeviceProperties2* properties) {
  REAL(GetPhysicalDeviceProperties2)(device, properties);
  auto* subgroups =
      static_cast<VkPhysicalDeviceSubgroupProperties*>(properties->pNext);
  if (Setting("minimal") &&
      subgroups->sType ==
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES) {
    subgroups->supportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT;
  }
}

VkResult EnumerateDeviceExtensionProperties(VkPhysicalDevice device,
                                            const char* layer, uint32_t* count,
                                            VkExtensionProperties* extensions) {
  if (!Setting("minimal")) {
    return REAL(EnumerateDeviceExtensionProperties)(device, layer, count,
                                                    extensions);
  }
  *count = 0;
  return VK_SUCCESS;
}

VkResult AllocateMemory(VkDevice device, const VkMemoryAllocateInfo* info,
                        const VkAllocationCallbacks* allocator,
                        VkDeviceMemory* memory) {
  if (info->allocationSize > Setting("memory").value_or(UINT64_MAX)) {
    return VK_ERROR_OUT_OF_DEVICE_MEMORY;
  }
  Log(info->pNext != nullptr
          ? "import"
          : "allocate " + std::to_string(info->allocationSize));
  return REAL(AllocateMemory)(device, info, allocator, memory);
}

VkResult QueueSubmit(VkQueue queue, uint32_t count,
                     const VkSubmitInfo* submissions, VkFence fence) {
  static std::atomic<uint64_t> so_far = 0;
  if (++so_far == Setting("lose")) return VK_ERROR_DEVICE_LOST;
  Log("submit");
  return REAL(QueueSubmit)(queue, count, submissions, fence);
}

VkResult BeginCommandBuffer(VkCommandBuffer commands,
                            const VkCommandBufferBeginInfo* info) {
  Log("record");
  return REAL(BeginCommandBuffer)(commands, info);
}

void CmdDispatch(VkCommandBuffer commands, uint32_t x, uint32_t y, uint32_t z) {
  Log("dispatch");
  REAL(CmdDispatch)(commands, x, y, z);
}

void CmdPipelineBarrier(VkCommandBuffer commands, VkPipelineStageFlags from,
                        VkPipelineStageFlags to, VkDependencyFlags flags,
                        uint32_t count, const VkMemoryBarrier* barriers,
                        uint32_t buffer_count,
                        const VkBufferMemoryBarrier* buffers,
                        uint32_t image_count,
                        const VkImageMemoryBarrier* images) {
  if (Setting("careless")) return;
  Log("barrier");
  REAL(CmdPipelineBarrier)
  (commands, from, to, flags, count, barriers, buffer_count, buffers,
   image_count, images);
}

VkResult CreateComputePipelines(VkDevice device, VkPipelineCache cache,
                                uint32_t count,
                                const VkComputePipelineCreateInfo* info,
                                const VkAllocationCallbacks* allocator,
                                VkPipeline* pipelines) {
  // Only cooperative matrices need a flag.
  Log(info->stage.flags != 0 ? "compile matrices" : "compile");
  return REAL(CreateComputePipelines)(device, cache, count, info, allocator,
                                      pipelines);
}

VkResult MergePipelineCaches(VkDevice device, VkPipelineCache to,
                             uint32_t count, const VkPipelineCache* from) {
  Log("restore");
  return REAL(MergePipelineCaches)(device, to, count, from);
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming): Vulkan's name.
extern "C" [[gnu::visibility("default")]] PFN_vkVoidFunction
vkGetInstanceProcAddr(VkInstance instance, const char* name) {
#define OWN(name) \
  { "vk" #name, reinterpret_cast<PFN_vkVoidFunction>(name) }
  static const std::map<std::string, PFN_vkVoidFunction> kOwn = {
      OWN(AllocateMemory),
      OWN(BeginCommandBuffer),
      OWN(CmdDispatch),
      OWN(CmdPipelineBarrier),
      OWN(CreateComputePipelines),
      OWN(CreateInstance),
      OWN(EnumerateDeviceExtensionProperties),
      OWN(GetPhysicalDeviceProperties),
      OWN(GetPhysicalDeviceProperties2),
      OWN(MergePipelineCaches),
      OWN(QueueSubmit)};
  const auto own = kOwn.find(name);
  return own != kOwn.end() ? own->second : Find(instance, name);
}
// NOLINTEND(readability-identifier-naming)
