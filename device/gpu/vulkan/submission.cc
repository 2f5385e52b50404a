#include "device/gpu/vulkan/submission.h"

#include <algorithm>
#include <chrono>

namespace nnrt::gpu {

namespace {

constexpr VkPipelineStageFlags kStages =
    VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_TRANSFER_BIT;
constexpr VkAccessFlags kWrites =
    VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_TRANSFER_WRITE_BIT;
constexpr VkAccessFlags kAccesses =
    kWrites | VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_TRANSFER_READ_BIT;

bool AnyOverlap(absl::Span<const Region> some,
                absl::Span<const Region> others) {
  return std::any_of(some.begin(), some.end(), [&](const Region& one) {
    return std::any_of(others.begin(), others.end(), [&](const Region& other) {
      return one.Overlaps(other);
    });
  });
}

}  // namespace

absl::StatusOr<Submission> Submission::Create(Gpu& gpu) {
  Submission submission(gpu);
  NNRT_RETURN_IF_ERROR(submission.pool_.Create(
      gpu.device(), vk.CreateCommandPool, vk.DestroyCommandPool,
      VkCommandPoolCreateInfo{
          .sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
          .queueFamilyIndex = gpu.adapter().queue_family},
      "record commands"));
  for (Owned<VkFence>& fence : submission.fences_) {
    NNRT_RETURN_IF_ERROR(
        fence.Create(gpu.device(), vk.CreateFence, vk.DestroyFence,
                     VkFenceCreateInfo{VK_STRUCTURE_TYPE_FENCE_CREATE_INFO},
                     "record commands"));
  }
  NNRT_RETURN_IF_ERROR(submission.BeginPiece());
  return submission;
}

absl::StatusOr<VkCommandBuffer> Submission::Next(
    absl::Span<const Region> reads, absl::Span<const Region> writes,
    double flops) {
  // A barrier now and then bounds the search.
  constexpr size_t kMostTracked = 256;
  if (flops_ > 0 && flops_ + flops > gpu_->adapter().piece_flops()) {
    NNRT_RETURN_IF_ERROR(EndPiece());
    NNRT_RETURN_IF_ERROR(BeginPiece());
  } else if (AnyOverlap(reads, written_) || AnyOverlap(writes, written_) ||
             AnyOverlap(writes, read_) || written_.size() > kMostTracked) {
    AddBarrier(kStages, kAccesses);
  }
  flops_ += flops;
  read_.insert(read_.end(), reads.begin(), reads.end());
  written_.insert(written_.end(), writes.begin(), writes.end());
  return pieces_.back();
}

absl::Status Submission::BeginPiece() {
  const VkCommandBufferAllocateInfo info = {
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = pool_.get(),
      .commandBufferCount = 1};
  NNRT_RETURN_IF_ERROR(Check(
      vk.AllocateCommandBuffers(gpu_->device(), &info, &pieces_.emplace_back()),
      "record commands"));
  const VkCommandBufferBeginInfo begin = {
      VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  NNRT_RETURN_IF_ERROR(
      Check(vk.BeginCommandBuffer(pieces_.back(), &begin), "record commands"));
  flops_ = 0;
  AddBarrier(kStages, kAccesses);
  return absl::OkStatus();
}

absl::Status Submission::EndPiece() {
  AddBarrier(VK_PIPELINE_STAGE_HOST_BIT, VK_ACCESS_HOST_READ_BIT);
  return Check(vk.EndCommandBuffer(pieces_.back()), "record commands");
}

void Submission::AddBarrier(VkPipelineStageFlags stages,
                            VkAccessFlags accesses) {
  const VkMemoryBarrier barrier = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                   kWrites, accesses};
  vk.CmdPipelineBarrier(pieces_.back(), kStages, stages, 0, 1, &barrier, 0,
                        nullptr, 0, nullptr);
  read_.clear();
  written_.clear();
}

absl::Status Submission::Await(size_t piece, const StopToken& stop) {
  constexpr uint64_t kPollNanoseconds = 5'000'000;
  // Waking takes a tenth of a millisecond, which is much of a short run. Where
  // the GPU shares its power with the host, that is still the lesser cost.
  const auto sleeps_at =
      std::chrono::steady_clock::now() +
      std::chrono::milliseconds(gpu_->adapter().is_discrete() ? 5 : 0);
  for (;;) {
    const bool sleeps = std::chrono::steady_clock::now() >= sleeps_at;
    NNRT_ASSIGN_OR_RETURN(
        const bool is_done,
        gpu_->Wait(fences_[piece % 2].get(), sleeps ? kPollNanoseconds : 0));
    if (is_done) return absl::OkStatus();
    // A piece cannot be stopped, but asking shows that the driver is alive.
    if (sleeps) stop.Check().IgnoreError();
  }
}

absl::Status Submission::Run(const StopToken& stop) {
  absl::Status status;
  size_t sent = 0;
  size_t done = 0;
  while (status.ok() && sent < pieces_.size()) {
    if (sent - done == fences_.size()) status = Await(done++, stop);
    if (status.ok()) status = stop.Check();
    if (status.ok()) {
      status = gpu_->Submit(pieces_[sent], fences_[sent % 2].get());
    }
    if (status.ok()) ++sent;
  }
  while (done < sent) status.Update(Await(done++, stop));
  return status;
}

absl::Status CopyNow(Gpu& gpu, const Region& from, const Region& to,
                     absl::Span<const VkBufferCopy> parts) {
  if (parts.empty()) return absl::OkStatus();
  NNRT_ASSIGN_OR_RETURN(Submission submission, Submission::Create(gpu));
  NNRT_ASSIGN_OR_RETURN(VkCommandBuffer commands,
                        submission.Next({from}, {to}, 0));
  vk.CmdCopyBuffer(commands, from.buffer, to.buffer, parts.size(),
                   parts.data());
  NNRT_RETURN_IF_ERROR(submission.Finish());
  return submission.Run({});
}

}  // namespace nnrt::gpu
