// The launches that run one stage on the GPU.
#ifndef NNRT_DEVICE_GPU_PLAN_H_
#define NNRT_DEVICE_GPU_PLAN_H_

#include <array>
#include <utility>
#include <vector>

#include "device/gpu/vulkan/recording.h"
#include "device/plan/stage_plan.h"

namespace nnrt::gpu {

// What a slot is bound to: a storage, or `bytes` of it from `offset` on.
struct Binding {
  int32_t storage = -1;
  size_t offset = 0;
  size_t bytes = 0;
};

struct Step {
  Launch launch;
  std::array<Binding, kSlots> bindings;
  const Node* node = nullptr;
  // For the error of a launch that checks indices: their input and their limit.
  int indices = 0;
  int64_t extent = 0;
};

struct Plan : StagePlan {
  std::vector<Step> steps;
  // The storages of kind kConstant lie here, each at its `offset`.
  Memory tables;
  // Folded exports that later stages read on the device, with their storages.
  std::vector<std::pair<TensorId, int32_t>> tabled;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_PLAN_H_
