#include "device/gpu/vulkan/pipelines.h"

#include <cstring>

namespace nnrt::gpu {

absl::StatusOr<std::unique_ptr<Pipelines>> Pipelines::Create(
    const Adapter& adapter, VkDevice device) {
  auto pipelines = std::make_unique<Pipelines>(adapter, device);
  std::array<VkDescriptorSetLayoutBinding, kSlots + 1> bindings;
  for (uint32_t i = 0; i < bindings.size(); ++i) {
    bindings[i] = {i,
                   i < kSlots ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                              : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                   1, VK_SHADER_STAGE_COMPUTE_BIT};
  }
  NNRT_RETURN_IF_ERROR(pipelines->set_layout_.Create(
      device, vk.CreateDescriptorSetLayout, vk.DestroyDescriptorSetLayout,
      VkDescriptorSetLayoutCreateInfo{
          .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
          .bindingCount = bindings.size(),
          .pBindings = bindings.data()},
      "open the GPU"));
  const VkPushConstantRange pushed = {VK_SHADER_STAGE_COMPUTE_BIT, 0,
                                      sizeof(PushConstants)};
  NNRT_RETURN_IF_ERROR(pipelines->layout_.Create(
      device, vk.CreatePipelineLayout, vk.DestroyPipelineLayout,
      VkPipelineLayoutCreateInfo{
          .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
          .setLayoutCount = 1,
          .pSetLayouts = &pipelines->set_layout_.get(),
          .pushConstantRangeCount = 1,
          .pPushConstantRanges = &pushed},
      "open the GPU"));
  NNRT_RETURN_IF_ERROR(pipelines->CreateCache({}, pipelines->cache_));
  return pipelines;
}

absl::StatusOr<VkPipeline> Pipelines::Find(const Variant& variant) {
  const std::lock_guard lock(mutex_);
  auto found = compiled_.find(variant);
  if (found == compiled_.end()) {
    NNRT_ASSIGN_OR_RETURN(Owned<VkPipeline> pipeline, Compile(variant));
    found = compiled_.emplace(variant, std::move(pipeline)).first;
  }
  return found->second.get();
}

absl::StatusOr<Owned<VkPipeline>> Pipelines::Compile(const Variant& variant) {
  Owned<VkShaderModule>& module = modules_[variant.shader];
  if (module.get() == VK_NULL_HANDLE) {
    const auto code = CodeOf(variant.shader, adapter_.subgroup_size != 0);
    NNRT_RETURN_IF_ERROR(
        module.Create(device_, vk.CreateShaderModule, vk.DestroyShaderModule,
                      VkShaderModuleCreateInfo{
                          .sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                          .codeSize = code.size() * sizeof(uint32_t),
                          .pCode = code.data()},
                      "load a shader"));
  }
  std::array<VkSpecializationMapEntry, kConstantCount> entries;
  for (uint32_t id = 0; id < entries.size(); ++id) {
    entries[id] = {id, id * uint32_t{sizeof(int32_t)}, sizeof(int32_t)};
  }
  const VkSpecializationInfo constants = {entries.size(), entries.data(),
                                          sizeof variant.constants,
                                          variant.constants.data()};
  VkComputePipelineCreateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module.get(),
                .pName = "main",
                .pSpecializationInfo = &constants},
      .layout = layout()};
  if (HasMatrices(variant.shader)) {
    // Before SPIR-V 1.6, this also fixes their size.
    info.stage.flags =
        VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  }
  VkPipeline pipeline = VK_NULL_HANDLE;
  NNRT_RETURN_IF_ERROR(
      Check(vk.CreateComputePipelines(device_, cache_.get(), 1, &info, nullptr,
                                      &pipeline),
            "compile a shader"));
  return Owned<VkPipeline>(device_, pipeline, vk.DestroyPipeline);
}

absl::Status Pipelines::CreateCache(absl::Span<const std::byte> data,
                                    Owned<VkPipelineCache>& cache) const {
  return cache.Create(device_, vk.CreatePipelineCache, vk.DestroyPipelineCache,
                      VkPipelineCacheCreateInfo{
                          .sType = VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO,
                          .initialDataSize = data.size(),
                          .pInitialData = data.data()},
                      "load compiled shaders");
}

absl::StatusOr<std::string> Pipelines::ExportCache() {
  const std::lock_guard lock(mutex_);
  size_t size = 0;
  const auto get = [&](void* data) {
    return Check(vk.GetPipelineCacheData(device_, cache_.get(), &size, data),
                 "save compiled shaders");
  };
  NNRT_RETURN_IF_ERROR(get(nullptr));
  std::string data(size, '\0');
  NNRT_RETURN_IF_ERROR(get(data.data()));
  data.resize(size);
  return data;
}

absl::Status Pipelines::ImportCache(absl::Span<const std::byte> cache) {
  // Drivers should make this check themselves, and some crash instead.
  const VkPhysicalDeviceProperties& own = adapter_.properties;
  VkPipelineCacheHeaderVersionOne header = {
      sizeof header, VK_PIPELINE_CACHE_HEADER_VERSION_ONE, own.vendorID,
      own.deviceID};
  std::memcpy(header.pipelineCacheUUID, own.pipelineCacheUUID, VK_UUID_SIZE);
  if (cache.size() < sizeof header ||
      std::memcmp(cache.data(), &header, sizeof header) != 0) {
    return absl::OkStatus();
  }
  Owned<VkPipelineCache> loaded;
  NNRT_RETURN_IF_ERROR(CreateCache(cache, loaded));
  const std::lock_guard lock(mutex_);
  return Check(vk.MergePipelineCaches(device_, cache_.get(), 1, &loaded.get()),
               "load compiled shaders");
}

}  // namespace nnrt::gpu
