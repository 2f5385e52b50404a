#ifndef NNRT_DEVICE_GPU_SCHEDULE_H_
#define NNRT_DEVICE_GPU_SCHEDULE_H_

#include <vector>

#include "device/gpu/planner.h"
#include "device/plan/plan_cache.h"

namespace nnrt::gpu {

// The plans for one run of a model, and those that its executor keeps. No shape
// depends on what the device computes, so all are found before the run.
class Schedule {
 public:
  explicit Schedule(const Model& model)
      : model_(model),
        live_(model.index().FirstValues()),
        plans_(model.index().twins) {}

  // For a state, `output` may grow out of the input into its `room`.
  void SetInput(size_t input, const TensorView& value, Room room = {},
                TensorId output = kNoTensor);
  absl::Status Update();

  const std::vector<FoundPlan<Plan>>& stages() const { return stages_; }
  // Of an input, an output or a tensor between stages. Its data is set if the
  // host has it.
  const LiveValue& live(TensorId id) const { return live_[id]; }

 private:
  absl::Status ExplainBarrier(const Node& node) const;

  const Model& model_;
  std::vector<LiveValue> live_;
  PlanCache<Plan> plans_;
  std::vector<FoundPlan<Plan>> stages_;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_SCHEDULE_H_
