#include "device/gpu/vulkan/recording.h"

#include <algorithm>
#include <cstring>

#include "graph/buffer.h"

namespace nnrt::gpu {

namespace {

constexpr size_t kParameterPitch =
    RoundUp(sizeof(Parameters), kBindingAlignment);

}  // namespace

absl::StatusOr<Recording> Recording::Record(
    Gpu& gpu, absl::Span<const Command> commands) {
  NNRT_ASSIGN_OR_RETURN(Submission submission, Submission::Create(gpu));
  Recording recording(gpu, std::move(submission));
  const auto count = static_cast<uint32_t>(commands.size());
  NNRT_ASSIGN_OR_RETURN(
      recording.parameters_,
      Memory::Allocate(gpu, count * kParameterPitch, Memory::Use::kParameters));
  const VkDescriptorPoolSize sizes[] = {
      {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count * kSlots},
      {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, count}};
  NNRT_RETURN_IF_ERROR(recording.sets_.Create(
      gpu.device(), vk.CreateDescriptorPool, vk.DestroyDescriptorPool,
      VkDescriptorPoolCreateInfo{
          .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
          .maxSets = count,
          .poolSizeCount = std::size(sizes),
          .pPoolSizes = sizes},
      "record commands"));
  for (const Command& command : commands) {
    NNRT_RETURN_IF_ERROR(command.launch != nullptr
                             ? recording.AddLaunch(command)
                             : recording.AddCopy(command));
  }
  NNRT_RETURN_IF_ERROR(recording.submission_.Finish());
  return recording;
}

absl::Status Recording::AddCopy(const Command& command) {
  const Region& to = command.regions[0];
  const Region& from = command.regions[1];
  NNRT_ASSIGN_OR_RETURN(VkCommandBuffer buffer,
                        submission_.Next({from}, {to}, 0));
  const VkBufferCopy part = {from.offset, to.offset, to.size};
  vk.CmdCopyBuffer(buffer, from.buffer, to.buffer, 1, &part);
  recorded_.push_back({.regions = command.regions});
  return absl::OkStatus();
}

absl::StatusOr<VkDescriptorSet> Recording::Bind(const Command& command) {
  VkDescriptorSetLayout layout = gpu_->pipelines().set_layout();
  const VkDescriptorSetAllocateInfo info = {
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, sets_.get(), 1,
      &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  NNRT_RETURN_IF_ERROR(
      Check(vk.AllocateDescriptorSets(gpu_->device(), &info, &set),
            "record commands"));
  const Region own = parameters_.region().Part(
      recorded_.size() * kParameterPitch, kParameterPitch);
  std::array<VkDescriptorBufferInfo, kSlots + 1> buffers;
  std::array<VkWriteDescriptorSet, kSlots + 1> writes;
  for (uint32_t slot = 0; slot <= kSlots; ++slot) {
    // Even a slot that is unused must have a buffer.
    const Region& region = slot < kSlots && command.regions[slot].size != 0
                               ? command.regions[slot]
                               : own;
    buffers[slot] = {region.buffer, region.offset, region.size};
    writes[slot] = {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                    .dstSet = set,
                    .dstBinding = slot,
                    .descriptorCount = 1,
                    .descriptorType = slot < kSlots
                                          ? VK_DESCRIPTOR_TYPE_STORAGE_BUFFER
                                          : VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER,
                    .pBufferInfo = &buffers[slot]};
  }
  vk.UpdateDescriptorSets(gpu_->device(), writes.size(), writes.data(), 0,
                          nullptr);
  return set;
}

absl::Status Recording::AddLaunch(const Command& command) {
  const Launch& launch = *command.launch;
  const Adapter& adapter = gpu_->adapter();
  NNRT_ASSIGN_OR_RETURN(VkDescriptorSet set, Bind(command));
  const Region writes[] = {command.regions[0], launch.checks_indices
                                                   ? command.regions[kFaultSlot]
                                                   : Region()};
  // A launch that is longer than a piece is cut too.
  const double each = std::max(launch.flops / launch.groups, 1.0);
  const int64_t most = std::min<int64_t>(
      adapter.limits().maxComputeWorkGroupCount[0],
      std::max<int64_t>(adapter.piece_flops() / each, adapter.busy_groups()));
  VkPipelineLayout layout = gpu_->pipelines().layout();
  for (int64_t first = 0; first < launch.groups; first += most) {
    const int64_t groups = std::min(most, launch.groups - first);
    NNRT_ASSIGN_OR_RETURN(
        VkCommandBuffer buffer,
        submission_.Next(absl::MakeSpan(command.regions).subspan(1), writes,
                         each * groups));
    const PushConstants pushed = {static_cast<int32_t>(first),
                                  static_cast<int32_t>(recorded_.size())};
    vk.CmdBindPipeline(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, launch.pipeline);
    vk.CmdBindDescriptorSets(buffer, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0,
                             1, &set, 0, nullptr);
    vk.CmdPushConstants(buffer, layout, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                        sizeof pushed, &pushed);
    vk.CmdDispatch(buffer, groups, 1, 1);
  }
  recorded_.push_back({launch.pipeline, launch.groups, command.regions});
  return absl::OkStatus();
}

bool Recording::Suits(absl::Span<const Command> commands) const {
  return std::equal(
      commands.begin(), commands.end(), recorded_.begin(), recorded_.end(),
      [](const Command& command, const Recorded& own) {
        const Launch* launch = command.launch;
        return command.regions == own.regions &&
               (launch == nullptr ? own.groups == 0
                                  : launch->pipeline == own.pipeline &&
                                        launch->groups == own.groups);
      });
}

absl::Status Recording::Run(absl::Span<const Command> commands,
                            const StopToken& stop) {
  for (size_t i = 0; i < commands.size(); ++i) {
    const Launch* launch = commands[i].launch;
    if (launch == nullptr || launch->serial == recorded_[i].serial) continue;
    std::memcpy(parameters_.data() + i * kParameterPitch, &launch->parameters,
                sizeof(Parameters));
    recorded_[i].serial = launch->serial;
  }
  return submission_.Run(stop);
}

}  // namespace nnrt::gpu
