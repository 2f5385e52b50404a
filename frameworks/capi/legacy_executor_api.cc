#include "frameworks/capi/boundary.h"
#include "frameworks/capi/runtime_api.h"
#include "frameworks/runtime/executor.h"

namespace nnrt::capi {

namespace {

// `source` is the rest of the arguments of LegacyBindings::SetInput.
template <typename... Source>
absl::Status BindInput(OH_NNExecutor* executor, uint32_t index,
                       const OH_NN_Tensor& tensor, const Source&... source) {
  NNRT_ASSIGN_OR_RETURN(const Tensor value, ReadLegacyTensor(tensor));
  return Unwrap(executor).ChangeBindings([&](LegacyBindings& bindings) {
    return bindings.SetInput(index, value, source...);
  });
}

template <typename... Destination>
absl::Status BindOutput(OH_NNExecutor* executor, uint32_t index,
                        const Destination&... destination) {
  return Unwrap(executor).ChangeBindings([&](LegacyBindings& bindings) {
    return bindings.SetOutput(index, destination...);
  });
}

OH_NN_Memory* AllocateMemory(const char* function, OH_NNExecutor* executor,
                             Direction direction, uint32_t index,
                             size_t length) {
  return Make<OH_NN_Memory>(function, [&]() -> absl::StatusOr<OH_NN_Memory*> {
    NNRT_REQUIRE(executor);
    return Unwrap(executor).AllocateMemory(direction, index, length);
  });
}

void DestroyMemory(const char* function, OH_NNExecutor* executor,
                   Direction direction, uint32_t index, OH_NN_Memory** memory) {
  if (memory == nullptr || *memory == nullptr) return;
  Call(function, [&]() -> absl::Status {
    NNRT_REQUIRE(executor);
    NNRT_RETURN_IF_ERROR(
        Unwrap(executor).DestroyMemory(direction, index, **memory));
    *memory = nullptr;
    return absl::OkStatus();
  });
}

}  // namespace

OH_NN_ReturnCode Executor_SetInput(OH_NNExecutor* executor, uint32_t index,
                                   const OH_NN_Tensor* tensor, const void* data,
                                   size_t length) {
  return Call("OH_NNExecutor_SetInput", [&]() -> absl::Status {
    NNRT_REQUIRE(executor, tensor, data, length);
    return BindInput(executor, index, *tensor, data, length);
  });
}

OH_NN_ReturnCode Executor_SetInputWithMemory(OH_NNExecutor* executor,
                                             uint32_t index,
                                             const OH_NN_Tensor* tensor,
                                             const OH_NN_Memory* memory) {
  return Call("OH_NNExecutor_SetInputWithMemory", [&]() -> absl::Status {
    NNRT_REQUIRE(executor, tensor, memory);
    return BindInput(executor, index, *tensor, *memory);
  });
}

OH_NN_ReturnCode Executor_SetOutput(OH_NNExecutor* executor, uint32_t index,
                                    void* data, size_t length) {
  return Call("OH_NNExecutor_SetOutput", [&]() -> absl::Status {
    NNRT_REQUIRE(executor, data, length);
    return BindOutput(executor, index, data, length);
  });
}

OH_NN_ReturnCode Executor_SetOutputWithMemory(OH_NNExecutor* executor,
                                              uint32_t index,
                                              const OH_NN_Memory* memory) {
  return Call("OH_NNExecutor_SetOutputWithMemory", [&]() -> absl::Status {
    NNRT_REQUIRE(executor, memory);
    return BindOutput(executor, index, *memory);
  });
}

OH_NN_ReturnCode Executor_Run(OH_NNExecutor* executor) {
  return Call("OH_NNExecutor_Run", [&]() -> absl::Status {
    NNRT_REQUIRE(executor);
    return Unwrap(executor).RunBindings();
  });
}

OH_NN_Memory* Executor_AllocateInputMemory(OH_NNExecutor* executor,
                                           uint32_t index, size_t length) {
  return AllocateMemory("OH_NNExecutor_AllocateInputMemory", executor,
                        Direction::kInput, index, length);
}

OH_NN_Memory* Executor_AllocateOutputMemory(OH_NNExecutor* executor,
                                            uint32_t index, size_t length) {
  return AllocateMemory("OH_NNExecutor_AllocateOutputMemory", executor,
                        Direction::kOutput, index, length);
}

void Executor_DestroyInputMemory(OH_NNExecutor* executor, uint32_t index,
                                 OH_NN_Memory** memory) {
  DestroyMemory("OH_NNExecutor_DestroyInputMemory", executor, Direction::kInput,
                index, memory);
}

void Executor_DestroyOutputMemory(OH_NNExecutor* executor, uint32_t index,
                                  OH_NN_Memory** memory) {
  DestroyMemory("OH_NNExecutor_DestroyOutputMemory", executor,
                Direction::kOutput, index, memory);
}

}  // namespace nnrt::capi
