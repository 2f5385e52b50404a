// The tasks that run one stage on the CPU.
#ifndef NNRT_DEVICE_CPU_PLAN_H_
#define NNRT_DEVICE_CPU_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "device/cpu/workers.h"
#include "device/hal/profile.h"
#include "device/plan/stage_plan.h"
#include "device/reference/kernel.h"

namespace nnrt::cpu {

// What a task has while it runs.
struct Frame {
  template <typename T = float>
  T* Get(Ref ref) const {
    return ref.is_null() ? nullptr
                         : reinterpret_cast<T*>(bases[ref.storage] + ref.bytes);
  }

  std::byte* const* bases;
  Workers& workers;
  reference::Environment& environment;
  int64_t thread_floats;
};

using Task = std::function<absl::Status(const Frame&)>;

// The tasks for one node and those fused into it.
struct Step {
  ProfileEntry label;
  std::vector<Task> tasks;
};

struct Plan : StagePlan {
  std::vector<Step> steps;
  // Each thread's share of the scratch that all steps use in turn.
  int64_t thread_floats = 0;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_PLAN_H_
