#ifndef NNRT_DEVICE_GPU_VULKAN_SUBMISSION_H_
#define NNRT_DEVICE_GPU_VULKAN_SUBMISSION_H_

#include <array>
#include <vector>

#include "absl/types/span.h"
#include "device/gpu/vulkan/memory.h"
#include "device/hal/stop_token.h"

namespace nnrt::gpu {

// Command buffers that run one after another, as often as wanted. It adds a
// barrier wherever a command touches memory that another since the last wrote.
class Submission {
 public:
  static absl::StatusOr<Submission> Create(Gpu& gpu);

  // Gives the buffer to record the next command in. That starts a new piece if
  // the present one would grow too long.
  absl::StatusOr<VkCommandBuffer> Next(absl::Span<const Region> reads,
                                       absl::Span<const Region> writes,
                                       double flops);
  absl::Status Finish() { return EndPiece(); }

  // However it ends, the device no longer uses any memory for it.
  absl::Status Run(const StopToken& stop);

 private:
  explicit Submission(Gpu& gpu) : gpu_(&gpu) {}

  absl::Status BeginPiece();
  absl::Status EndPiece();
  void AddBarrier(VkPipelineStageFlags stages, VkAccessFlags accesses);
  absl::Status Await(size_t piece, const StopToken& stop);

  Gpu* gpu_;
  Owned<VkCommandPool> pool_;
  // One piece waits in the queue while another runs.
  std::array<Owned<VkFence>, 2> fences_;
  std::vector<VkCommandBuffer> pieces_;
  double flops_ = 0;
  // Since the last barrier.
  std::vector<Region> read_;
  std::vector<Region> written_;
};

// Copies parts of one buffer to another, and waits for that.
absl::Status CopyNow(Gpu& gpu, const Region& from, const Region& to,
                     absl::Span<const VkBufferCopy> parts);

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_SUBMISSION_H_
