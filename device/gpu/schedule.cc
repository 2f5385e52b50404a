#include "device/gpu/schedule.h"

#include <utility>

#include "device/reference/evaluate.h"

namespace nnrt::gpu {

void Schedule::SetInput(size_t input, const TensorView& value, Room room,
                        TensorId output) {
  const TensorId id = model_.graph().inputs[input];
  LiveValue& live = live_[id];
  live.view.shape = value.shape;
  live.view.data = value.data;
  live.known = model_.role(id).is_on_host;
  live.room = room;
  live.grown = output;
}

absl::Status Schedule::Update() {
  stages_.clear();
  const std::vector<Node>& nodes = model_.graph().nodes;
  for (size_t begin = 0; begin < nodes.size(); begin = stages_.back().end()) {
    NNRT_ASSIGN_OR_RETURN(stages_.emplace_back(),
                          plans_.Find(begin, live_, [&] {
                            return Planner::MakePlan(model_, live_, begin);
                          }));
    const FoundPlan<Plan>& stage = stages_.back();
    for (const Plan::Crossing& value : stage.plan->exports) {
      const TensorId id = stage.own(value.tensor);
      live_[id] = {.view = value.view,
                   .known = model_.role(id).is_on_host,
                   .room = value.room};
    }
    if (stage.plan->ends_at_barrier) return ExplainBarrier(nodes[stage.end()]);
  }
  return absl::OkStatus();
}

// It is an Assert that fails, as a rule.
absl::Status Schedule::ExplainBarrier(const Node& node) const {
  BoundNode bound(model_.graph(), node);
  bool has_values = true;
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] == kNoTensor) continue;
    bound.input(i) = live_[node.inputs[i]].view;
    has_values = has_values && bound.input(i).data != nullptr;
  }
  if (has_values) {
    std::vector<OutputBuffer> results(node.outputs.size());
    reference::Environment environment;
    NNRT_RETURN_IF_ERROR(reference::InferAndCompute(
        bound.view(), absl::MakeSpan(results), environment));
  }
  return UnsupportedError(node.Label(),
                          ": its shape is not known before the run");
}

}  // namespace nnrt::gpu
