#include "device/cpu/runner.h"

#include <algorithm>
#include <utility>

#include "device/cpu/planner.h"
#include "device/reference/evaluate.h"
#include "graph/limits.h"
#include "graph/sanitizer.h"

namespace nnrt::cpu {

namespace {

// A table of floats, such as one for the positions of a token step, is no
// shape, and would only make each later stage plan again.
bool MayShapeAPlan(const TensorView& value) {
  return !IsFloat(value.type) || value.size() <= 2 * kMaxRank;
}

}  // namespace

Runner::Runner(const Target& target, const Routine& routine)
    : target_(target),
      routine_(routine),
      live_(routine.FirstValues()),
      plans_(routine.twins) {}

absl::Status Runner::Run(absl::Span<const TensorView> inputs,
                         absl::Span<OutputBuffer> outputs,
                         const RunContext& context) {
  const Graph& graph = *routine_.graph;
  context_ = &context;
  set_stop(context.stop);
  for (size_t i = 0; i < inputs.size(); ++i) {
    live_[graph.inputs[i]].view.shape = inputs[i].shape;
    live_[graph.inputs[i]].view.data = inputs[i].data;
  }
  stages_.clear();
  for (size_t begin = 0, done = 0; begin < graph.nodes.size();) {
    NNRT_RETURN_IF_ERROR(PlanUpToBarrier(begin));
    for (; done < stages_.size(); ++done) {
      NNRT_RETURN_IF_ERROR(RunStage(stages_[done], outputs));
    }
    const FoundPlan<Plan>& last = stages_.back();
    if (last.plan->ends_at_barrier) {
      NNRT_RETURN_IF_ERROR(RunBarrier(graph.nodes[last.end()]));
    }
    begin = last.next_stage();
  }
  for (int32_t i = 0; i < std::ssize(outputs); ++i) {
    const TensorId id = graph.outputs[i];
    if (live_[id].delivered && routine_.output[id] == i) continue;
    NNRT_RETURN_IF_ERROR(outputs[i].CopyFrom(live_[id].view));
  }
  return absl::OkStatus();
}

void Runner::SetRoom(size_t input, size_t output, Room room) {
  LiveValue& live = live_[routine_.graph->inputs[input]];
  live.room = room;
  live.grown = routine_.graph->outputs[output];
}

void Runner::ReleaseMemory() {
  arena_ = Block();
  apart_.clear();
  carried_.clear();
  densified_.clear();
  barrier_results_.clear();
  ReleaseScratch();
  for (const auto& [routine, runner] : subrunners_) runner->ReleaseMemory();
}

// All at once, since a stage's weights would push the planner out of the
// caches.
absl::Status Runner::PlanUpToBarrier(size_t begin) {
  const auto make = [&] {
    return Planner::MakePlan(target_, routine_, live_, begin);
  };
  while (begin < routine_.graph->nodes.size()) {
    NNRT_ASSIGN_OR_RETURN(FoundPlan<Plan> found,
                          plans_.Find(begin, live_, make));
    const FoundPlan<Plan>& stage = stages_.emplace_back(std::move(found));
    for (const auto& [tensor, view, room, grown] : stage.plan->exports) {
      const TensorId id = stage.own(tensor);
      LiveValue& live = live_[id];
      live.view = view;
      live.room = room;
      live.known = view.data != nullptr && MayShapeAPlan(view);
      live.delivered =
          view.data == nullptr && routine_.output[id] != Routine::kNone;
    }
    if (stage.plan->ends_at_barrier) break;
    begin = stage.next_stage();
  }
  return absl::OkStatus();
}

absl::Status Runner::RunStage(const FoundPlan<Plan>& stage,
                              absl::Span<OutputBuffer> outputs) {
  absl::Status status = RunPlan(stage, outputs);
  if (stage.shift == 0 || !absl::IsInvalidArgument(status)) return status;
  // That error names a twin's node.
  NNRT_ASSIGN_OR_RETURN(Plan own,
                        Planner::MakePlan(target_, routine_, live_,
                                          stage.plan->begin + stage.shift));
  return RunPlan({std::make_shared<Plan>(std::move(own))}, outputs);
}

absl::Status Runner::RunPlan(const FoundPlan<Plan>& stage,
                             absl::Span<OutputBuffer> outputs) {
  const Plan& plan = *stage.plan;
  for (const auto& [tensor, view, room, grown] : plan.exports) {
    if (view.data != nullptr) continue;
    const TensorId id = stage.own(tensor);
    LiveValue& live = live_[id];
    OutputBuffer& buffer = live.delivered ? outputs[routine_.output[id]]
                                          : carried_[routine_.carrier[id]];
    NoteBlock(view.bytes());
    NNRT_RETURN_IF_ERROR(buffer.Claim(view));
    live.view.data = buffer.view().data;
  }
  NoteBlock(plan.arena_bytes);
  NNRT_RETURN_IF_ERROR(arena_.Reserve(plan.arena_bytes));
  bases_.clear();
  for (const Storage& storage : plan.storages) {
    const void* base = storage.kind == Storage::Kind::kArena
                           ? arena_.data() + storage.offset
                       : storage.kind == Storage::Kind::kConstant
                           ? storage.constant
                           : live_[stage.own(storage.tensor)].view.data;
    bases_.push_back(static_cast<std::byte*>(const_cast<void*>(base)));
  }
  if constexpr (kAllocateApart) NNRT_RETURN_IF_ERROR(MoveApart(plan));
  const Frame frame = {bases_.data(), context_->workers, *this,
                       plan.thread_floats};
  for (const Step& step : plan.steps) {
    NNRT_RETURN_IF_ERROR(RunStep(step, frame, stage.shift));
  }
  return absl::OkStatus();
}

absl::Status Runner::MoveApart(const Plan& plan) {
  apart_.resize(std::max(apart_.size(), plan.storages.size()));
  for (size_t i = 0; i < plan.storages.size(); ++i) {
    const Storage& storage = plan.storages[i];
    if (storage.kind != Storage::Kind::kArena) continue;
    if (apart_[i].capacity() > std::max<size_t>(storage.bytes, 1)) {
      apart_[i] = Block();
    }
    NNRT_RETURN_IF_ERROR(apart_[i].Reserve(storage.bytes));
    bases_[i] = apart_[i].data();
  }
  return absl::OkStatus();
}

absl::Status Runner::RunStep(const Step& step, const Frame& frame,
                             ptrdiff_t shift) const {
  context_->priority.GiveWay();
  Profile* const profile = context_->profile;
  if (profile != nullptr) {
    ProfileEntry& entry = profile->emplace_back(step.label);
    if (entry.node != nullptr) entry.node += shift;
    entry.start = StopToken::Clock::now();
  }
  for (const Task& task : step.tasks) {
    NNRT_RETURN_IF_ERROR(task(frame));
    // A stopped task returns early, with its work half done.
    NNRT_RETURN_IF_ERROR(context_->stop.Check());
  }
  if (profile != nullptr) profile->back().end = StopToken::Clock::now();
  return absl::OkStatus();
}

absl::StatusOr<TensorView> Runner::DenseValue(TensorId id) {
  if (id == kNoTensor) return TensorView();
  const LiveValue& live = live_[id];
  if (live.room.is_dense()) return live.view;
  OutputBuffer& dense = densified_[id];
  NNRT_RETURN_IF_ERROR(dense.Claim(live.view));
  CopyBetween(live.view, live.room, dense.view().data, {});
  return dense.view();
}

absl::Status Runner::RunBarrier(const Node& node) {
  NNRT_RETURN_IF_ERROR(context_->stop.Check());
  const size_t inputs = node.inputs.size();
  operands_.resize(inputs + node.outputs.size());
  for (size_t i = 0; i < inputs; ++i) {
    NNRT_ASSIGN_OR_RETURN(operands_[i], DenseValue(node.inputs[i]));
  }
  std::vector<OutputBuffer>& results = barrier_results_[&node];
  results.resize(node.outputs.size());
  const auto all = absl::MakeSpan(operands_);
  const OpView op(*routine_.graph, node, all.first(inputs),
                  all.subspan(inputs));
  NNRT_RETURN_IF_ERROR(
      reference::InferAndCompute(op, absl::MakeSpan(results), *this));
  for (int i = 0; i < op.num_outputs(); ++i) {
    live_[node.outputs[i]] = {op.output(i)};
    NoteBlock(op.output(i).bytes());
  }
  return absl::OkStatus();
}

absl::Status Runner::RunSubgraph(const Node& node, int index,
                                 absl::Span<const TensorView> inputs,
                                 absl::Span<OutputBuffer> outputs) {
  const Routine& subroutine =
      routine_.subroutines[routine_.PositionOf(node)][index];
  std::unique_ptr<Runner>& runner = subrunners_[&subroutine];
  if (runner == nullptr) runner = std::make_unique<Runner>(target_, subroutine);
  return runner->Run(inputs, outputs, *context_);
}

}  // namespace nnrt::cpu
