#ifndef NNRT_DEVICE_GPU_VULKAN_RECORDING_H_
#define NNRT_DEVICE_GPU_VULKAN_RECORDING_H_

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "device/gpu/vulkan/submission.h"

namespace nnrt::gpu {

// What a shader reads from its uniform buffer.
struct Parameters {
  Common common = {};
  alignas(16) std::array<std::byte, 352> own = {};
};

// A launch of a shader, but for its memory.
struct Launch {
  VkPipeline pipeline = VK_NULL_HANDLE;
  int64_t groups = 0;
  double flops = 0;
  // It may write to kFaultSlot.
  bool checks_indices = false;
  // No launch with other parameters has the same.
  uint64_t serial = 0;
  Parameters parameters;
};

// Without a launch, a copy from region 1 to region 0.
struct Command {
  const Launch* launch = nullptr;
  std::array<Region, kSlots> regions;
};

// A run's commands, recorded once. It also serves those that differ only in
// their parameters, as a decoder's steps do.
class Recording {
 public:
  static absl::StatusOr<Recording> Record(Gpu& gpu,
                                          absl::Span<const Command> commands);

  bool Suits(absl::Span<const Command> commands) const;
  // It suits them.
  absl::Status Run(absl::Span<const Command> commands, const StopToken& stop);

 private:
  struct Recorded {
    VkPipeline pipeline = VK_NULL_HANDLE;
    int64_t groups = 0;
    std::array<Region, kSlots> regions;
    // Of the launch whose parameters it has.
    uint64_t serial = 0;
  };

  Recording(Gpu& gpu, Submission submission)
      : gpu_(&gpu), submission_(std::move(submission)) {}

  absl::Status AddCopy(const Command& command);
  absl::Status AddLaunch(const Command& command);
  absl::StatusOr<VkDescriptorSet> Bind(const Command& command);

  Gpu* gpu_;
  Memory parameters_;
  Owned<VkDescriptorPool> sets_;
  Submission submission_;
  std::vector<Recorded> recorded_;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_VULKAN_RECORDING_H_
