// Turns the nodes of a stage into tasks. Operators are lowered through this
// interface.
#ifndef NNRT_DEVICE_CPU_PLANNER_H_
#define NNRT_DEVICE_CPU_PLANNER_H_

#include <optional>
#include <unordered_set>

#include "device/cpu/loops.h"
#include "device/cpu/program.h"
#include "device/plan/memory_planner.h"

namespace nnrt::cpu {

// Memory of which each thread has its own.
struct ThreadScratch {
  Ref ref;
  // From thread to thread. None means the frame's.
  std::optional<int64_t> floats = 0;

  float* Get(const Frame& frame, int thread) const {
    return frame.Get(ref) + thread * floats.value_or(frame.thread_floats);
  }
};

class Planner final : public MemoryPlanner {
 public:
  // Plans the stage that starts at node `begin`.
  static absl::StatusOr<Plan> MakePlan(const Target& target,
                                       const Routine& routine,
                                       absl::Span<const LiveValue> live,
                                       size_t begin);

  const Target& target() const { return target_; }
  const Kernels& kernels() const { return *target_.kernels; }

  ThreadScratch ScratchPerThread(int64_t floats);
  // The node's weights, if they were packed at compilation.
  const PackedWeights* Prepacked(const Node& node) const;
  // Those, or else weights that the step packs first.
  Ref ReadPacked(const Node& node, Packing packing);

  // Adds a task to the step. The last name given labels the step.
  void Emit(const char* kernel, Task task);
  // The current step does this later node's work too.
  void Absorb(const Node& node);
  bool IsAbsorbed(const Node& node) const { return absorbed_.contains(&node); }

 private:
  Planner(const Target& target, const Routine& routine,
          absl::Span<const LiveValue> live, Plan& plan)
      : MemoryPlanner(routine, live, plan),
        target_(target),
        routine_(routine),
        plan_(plan) {}

  void EmitCopy(const Strided& from, const Strided& to) override {
    Emit("copy", CopyTask(target_, from, to));
  }
  void BeginStep(ProfileEntry label);
  void Lower(const Node& node);

  const Target& target_;
  const Routine& routine_;
  Plan& plan_;
  Ref lasting_scratch_;
  // How much of each thread's share of that the current step has taken.
  size_t step_scratch_bytes_ = 0;
  std::unordered_set<const Node*> absorbed_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_PLANNER_H_
