#include "frameworks/runtime/legacy_bindings.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "frameworks/runtime/errors.h"
#include "frameworks/runtime/legacy_memory.h"
#include "frameworks/runtime/model.h"
#include "frameworks/runtime/shared_tensor.h"

namespace nnrt {

namespace {

absl::Status CheckRoom(const Tensor& tensor, size_t size) {
  const TensorView view = tensor.View();
  const size_t needed =
      std::max<size_t>(view.shape.IsStatic() ? view.bytes() : 0, 1);
  if (size >= needed) return absl::OkStatus();
  return InvalidError(view.ToString(), " needs ", needed, " bytes, found ",
                      size);
}

}  // namespace

absl::Status LegacyBindings::CheckInput(size_t index, const Tensor& tensor,
                                        size_t size) const {
  const auto& ranges = model_.device_ranges();
  NNRT_RETURN_IF_ERROR(OrReturnCode(ranges.status(), OH_NN_UNAVAILABLE_DEVICE));
  NNRT_RETURN_IF_ERROR(CheckIndex("input", index, inputs_.size()));
  NNRT_RETURN_IF_ERROR(CheckDeclaredShape(tensor));
  if (absl::Status status = model_.CheckInput(index, tensor.View());
      !status.ok()) {
    return WithReturnCode(std::move(status), OH_NN_INVALID_PARAMETER);
  }
  const absl::Status status =
      tensor.role == OH_NN_TENSOR
          ? CheckRoom(tensor, size)
          : InvalidError("its tensor type is not OH_NN_TENSOR");
  return status.ok() ? status : InContext(model_.InputLabel(index), status);
}

absl::Status LegacyBindings::CheckOutput(size_t index, size_t size) const {
  NNRT_RETURN_IF_ERROR(CheckIndex("output", index, outputs_.size()));
  const absl::Status status = CheckRoom(model_.outputs()[index], size);
  return status.ok() ? status : InContext(model_.OutputLabel(index), status);
}

absl::Status LegacyBindings::BindCopy(Binding& binding, size_t size) const {
  if (binding.copy == nullptr || binding.copy->size() < size) {
    NNRT_ASSIGN_OR_RETURN(SharedMemory memory,
                          OrReturnCode(AllocateForApp(model_.device(), size),
                                       OH_NN_MEMORY_ERROR));
    binding.copy = std::make_shared<SharedMemory>(std::move(memory));
  }
  binding.memory = binding.copy;
  binding.size = size;
  return absl::OkStatus();
}

absl::Status LegacyBindings::SetInput(size_t index, const Tensor& tensor,
                                      const void* data, size_t size) {
  NNRT_RETURN_IF_ERROR(CheckInput(index, tensor, size));
  Binding& binding = inputs_[index];
  TensorView value = {tensor.type, tensor.shape};
  NNRT_RETURN_IF_ERROR(BindCopy(binding, value.bytes()));
  std::memcpy(binding.copy->data(), data, binding.size);
  binding.value = std::move(value);
  return absl::OkStatus();
}

absl::Status LegacyBindings::SetInput(size_t index, const Tensor& tensor,
                                      const OH_NN_Memory& memory) {
  NNRT_RETURN_IF_ERROR(CheckInput(index, tensor, memory.length));
  inputs_[index] = {.size = memory.length,
                    .memory = FindLegacyMemory(memory),
                    .value = {tensor.type, tensor.shape}};
  return absl::OkStatus();
}

absl::Status LegacyBindings::SetOutput(size_t index, void* data, size_t size) {
  NNRT_RETURN_IF_ERROR(CheckOutput(index, size));
  NNRT_RETURN_IF_ERROR(BindCopy(outputs_[index], size));
  outputs_[index].destination = data;
  return absl::OkStatus();
}

absl::Status LegacyBindings::SetOutput(size_t index,
                                       const OH_NN_Memory& memory) {
  NNRT_RETURN_IF_ERROR(CheckOutput(index, memory.length));
  outputs_[index] = {.size = memory.length, .memory = FindLegacyMemory(memory)};
  return absl::OkStatus();
}

absl::Status LegacyBindings::Acquire(Binding& binding) {
  if (binding.size == 0) return InvalidError("it is not bound");
  binding.in_use = binding.memory.lock();
  if (binding.in_use != nullptr) return absl::OkStatus();
  return InvalidError("its memory was destroyed, or no executor allocated it");
}

absl::Status LegacyBindings::BeginRun(MemoryRunner& runner) {
  for (size_t i = 0; i < inputs_.size(); ++i) {
    if (absl::Status status = Acquire(inputs_[i]); !status.ok()) {
      return InContext(model_.InputLabel(i), status);
    }
    runner.BindInput(i, inputs_[i].value, *inputs_[i].in_use);
  }
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (absl::Status status = Acquire(outputs_[i]); !status.ok()) {
      return InContext(model_.OutputLabel(i), status);
    }
    runner.BindOutput(i, *outputs_[i].in_use, outputs_[i].size);
  }
  return absl::OkStatus();
}

void LegacyBindings::CopyResults(const MemoryRunner& runner) const {
  for (size_t i = 0; i < outputs_.size(); ++i) {
    if (outputs_[i].destination == nullptr) continue;
    std::memcpy(outputs_[i].destination, outputs_[i].copy->data(),
                runner.result(i).bytes());
  }
}

void LegacyBindings::EndRun() {
  for (Binding& binding : inputs_) binding.in_use = nullptr;
  for (Binding& binding : outputs_) binding.in_use = nullptr;
}

}  // namespace nnrt
