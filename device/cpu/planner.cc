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
  steps_.push_back({std::move(label)});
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
  return {Scratch(floats * sizeof(float) * target_.threads.count), floats};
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
  steps_.back().label.kernel = kernel;
  steps_.back().tasks.push_back(std::move(task));
}

void Planner::Absorb(const Node& node) {
  absorbed_.insert(&node);
  BoundNode bound = stage().Bind(node);
  steps_.back().label.flops += Flops(bound.view());
}

}  // namespace nnrt::cpu
