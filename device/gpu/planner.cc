#include "device/gpu/planner.h"

#include <atomic>
#include <cstring>
#include <set>

#include "device/gpu/operators/elementwise.h"
#include "device/gpu/operators/lowering.h"

namespace nnrt::gpu {

namespace {

// Planning cannot be stopped, and each plan keeps what it has worked out.
constexpr size_t kMostPlannedBytes = 64 << 20;

}  // namespace

std::string TooLarge(size_t bytes, const Adapter& adapter) {
  return absl::StrCat("a tensor takes ", bytes,
                      " bytes, and the GPU's limit is ", adapter.most_bytes());
}

absl::StatusOr<Plan> Planner::MakePlan(const Model& model,
                                       absl::Span<const LiveValue> live,
                                       size_t begin) {
  Plan plan;
  Planner planner(model, live, plan);
  NNRT_RETURN_IF_ERROR(planner.stage().Infer(begin, [&](const OpView& op) {
    return model.role(op.node().outputs[0]).is_on_host
               ? op.output().bytes() <= kMostPlannedBytes
               : Stage::IsCheap(op);
  }));
  for (const Node* node : planner.stage().nodes()) {
    if (planner.absorbed_.contains(node)) continue;
    planner.Begin(node);
    if (model.role(node->outputs[0]).is_on_host) {
      planner.Fail(UnsupportedError(
          "the GPU has no kernel for it, and planning works out at most ",
          kMostPlannedBytes, " bytes"));
    }
    NNRT_RETURN_IF_ERROR(planner.status_);
    BoundNode bound = planner.stage().Bind(*node);
    FindLowering(*node)->lower(planner, bound.view());
  }
  planner.ExportAll();
  planner.LayOut(kBindingAlignment);
  planner.CheckSizes();
  NNRT_RETURN_IF_ERROR(planner.status_);
  NNRT_RETURN_IF_ERROR(planner.FillTables());
  return plan;
}

void Planner::Begin(const Node* node) {
  NextStep();
  node_ = node;
}

void Planner::ExportAll() {
  for (const Plan::Crossing& value : plan_.exports) {
    const TensorId id = value.tensor;
    if (value.view.data == nullptr) {
      Begin(stage().Producer(id));
      Export(id);
    } else if (!model_.role(id).is_on_host &&
               std::cmp_greater_equal(model_.index().last_reader[id],
                                      plan_.end)) {
      plan_.tabled.emplace_back(id, Peek(id).ref.storage);
    }
  }
}

void Planner::CheckSizes() {
  for (const Step& step : plan_.steps) {
    for (const Binding& binding : step.bindings) {
      if (binding.storage < 0) continue;
      const Storage& storage = plan_.storages[binding.storage];
      size_t bytes = binding.bytes != 0 ? binding.bytes : storage.bytes;
      if (const TensorId id = storage.tensor;
          id != kNoTensor && binding.bytes == 0) {
        bytes =
            stage().RoomOf(id).Around(stage().View(id).shape).NumElements() *
            SizeOf(StoredType(id));
        if (model_.role(id).matrix) bytes = model_.role(id).matrix->bytes();
      }
      node_ = step.node;
      if (bytes > adapter().most_bytes()) {
        return Fail(UnsupportedError(TooLarge(bytes, adapter())));
      }
    }
  }
}

absl::Status Planner::FillTables() {
  std::set<int32_t> wanted;
  for (const auto& [tensor, storage] : plan_.tabled) wanted.insert(storage);
  for (const Step& step : plan_.steps) {
    for (const Binding& binding : step.bindings) {
      if (binding.storage >= 0 &&
          plan_.storages[binding.storage].kind == Storage::Kind::kConstant) {
        wanted.insert(binding.storage);
      }
    }
  }
  if (wanted.empty()) return absl::OkStatus();
  // The elements, and the type that they are to have.
  const auto contents = [&](int32_t index) -> std::pair<TensorView, DataType> {
    const TensorId id = plan_.storages[index].tensor;
    if (id != kNoTensor) return {stage().View(id), StoredType(id)};
    return {{DataType::kInt32, {table_sizes_[index]}}, DataType::kInt32};
  };
  size_t bytes = 0;
  for (const int32_t index : wanted) {
    const auto [view, type] = contents(index);
    Storage& storage = plan_.storages[index];
    storage.offset = bytes;
    bytes += storage.bytes = PaddedSize(view.size() * SizeOf(type));
  }
  NNRT_ASSIGN_OR_RETURN(
      plan_.tables,
      Memory::Allocate(model_.gpu(), bytes, Memory::Use::kParameters));
  for (const int32_t index : wanted) {
    const auto [view, type] = contents(index);
    const Storage& storage = plan_.storages[index];
    ConvertElements(view.type, storage.constant, type,
                    plan_.tables.data() + storage.offset, view.size());
  }
  return absl::OkStatus();
}

Strided Planner::ReadAs(TensorId id, const Shape& shape) {
  return BroadcastTo(Read(id), shape);
}

Strided Planner::Temporary(const Shape& shape) {
  return Strided::Dense(Scratch(shape.NumElements() * sizeof(float)),
                        DataType::kFloat32, shape);
}

Ref Planner::Table(absl::Span<const int32_t> words) {
  void* const copy = plan_.constants->allocate(words.size() * sizeof(int32_t));
  std::memcpy(copy, words.data(), words.size() * sizeof(int32_t));
  const Ref ref =
      AddStorage({.kind = Storage::Kind::kConstant, .constant = copy});
  table_sizes_[ref.storage] = std::ssize(words);
  return ref;
}

void Planner::Emit(const Variant& variant, Step step) {
  static std::atomic<uint64_t> serials = 0;
  if (!status_.ok() || step.launch.groups == 0) return;
  const absl::StatusOr<VkPipeline> pipeline =
      model_.gpu().pipelines().Find(variant);
  if (!pipeline.ok()) return Fail(pipeline.status());
  step.launch.pipeline = *pipeline;
  step.launch.serial = ++serials;
  step.node = node_;
  plan_.steps.push_back(step);
}

void Planner::EmitCopy(const Strided& from, const Strided& to) {
  if (IsFloat(from.type)) return EmitTail(*this, from, {.result = to});
  EmitScalar(*this, kCopy, {from}, to);
}

void Planner::Fail(const absl::Status& status) {
  status_.Update(InContext(node_->Label(), status));
}

}  // namespace nnrt::gpu
