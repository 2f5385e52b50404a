#include "frameworks/runtime/executor.h"

#include <algorithm>
#include <chrono>
#include <tuple>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "frameworks/runtime/errors.h"

namespace nnrt {

namespace {

std::atomic<uint64_t> next_executor_id = 0;

}  // namespace

Executor::Executor(Runner runner)
    : id_(next_executor_id++),
      model_(runner.shared_model()),
      runner_(std::make_unique<MemoryRunner>(std::move(runner))) {
  output_descs_.reserve(model().outputs().size());
  for (const Tensor& output : model().outputs()) {
    output_descs_.push_back(TensorDesc::Of(output));
  }
}

Executor::~Executor() {
  queue_.Close();
  DropAbandonedRunner();
}

void Executor::DropAbandonedRunner() {
  // Its state is half changed, so it cannot even be destroyed.
  if (run_mutex_.WasAbandoned()) std::ignore = runner_.release();
}

absl::Status Executor::PrepareRunner() {
  DropAbandonedRunner();
  if (runner_ != nullptr) return absl::OkStatus();
  NNRT_ASSIGN_OR_RETURN(Runner runner, Runner::Create(model_));
  runner_ = std::make_unique<MemoryRunner>(std::move(runner));
  return absl::OkStatus();
}

absl::StatusOr<TensorDesc> Executor::InputDesc(size_t index) const {
  NNRT_RETURN_IF_ERROR(CheckIndex("input", index, model().inputs().size()));
  return TensorDesc::Of(model().inputs()[index]);
}

absl::StatusOr<TensorDesc> Executor::OutputDesc(size_t index) const {
  NNRT_RETURN_IF_ERROR(CheckIndex("output", index, output_descs_.size()));
  const std::lock_guard lock(query_mutex_);
  return output_descs_[index];
}

absl::StatusOr<absl::Span<int32_t>> Executor::OutputShape(size_t index) {
  NNRT_RETURN_IF_ERROR(CheckIndex("output", index, output_descs_.size()));
  const std::lock_guard lock(query_mutex_);
  return absl::MakeSpan(output_descs_[index].dims);
}

absl::StatusOr<DimRange*> Executor::InputRange(size_t index) const {
  const std::lock_guard lock(query_mutex_);
  if (input_ranges_.empty()) {
    NNRT_ASSIGN_OR_RETURN(
        std::vector<DimRange> ranges,
        OrReturnCode(model().device_ranges(), OH_NN_OPERATION_FORBIDDEN));
    if (ranges.empty()) {
      for (const Tensor& input : model().inputs()) {
        ranges.push_back(RangeOf(input.shape));
      }
    }
    input_ranges_ = std::move(ranges);
  }
  NNRT_RETURN_IF_ERROR(CheckIndex("input", index, input_ranges_.size()));
  DimRange& range = input_ranges_[index];
  if (range.min.size() != range.max.size()) {
    return InvalidError("the device's lower and upper bounds differ in rank");
  }
  return &range;
}

absl::Status Executor::CheckArrays(Tensors inputs, Tensors outputs) const {
  NNRT_RETURN_IF_ERROR(model().CheckCounts(inputs.size(), outputs.size()));
  const auto& ranges = model().device_ranges();
  if (ranges.ok() && !ranges->empty() && ranges->size() != inputs.size()) {
    return InvalidError("the device gave ", ranges->size(),
                        " dimension ranges for ", inputs.size(), " input(s)");
  }
  return absl::OkStatus();
}

absl::Status Executor::CheckNulls(Tensors inputs, Tensors outputs,
                                  const States* states) const {
  const auto fault = [](const std::string& label, bool is_state) {
    return InvalidError(
        label, is_state ? " is a state, and must be NULL" : " is NULL");
  };
  for (size_t i = 0; i < inputs.size(); ++i) {
    const bool kept = states != nullptr && states->KeepsInput(i);
    if (kept == (inputs[i] == nullptr)) continue;
    // OpenHarmony meets the NULL earlier when it has ranges to check.
    return WithReturnCode(fault(model().InputLabel(i), kept),
                          !kept && model().device_ranges().ok()
                              ? OH_NN_NULL_PTR
                              : OH_NN_INVALID_PARAMETER);
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    const bool kept = states != nullptr && states->KeepsOutput(i);
    if (kept != (outputs[i] == nullptr)) {
      return fault(model().OutputLabel(i), kept);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<TensorView> Executor::ValueOf(size_t index,
                                             const SharedTensor& tensor) const {
  NNRT_RETURN_IF_ERROR(CheckIndex("input", index, model().inputs().size()));
  TensorView value = {tensor.desc.type, tensor.desc.shape(),
                      tensor.memory.data()};
  // OH_NNTensorDesc_SetShape cannot describe a scalar, so [1] may stand for
  // one.
  if (model().inputs()[index].shape == Shape() && value.shape == Shape{1}) {
    value.shape = Shape();
  }
  NNRT_RETURN_IF_ERROR(model().CheckInput(index, value));
  if (absl::Status status = tensor.CheckSize(); !status.ok()) {
    return WithReturnCode(InContext(model().InputLabel(index), status),
                          OH_NN_FAILED);
  }
  return value;
}

absl::Status Executor::BindInput(size_t index, const SharedTensor* tensor) {
  if (tensor == nullptr) return absl::OkStatus();
  NNRT_ASSIGN_OR_RETURN(TensorView value, ValueOf(index, *tensor));
  runner_->BindInput(index, std::move(value), tensor->memory);
  return absl::OkStatus();
}

absl::Status Executor::BindOutput(size_t index, const SharedTensor* tensor) {
  if (tensor == nullptr) return absl::OkStatus();
  if (absl::Status status = tensor->CheckSize(); !status.ok()) {
    return WithReturnCode(InContext(model().OutputLabel(index), status),
                          OH_NN_FAILED);
  }
  const DataType type = model().outputs()[index].type;
  if (type != tensor->desc.type && type != DataType::kUnknown) {
    return WithReturnCode(
        InvalidError(model().OutputLabel(index), ": expected ", Name(type),
                     ", found ", Name(tensor->desc.type)),
        OH_NN_UNAVAILABLE_DEVICE);
  }
  runner_->BindOutput(index, tensor->memory, tensor->memory.size());
  return absl::OkStatus();
}

absl::Status Executor::ComputeBound(const StopToken& stop) {
  NNRT_RETURN_IF_ERROR(runner_->Compute(stop));
  // Before Deliver, so that an output that is too small reports what it needs.
  const std::lock_guard lock(query_mutex_);
  for (size_t i = 0; i < output_descs_.size(); ++i) {
    output_descs_[i].set_shape(runner_->result(i).shape);
  }
  return absl::OkStatus();
}

absl::Status Executor::RunBound(const StopToken& stop) {
  NNRT_RETURN_IF_ERROR(ComputeBound(stop));
  return runner_->Deliver();
}

SharedTensor::Result Executor::TensorFor(const Tensor& declared,
                                         const TensorView& value) const {
  TensorDesc desc = TensorDesc::Of(declared);
  desc.set_shape(value.shape);
  return SharedTensor::Create(model().device(), desc,
                              std::max<size_t>(value.bytes(), 1));
}

absl::Status Executor::RunAndCreate(
    Tensors inputs, absl::Span<std::unique_ptr<SharedTensor>> outputs) {
  const std::lock_guard lock(run_mutex_);
  NNRT_RETURN_IF_ERROR(PrepareRunner());
  NNRT_RETURN_IF_ERROR(CheckNulls(inputs, {}, &runner_->states()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    NNRT_RETURN_IF_ERROR(BindInput(i, inputs[i]));
  }
  runner_->UnbindOutputs();
  NNRT_RETURN_IF_ERROR(ComputeBound({}));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (runner_->states().KeepsOutput(i)) continue;
    NNRT_ASSIGN_OR_RETURN(outputs[i],
                          TensorFor(model().outputs()[i], runner_->result(i)));
    NNRT_RETURN_IF_ERROR(BindOutput(i, outputs[i].get()));
  }
  return runner_->Deliver();
}

absl::Status Executor::Run(Tensors inputs, Tensors outputs,
                           const StopToken& stop) {
  NNRT_RETURN_IF_ERROR(CheckArrays(inputs, outputs));
  const std::lock_guard lock(run_mutex_);
  NNRT_RETURN_IF_ERROR(PrepareRunner());
  NNRT_RETURN_IF_ERROR(CheckNulls(inputs, outputs, &runner_->states()));
  for (size_t i = 0; i < inputs.size(); ++i) {
    NNRT_RETURN_IF_ERROR(BindInput(i, inputs[i]));
  }
  for (size_t i = 0; i < outputs.size(); ++i) {
    NNRT_RETURN_IF_ERROR(BindOutput(i, outputs[i]));
  }
  NNRT_RETURN_IF_ERROR(RunBound(stop));
  for (size_t i = 0; i < outputs.size(); ++i) {
    if (outputs[i] == nullptr) continue;
    outputs[i]->desc.set_shape(runner_->result(i).shape);
  }
  return absl::OkStatus();
}

absl::Status Executor::AfterSyncRun(absl::Status status) const {
  const NN_OnServiceDied on_service_died = callbacks_.on_service_died;
  if (absl::IsUnavailable(status) && on_service_died != nullptr &&
      !callbacks_.has_run_async) {
    on_service_died(nullptr);
  }
  return status;
}

absl::StatusOr<Executor::Callbacks*> Executor::callbacks() {
  if (model().device().capabilities().async_runs) return &callbacks_;
  return ForbiddenError("the device has no asynchronous runs");
}

absl::Status Executor::RunAsync(Tensors inputs, Tensors outputs,
                                int32_t timeout_ms,
                                std::function<void(const absl::Status&)> done) {
  NNRT_RETURN_IF_ERROR(CheckArrays(inputs, outputs));
  // Only the holder of the run's lock can tell which are states.
  if (!has_states_) NNRT_RETURN_IF_ERROR(CheckNulls(inputs, outputs, nullptr));
  callbacks_.has_run_async = true;
  RunQueue::Job job = {.done = std::move(done)};
  if (timeout_ms > 0) {
    job.deadline =
        StopToken::Clock::now() + std::chrono::milliseconds(timeout_ms);
  }
  job.run = [this, in = std::vector(inputs.begin(), inputs.end()),
             out = std::vector(outputs.begin(), outputs.end())](
                const StopToken& stop) { return Run(in, out, stop); };
  return queue_.Post(std::move(job));
}

absl::Status Executor::KeepState(size_t input, size_t output,
                                 const SharedTensor& first) {
  NNRT_ASSIGN_OR_RETURN(const TensorView value, ValueOf(input, first));
  NNRT_RETURN_IF_ERROR(ChangeStates(
      [&](States& states) { return states.Keep(input, output, value); }));
  has_states_ = true;
  return absl::OkStatus();
}

absl::Status Executor::SetState(size_t input, const SharedTensor& value) {
  NNRT_ASSIGN_OR_RETURN(const TensorView view, ValueOf(input, value));
  return ChangeStates([&](States& states) { return states.Set(input, view); });
}

SharedTensor::Result Executor::CopyState(size_t input) {
  std::unique_ptr<SharedTensor> copy;
  NNRT_RETURN_IF_ERROR(ChangeStates([&](States& states) -> absl::Status {
    NNRT_ASSIGN_OR_RETURN(const TensorView value, states.Describe(input));
    NNRT_ASSIGN_OR_RETURN(copy, TensorFor(model().inputs()[input], value));
    return states.Read(input, copy->memory.data());
  }));
  return copy;
}

LegacyBindings& Executor::bindings() {
  return bindings_ ? *bindings_ : bindings_.emplace(model());
}

absl::Status Executor::RunBindings() {
  const std::lock_guard lock(run_mutex_);
  NNRT_RETURN_IF_ERROR(PrepareRunner());
  if (!runner_->states().empty()) {
    return ForbiddenError(
        "an executor with states needs OH_NNExecutor_RunSync");
  }
  LegacyBindings& bound = bindings();
  const absl::Cleanup end_run = [&bound] { bound.EndRun(); };
  NNRT_RETURN_IF_ERROR(bound.BeginRun(*runner_));
  NNRT_RETURN_IF_ERROR(RunBound({}));
  bound.CopyResults(*runner_);
  return absl::OkStatus();
}

absl::StatusOr<OH_NN_Memory*> Executor::AllocateMemory(Direction direction,
                                                       size_t index,
                                                       size_t size) const {
  NNRT_RETURN_IF_ERROR(
      direction == Direction::kInput
          ? CheckIndex("input", index, model().inputs().size())
          : CheckIndex("output", index, model().outputs().size()));
  NNRT_ASSIGN_OR_RETURN(SharedMemory memory,
                        AllocateForApp(model().device(), size));
  return RegisterLegacyMemory(std::move(memory), {id_, direction, index});
}

absl::Status Executor::DestroyMemory(Direction direction, size_t index,
                                     const OH_NN_Memory& memory) const {
  return ReleaseLegacyMemory(memory, {id_, direction, index});
}

}  // namespace nnrt
