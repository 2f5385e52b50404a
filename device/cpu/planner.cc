#include "device/cpu/planner.h"

#include <utility>

#include "device/cpu/operators/lowering.h"
#include "ops/cost.h"

namespace nnrt::cpu {

absl::StatusOr<Plan> Planner::MakePlan(const Target& target,
                                       const Routine& routine,
                                       absl::Span<const LiveValue> live,
                                       size_t begin) {
  Plan plan;
  Planner planner(target, routine, live, plan);
  NNRT_RETURN_IF_ERROR(planner.stage().Infer(begin));
  for (const Node* node : planner.stage().nodes()) {
    if (!planner.IsAbsorbed(*node)) planner.Lower(*node);
  }
  for (const Plan::Crossing& value : plan.exports) {
    if (value.view.data != nullptr) continue;
    planner.BeginStep({.node = planner.stage().Producer(value.tensor),
                       .output = value.view.shape});
    planner.Export(value.tensor);
  }
  planner.LayOut();
  std::erase_if(plan.steps,
                [](const Step& step) { return step.tasks.empty(); });
  return plan;
}

void Planner::BeginStep(ProfileEntry label) {
  NextStep();
  step_scratch_bytes_ = 0;
  plan_.steps.push_back({std::move(label)});
}

void Planner::Lower(const Node& node) {
  BoundNode bound = stage().Bind(node);
  BeginStep({.node = &node,
             .output = bound.output(0).shape,
             .flops = Flops(bound.view())});
  const Lowering* lowering = FindLowering(*routine_.graph, node);
  if (lowering == nullptr || !lowering->lower(*this, bound.view())) {
    Emit("reference", ReferenceTask(*this, node));
  }
}

ThreadScratch Planner::ScratchPerThread(int64_t floats) {
  floats = RoundUp(floats, kAlignment / sizeof(float));
  const size_t bytes = floats * sizeof(float);
  const int threads = target_.threads.count;
  if (threads == 1 ||
      std::cmp_greater(step_scratch_bytes_ + bytes, target_.l2_bytes)) {
    return {Scratch(bytes * threads), floats};
  }
  // Each step finds it in the same place, and so in no other core's cache.
  if (lasting_scratch_.is_null()) lasting_scratch_ = Scratch(0);
  Ref ref = lasting_scratch_;
  ref.bytes += static_cast<int64_t>(step_scratch_bytes_);
  step_scratch_bytes_ += bytes;
  plan_.thread_floats = std::max<int64_t>(plan_.thread_floats,
                                          step_scratch_bytes_ / sizeof(float));
  Reuse(ref, plan_.thread_floats * sizeof(float) * threads);
  return {ref, std::nullopt};
}

const PackedWeights* Planner::Prepacked(const Node& node) const {
  const PackedWeights& weights = routine_.weights[routine_.PositionOf(node)];
  return weights.data != nullptr ? &weights : nullptr;
}

Ref Planner::ReadPacked(const Node& node, Packing packing) {
  if (const PackedWeights* weights = Prepacked(node)) {
    return AddStorage(
        {.kind = Storage::Kind::kConstant, .constant = weights->data});
  }
  const Ref from = ReadDense(node.inputs[1]);
  const Ref to = Scratch(packing.bytes);
  Emit("pack", [from, to, pack = std::move(packing.pack)](const Frame& frame) {
    return pack(frame.Get(from), frame.Get<std::byte>(to));
  });
  return to;
}

void Planner::Emit(const char* kernel, Task task) {
  plan_.steps.back().label.kernel = kernel;
  plan_.steps.back().tasks.push_back(std::move(task));
}

void Planner::Absorb(const Node& node) {
  absorbed_.insert(&node);
  BoundNode bound = stage().Bind(node);
  plan_.steps.back().label.flops += Flops(bound.view());
}

}  // namespace nnrt::cpu
