#include "frameworks/runtime/split_model.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"

namespace nnrt {

namespace {

constexpr int32_t kNone = -1;

// A tensor that the whole graph or one of its parts takes or gives.
struct Crossing {
  // With data only if it is a constant.
  Tensor tensor;
  // A part writes it to one of the graph's outputs, or else to a slot of the
  // shared memory.
  int32_t output = kNone;
  int32_t slot = kNone;
};

struct Step {
  // Its inputs and outputs are indices of crossings.
  CompiledPart compiled;
  // What stands for the part in a profile, if its device times no nodes.
  Node first_node;
  std::string device_name;
  double flops = 0;
};

struct Schedule {
  std::shared_ptr<const Device> device;
  std::vector<Crossing> crossings;
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
  std::vector<Step> steps;
  // The least size of each slot: what static shapes need.
  std::vector<size_t> slot_bytes;
};

// A slot is used again once the last part that reads its tensor has run.
void AssignSlots(Schedule& schedule) {
  std::vector<const Step*> last_users(schedule.crossings.size());
  for (const Step& step : schedule.steps) {
    for (const auto* ids : {&step.compiled.inputs, &step.compiled.outputs}) {
      for (const TensorId id : *ids) last_users[id] = &step;
    }
  }
  std::vector<int32_t> free_slots;
  for (const Step& step : schedule.steps) {
    for (const TensorId id : step.compiled.outputs) {
      Crossing& crossing = schedule.crossings[id];
      if (crossing.output != kNone) continue;
      if (free_slots.empty()) {
        free_slots.push_back(static_cast<int32_t>(schedule.slot_bytes.size()));
        schedule.slot_bytes.push_back(0);
      }
      crossing.slot = free_slots.back();
      free_slots.pop_back();
      if (!crossing.tensor.shape.IsStatic()) continue;
      size_t& bytes = schedule.slot_bytes[crossing.slot];
      bytes = std::max(bytes, crossing.tensor.View().bytes());
    }
    for (const auto* ids : {&step.compiled.inputs, &step.compiled.outputs}) {
      for (const TensorId id : *ids) {
        const int32_t slot = schedule.crossings[id].slot;
        if (slot != kNone && last_users[id] == &step) {
          free_slots.push_back(slot);
        }
      }
    }
  }
}

Schedule MakeSchedule(const Graph& graph, std::vector<CompiledPart> parts) {
  Schedule schedule = {.inputs = graph.inputs, .outputs = graph.outputs};
  std::vector<TensorId> indices(graph.tensors.size(), kNoTensor);
  const auto renumber = [&](std::vector<TensorId>& ids) {
    for (TensorId& id : ids) {
      if (indices[id] == kNoTensor) {
        indices[id] = static_cast<TensorId>(schedule.crossings.size());
        schedule.crossings.push_back({graph.tensors[id]});
      }
      id = indices[id];
    }
  };
  for (CompiledPart& part : parts) {
    Step& step = schedule.steps.emplace_back(Step{std::move(part)});
    renumber(step.compiled.inputs);
    renumber(step.compiled.outputs);
    if (!step.compiled.part.on_device) continue;
    const Node& first = graph.nodes[step.compiled.part.nodes[0]];
    step.first_node = {
        .op = first.op, .index = first.index, .name = first.name};
    step.device_name = step.compiled.model->placement().devices[0];
    for (const int32_t i : step.compiled.part.nodes) {
      const Node& node = graph.nodes[i];
      if (graph.tensors[node.outputs[0]].shape.IsStatic()) {
        step.flops += EstimateFlops(graph, node);
      }
    }
  }
  renumber(schedule.inputs);
  renumber(schedule.outputs);
  std::vector<int32_t> first_output(schedule.crossings.size(), kNone);
  for (auto i = static_cast<int32_t>(schedule.outputs.size()); i-- > 0;) {
    first_output[schedule.outputs[i]] = i;
  }
  for (const Step& step : schedule.steps) {
    for (const TensorId id : step.compiled.outputs) {
      schedule.crossings[id].output = first_output[id];
    }
  }
  AssignSlots(schedule);
  return schedule;
}

class SplitExecution final : public Execution {
 public:
  SplitExecution(const Schedule& schedule, std::vector<Runner> runners)
      : schedule_(schedule),
        runners_(std::move(runners)),
        slot_bytes_(schedule.slot_bytes),
        slot_offsets_(slot_bytes_.size() + 1) {
    for (const Crossing& crossing : schedule.crossings) {
      values_.push_back(crossing.tensor.View());
    }
    for (const Step& step : schedule.steps) {
      results_.emplace_back(step.compiled.outputs.size());
    }
  }

  absl::Status Run(absl::Span<const TensorView> inputs,
                   absl::Span<OutputBuffer> outputs,
                   const StopToken& stop) override {
    if (outgrown_) NNRT_RETURN_IF_ERROR(LayOutSlots());
    for (size_t i = 0; i < inputs.size(); ++i) {
      values_[schedule_.inputs[i]].shape = inputs[i].shape;
      values_[schedule_.inputs[i]].data = inputs[i].data;
    }
    for (size_t i = 0; i < runners_.size(); ++i) {
      NNRT_RETURN_IF_ERROR(stop.Check());
      NNRT_RETURN_IF_ERROR(RunStep(i, outputs, stop));
    }
    for (int32_t i = 0; i < std::ssize(outputs); ++i) {
      const TensorId id = schedule_.outputs[i];
      if (schedule_.crossings[id].output == i) continue;
      NNRT_RETURN_IF_ERROR(outputs[i].CopyFrom(values_[id]));
    }
    return absl::OkStatus();
  }

  void RecordInto(Profile* profile) override {
    profile_ = profile;
    for (Runner& runner : runners_) runner.RecordInto(profile);
  }

 private:
  // One block holds all slots, since each that a driver sees costs a
  // descriptor.
  absl::Status LayOutSlots() {
    for (size_t slot = 0; slot < slot_bytes_.size(); ++slot) {
      slot_offsets_[slot + 1] =
          slot_offsets_[slot] + RoundUp(slot_bytes_[slot], kAlignment);
    }
    // Results that outgrew their slots lie in blocks of their own.
    for (std::vector<OutputBuffer>& results : results_) {
      for (OutputBuffer& result : results) result = {};
    }
    memory_.reset();
    NNRT_ASSIGN_OR_RETURN(memory_, schedule_.device->Allocate(std::max(
                                       slot_offsets_.back(), kAlignment)));
    outgrown_ = false;
    return absl::OkStatus();
  }

  absl::Status RunStep(size_t index, absl::Span<OutputBuffer> outputs,
                       const StopToken& stop) {
    const Step& step = schedule_.steps[index];
    std::vector<OutputBuffer>& results = results_[index];
    const auto crossing = [&](size_t i) -> const Crossing& {
      return schedule_.crossings[step.compiled.outputs[i]];
    };
    // The part borrows the caller's buffers for the outputs that it gives.
    const auto trade_buffers = [&] {
      for (size_t i = 0; i < results.size(); ++i) {
        if (crossing(i).output != kNone) {
          std::swap(results[i], outputs[crossing(i).output]);
        }
      }
    };
    trade_buffers();
    const absl::Cleanup give_back = trade_buffers;
    for (size_t i = 0; i < results.size(); ++i) {
      const int32_t slot = crossing(i).slot;
      if (slot == kNone) continue;
      results[i].Offer(memory_->data() + slot_offsets_[slot],
                       slot_offsets_[slot + 1] - slot_offsets_[slot]);
    }
    feeds_.clear();
    for (const TensorId id : step.compiled.inputs) {
      feeds_.push_back(values_[id]);
    }

    const size_t entries = profile_ == nullptr ? 0 : profile_->size();
    const auto start = StopToken::Clock::now();
    NNRT_RETURN_IF_ERROR(
        runners_[index].Run(feeds_, absl::MakeSpan(results), stop));
    if (profile_ != nullptr && profile_->size() == entries &&
        step.compiled.part.on_device) {
      profile_->push_back({&step.first_node, step.device_name.c_str(),
                           results.back().view().shape, step.flops, start,
                           StopToken::Clock::now()});
    }

    for (size_t i = 0; i < results.size(); ++i) {
      // The part that reads it checks the type and the shape.
      const TensorView& result = results[i].view();
      TensorView& value = values_[step.compiled.outputs[i]];
      value.type = result.type;
      value.shape = result.shape;
      value.data = result.data;
      if (crossing(i).slot == kNone || results[i].fits_offer()) continue;
      // With room to spare, or a sequence that grows would lay out every run.
      size_t& bytes = slot_bytes_[crossing(i).slot];
      bytes = std::max(bytes, result.bytes() + result.bytes() / 2);
      outgrown_ = true;
    }
    return absl::OkStatus();
  }

  const Schedule& schedule_;
  std::optional<SharedMemory> memory_;
  // By step.
  std::vector<Runner> runners_;
  std::vector<std::vector<OutputBuffer>> results_;
  // By crossing.
  std::vector<TensorView> values_;
  std::vector<TensorView> feeds_;
  // What each slot needs, and where it starts in the memory as that is now.
  std::vector<size_t> slot_bytes_;
  std::vector<size_t> slot_offsets_;
  bool outgrown_ = true;
  Profile* profile_ = nullptr;
};

void Narrow(DimRange& range, const DimRange& other) {
  const size_t rank = std::min(other.min.size(), other.max.size());
  // The model may leave the rank open.
  if (range.min.empty()) {
    range = RangeOf(Shape::Dynamic(static_cast<int>(rank)));
  }
  for (size_t axis = 0; axis < std::min(rank, range.min.size()); ++axis) {
    range.min[axis] = std::max(range.min[axis], other.min[axis]);
    range.max[axis] = std::min(range.max[axis], other.max[axis]);
  }
}

class SplitModel final : public PreparedModel {
 public:
  SplitModel(Schedule schedule, SplitFindings findings)
      : schedule_(std::move(schedule)), findings_(std::move(findings)) {}

  absl::StatusOr<std::unique_ptr<Execution>> CreateExecution() const override {
    if (schedule_.steps.size() == 1) {
      return schedule_.steps[0].compiled.model->prepared().CreateExecution();
    }
    std::vector<Runner> runners;
    for (const Step& step : schedule_.steps) {
      NNRT_ASSIGN_OR_RETURN(Runner runner, Runner::Create(step.compiled.model));
      runners.push_back(std::move(runner));
    }
    return std::make_unique<SplitExecution>(schedule_, std::move(runners));
  }

  // A part's bounds on a tensor inside the graph are checked when it runs.
  absl::StatusOr<std::vector<DimRange>> InputRanges() const override {
    std::vector<DimRange> by_crossing;
    for (const Crossing& crossing : schedule_.crossings) {
      by_crossing.push_back(RangeOf(crossing.tensor.shape));
    }
    bool bounded = false;
    for (const Step& step : schedule_.steps) {
      const auto& ranges = step.compiled.model->device_ranges();
      if (!ranges.ok()) return ranges.status();
      for (size_t i = 0;
           i < std::min(ranges->size(), step.compiled.inputs.size()); ++i) {
        Narrow(by_crossing[step.compiled.inputs[i]], (*ranges)[i]);
        bounded = true;
      }
    }
    std::vector<DimRange> ranges;
    if (!bounded) return ranges;
    for (const TensorId id : schedule_.inputs) {
      ranges.push_back(by_crossing[id]);
    }
    return ranges;
  }

  absl::StatusOr<Buffer> ExportCache() const override {
    SplitCache cache = {findings_};
    for (const Step& step : schedule_.steps) {
      NNRT_ASSIGN_OR_RETURN(cache.parts[step.compiled.part],
                            step.compiled.model->prepared().ExportCache());
    }
    return EncodeSplitCache(cache);
  }

 private:
  Schedule schedule_;
  SplitFindings findings_;
};

}  // namespace

std::unique_ptr<PreparedModel> JoinParts(const Graph& graph,
                                         std::shared_ptr<const Device> device,
                                         std::vector<CompiledPart> parts,
                                         SplitFindings findings) {
  Schedule schedule = MakeSchedule(graph, std::move(parts));
  schedule.device = std::move(device);
  return std::make_unique<SplitModel>(std::move(schedule), std::move(findings));
}

}  // namespace nnrt
