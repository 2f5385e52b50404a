#ifndef NNRT_DEVICE_CPU_RUNNER_H_
#define NNRT_DEVICE_CPU_RUNNER_H_

#include <algorithm>
#include <memory>
#include <unordered_map>
#include <vector>

#include "device/cpu/plan.h"
#include "device/cpu/priority.h"
#include "device/cpu/program.h"
#include "device/plan/plan_cache.h"

namespace nnrt::cpu {

// What lasts for one run, subgraphs included.
struct RunContext {
  Workers& workers;
  const StopToken& stop;
  const PriorityScope& priority;
  Profile* profile;
  // The most bytes that the run has needed in one piece.
  size_t& largest_block;
};

// Runs one routine for one executor, stage by stage, and keeps the plans and
// the memory for the next run.
class Runner final : private reference::Environment {
 public:
  Runner(const Target& target, const Routine& routine);

  absl::Status Run(absl::Span<const TensorView> inputs,
                   absl::Span<OutputBuffer> outputs, const RunContext& context);

  // As Growth::set_room.
  void SetRoom(size_t input, size_t output, Room room);

  // Frees the memory for tensors, which the next run allocates anew.
  void ReleaseMemory();

 private:
  absl::Status RunSubgraph(const Node& node, int index,
                           absl::Span<const TensorView> inputs,
                           absl::Span<OutputBuffer> outputs) override;

  int threads() const override { return target_.threads.count; }
  void ForEach(int64_t parts, absl::FunctionRef<void(int64_t)> body) override {
    context_->workers.ForEach(
        parts, [&](int64_t part, int /*thread*/) { body(part); });
  }

  absl::Status PlanUpToBarrier(size_t begin);
  absl::Status RunStage(const FoundPlan<Plan>& stage,
                        absl::Span<OutputBuffer> outputs);
  absl::Status RunPlan(const FoundPlan<Plan>& stage,
                       absl::Span<OutputBuffer> outputs);
  // Takes the arena's storages out of it, for kAllocateApart.
  absl::Status MoveApart(const Plan& plan);
  absl::Status RunStep(const Step& step, const Frame& frame,
                       ptrdiff_t shift) const;
  absl::Status RunBarrier(const Node& node);
  absl::StatusOr<TensorView> DenseValue(TensorId id);
  void NoteBlock(size_t bytes) const {
    context_->largest_block = std::max(context_->largest_block, bytes);
  }

  const Target& target_;
  const Routine& routine_;
  const RunContext* context_ = nullptr;
  std::vector<LiveValue> live_;
  PlanCache<Plan> plans_;
  // Those of this run, whose folded values are live.
  std::vector<FoundPlan<Plan>> stages_;
  Block arena_;
  std::vector<Block> apart_;
  std::unordered_map<TensorId, OutputBuffer> carried_;
  std::unordered_map<TensorId, OutputBuffer> densified_;
  std::unordered_map<const Node*, std::vector<OutputBuffer>> barrier_results_;
  std::unordered_map<const Routine*, std::unique_ptr<Runner>> subrunners_;
  // Members only so that a repeated run allocates nothing.
  std::vector<std::byte*> bases_;
  std::vector<TensorView> operands_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_RUNNER_H_
