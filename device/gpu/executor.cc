#include "device/gpu/executor.h"

#include <algorithm>
#include <cstring>

#include "device/gpu/operators/lowering.h"
#include "device/hal/driver/entries.h"
#include "device/reference/indices.h"

namespace nnrt::gpu {

using driver::ViewOf;

Executor::Executor(const Model& model)
    : model_(model),
      schedule_(model),
      // Apps often take turns with a few sets of tensors.
      imports_(model.gpu(), 4 * (model.graph().inputs.size() +
                                 model.graph().outputs.size())) {
  for (TensorId id = 0; id < std::ssize(model.graph().tensors); ++id) {
    places_.push_back(model.role(id).region);
  }
}

absl::StatusOr<bool> Executor::KeepState(size_t input, size_t output,
                                         const TensorView& first) {
  const Graph& graph = model_.graph();
  const TensorId past = graph.inputs[input];
  const TensorId result = graph.outputs[output];
  const auto is_plain = [&](TensorId id) {
    return !model_.role(id).is_on_host &&
           model_.role(id).stored == graph.tensors[id].type &&
           !graph.tensors[id].is_constant();
  };
  if (!is_plain(past) || !is_plain(result) ||
      std::ranges::count(graph.outputs, result) > 1 ||
      std::ranges::count(graph.outputs, past) > 0 ||
      std::ranges::count(graph.inputs, result) > 0) {
    return false;
  }
  DeviceState state(model_.gpu(), model_.index().GrowthAxis(input, output));
  NNRT_RETURN_IF_ERROR(state.Write(0, first));
  states_.erase(output);
  states_.emplace(output, Pair{input, std::move(state)});
  return true;
}

absl::Status Executor::Run(NNRT_Call& call, const NNRT_RunArgs& args) {
  NNRT_RETURN_IF_ERROR(MakeSchedule(args));
  NNRT_RETURN_IF_ERROR(ClaimOutputs(call, args));
  NNRT_RETURN_IF_ERROR(MakeCommands(args));
  if (!commands_.empty()) {
    NNRT_RETURN_IF_ERROR(Compute(driver::StopTokenOf(call)));
  }
  Deliver();
  return absl::OkStatus();
}

absl::Status Executor::MakeSchedule(const NNRT_RunArgs& args) {
  const std::vector<TensorId>& outputs = model_.graph().outputs;
  for (size_t i = 0; i < args.input_count; ++i) {
    schedule_.SetInput(i, ViewOf(*args.inputs[i]));
  }
  // The first plans tell how far the states grow.
  for (bool has_moved = true; has_moved;) {
    for (const auto& [output, pair] : states_) {
      const NNRT_RunTensor& input = *args.inputs[pair.input];
      schedule_.SetInput(pair.input, {ViewOf(input).type, ViewOf(input).shape},
                         pair.state.room(input.slot), outputs[output]);
    }
    NNRT_RETURN_IF_ERROR(schedule_.Update());
    has_moved = false;
    for (auto& [output, pair] : states_) {
      NNRT_ASSIGN_OR_RETURN(
          const bool moved,
          pair.state.MakeRoom(args.inputs[pair.input]->slot,
                              schedule_.live(outputs[output]).view));
      has_moved |= moved;
    }
  }
  return absl::OkStatus();
}

absl::Status Executor::ClaimOutputs(NNRT_Call& call, const NNRT_RunArgs& args) {
  outputs_.clear();
  for (const TensorId id : model_.graph().outputs) {
    const LiveValue& live = schedule_.live(id);
    const size_t index = outputs_.size();
    NNRT_ASSIGN_OR_RETURN(
        outputs_.emplace_back(),
        driver::ClaimOutput(call, args, index, live.view.shape));
    if (!states_.contains(index)) continue;
    const int slot = outputs_.back()->slot;
    NNRT_RETURN_IF_ERROR(
        live.view.data != nullptr
            ? StateOf(index).Write(slot, live.view)
            : StateOf(index).Expect(slot, live.view, live.room));
  }
  return absl::OkStatus();
}

absl::Status Executor::MakeCommands(const NNRT_RunArgs& args) {
  PlaceAll(args);
  bool has_moved = false;
  for (Pool* pool : {&arena_, &uploads_, &downloads_}) {
    NNRT_ASSIGN_OR_RETURN(const bool moved, pool->Fit(model_.gpu()));
    has_moved |= moved;
  }
  if (has_moved) PlaceAll(args);
  return absl::OkStatus();
}

size_t Executor::StoredBytes(TensorId id) const {
  return schedule_.live(id).view.size() * SizeOf(model_.role(id).stored);
}

void Executor::PlaceAll(const NNRT_RunArgs& args) {
  const Graph& graph = model_.graph();
  for (Pool* pool : {&arena_, &uploads_, &downloads_}) pool->Clear();
  staged_inputs_.clear();
  staged_outputs_.clear();
  commands_.clear();
  last_commands_.clear();
  fault_ = downloads_.Take(sizeof(ivec4));
  // What keeps its size comes first, and so keeps its place.
  size_t scratch_bytes = 0;
  for (const auto& stage : schedule_.stages()) {
    scratch_bytes = std::max(scratch_bytes, stage.plan->arena_bytes);
  }
  const Region scratch = arena_.Take(scratch_bytes);
  PlaceCarried();
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const TensorId id = graph.inputs[i];
    if (!args.inputs[i]->is_state && !model_.role(id).is_on_host &&
        model_.index().last_reader[id] != GraphIndex::kNone) {
      PlacePort(id, *args.inputs[i], /*is_input=*/true);
    }
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const TensorId id = graph.outputs[i];
    if (const auto found = states_.find(i); found != states_.end()) {
      const auto& [input, state] = found->second;
      places_[graph.inputs[input]] = state.region(args.inputs[input]->slot);
      places_[id] = state.region(outputs_[i]->slot);
    } else if (schedule_.live(id).view.data == nullptr &&
               std::cmp_equal(model_.index().output[id], i)) {
      PlacePort(id, *outputs_[i], /*is_input=*/false);
    }
  }
  origins_.assign(commands_.size(), {});
  for (const auto& stage : schedule_.stages()) AddCommands(stage, scratch);
  commands_.insert(commands_.end(), last_commands_.begin(),
                   last_commands_.end());
}

void Executor::PlaceCarried() {
  const auto for_each_carried = [&](const auto& visit) {
    for (const auto& stage : schedule_.stages()) {
      for (const Plan::Crossing& value : stage.plan->exports) {
        const TensorId id = stage.own(value.tensor);
        if (value.view.data == nullptr &&
            model_.index().output[id] == GraphIndex::kNone) {
          visit(id, model_.index().carrier[id]);
        }
      }
    }
  };
  std::map<TensorId, Region> carriers;
  for_each_carried([&](TensorId id, TensorId carrier) {
    carriers[carrier].size = std::max(carriers[carrier].size, StoredBytes(id));
  });
  for (auto& [carrier, region] : carriers) region = arena_.Take(region.size);
  for_each_carried(
      [&](TensorId id, TensorId carrier) { places_[id] = carriers[carrier]; });
}

void Executor::PlacePort(TensorId id, const NNRT_RunTensor& tensor,
                         bool is_input) {
  const DataType stored = model_.role(id).stored;
  std::optional<Region> host;
  if (stored == static_cast<DataType>(tensor.type)) {
    host = imports_.Find(tensor);
  }
  if (!host) {
    host = (is_input ? uploads_ : downloads_).Take(StoredBytes(id));
    (is_input ? staged_inputs_ : staged_outputs_)
        .push_back({&tensor, stored, *host});
  }
  places_[id] = *host;
  if (!model_.gpu().adapter().is_discrete()) return;
  places_[id] = arena_.Take(StoredBytes(id));
  if (StoredBytes(id) == 0) return;
  const Region own = places_[id].Part(0, StoredBytes(id));
  host->size = own.size;
  if (is_input) {
    commands_.push_back({.regions = {own, *host}});
  } else {
    last_commands_.push_back({.regions = {*host, own}});
  }
}

void Executor::AddCommands(const FoundPlan<Plan>& stage,
                           const Region& scratch) {
  const Plan& plan = *stage.plan;
  const auto region_of = [&](int32_t index) {
    const Storage& storage = plan.storages[index];
    if (storage.kind == Storage::Kind::kLive) {
      return places_[stage.own(storage.tensor)];
    }
    return (storage.kind == Storage::Kind::kArena ? scratch
                                                  : plan.tables.region())
        .Part(storage.offset, RoundUp(storage.bytes, kBindingAlignment));
  };
  for (const auto& [tensor, storage] : plan.tabled) {
    places_[stage.own(tensor)] = region_of(storage);
  }
  for (const Step& step : plan.steps) {
    Command& command = commands_.emplace_back(Command{&step.launch});
    for (int slot = 0; slot < kSlots; ++slot) {
      const Binding& binding = step.bindings[slot];
      if (binding.storage < 0) continue;
      const Region whole = region_of(binding.storage);
      command.regions[slot] = binding.bytes == 0
                                  ? whole
                                  : whole.Part(binding.offset, binding.bytes);
    }
    if (step.launch.checks_indices) command.regions[kFaultSlot] = fault_;
    origins_.push_back({&step, stage.shift});
  }
}

absl::Status Executor::Compute(const StopToken& stop) {
  constexpr size_t kMostRecordings = 8;
  const auto found = std::ranges::find_if(
      recordings_,
      [&](const Recording& recording) { return recording.Suits(commands_); });
  if (found != recordings_.end()) {
    recordings_.splice(recordings_.begin(), recordings_, found);
  } else {
    if (recordings_.size() == kMostRecordings) recordings_.pop_back();
    NNRT_ASSIGN_OR_RETURN(Recording recording,
                          Recording::Record(model_.gpu(), commands_));
    recordings_.push_front(std::move(recording));
  }
  for (const auto& [tensor, stored, region] : staged_inputs_) {
    const TensorView value = ViewOf(*tensor);
    ConvertElements(value.type, value.data, stored, uploads_.At(region),
                    value.size());
  }
  std::memset(downloads_.At(fault_), 0, sizeof(ivec4));
  NNRT_RETURN_IF_ERROR(downloads_.memory().Flush(model_.gpu()));
  NNRT_RETURN_IF_ERROR(recordings_.front().Run(commands_, stop));
  NNRT_RETURN_IF_ERROR(downloads_.memory().Refresh(model_.gpu()));
  return CheckFault();
}

absl::Status Executor::CheckFault() const {
  struct {
    int64_t index;
    int32_t command;
  } fault = {};
  std::memcpy(&fault, downloads_.At(fault_), sizeof fault);
  if (fault.command == 0) return absl::OkStatus();
  const auto [step, shift] = origins_.at(fault.command - 1);
  const Node& node = step->node[shift];
  BoundNode bound = AsDeclared(model_.graph(), node);
  return InContext(
      node.FileLabel(),
      reference::IndexError(bound.view(), step->indices, fault.index,
                            -step->extent, step->extent));
}

void Executor::Deliver() const {
  for (const auto& [tensor, stored, region] : staged_outputs_) {
    const TensorView value = ViewOf(*tensor);
    ConvertElements(stored, downloads_.At(region), value.type, value.data,
                    value.size());
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    const TensorId id = model_.graph().outputs[i];
    const void* source = schedule_.live(id).view.data;
    if (source == nullptr) source = outputs_[model_.index().output[id]]->data;
    if (!outputs_[i]->is_state && source != outputs_[i]->data) {
      std::memcpy(outputs_[i]->data, source, outputs_[i]->data_size);
    }
  }
}

}  // namespace nnrt::gpu
