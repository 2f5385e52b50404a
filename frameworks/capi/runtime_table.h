// All code and state is in the core library. The runtime library reaches the
// code of its functions through this table, which is private to the two. This
// header is C as well as C++.
#ifndef NNRT_FRAMEWORKS_CAPI_RUNTIME_TABLE_H_
#define NNRT_FRAMEWORKS_CAPI_RUNTIME_TABLE_H_

#include "neural_network_runtime/neural_network_runtime.h"

// NOLINTBEGIN: C, and macro arguments that are types and parameter lists.

// X(result, name less OH_NN, parameters, arguments). The functions that return
// nothing are apart, since C cannot `return` their calls.
#define NNRT_RUNTIME_FUNCTIONS_WITH_RESULT(X)                                  \
  X(NN_QuantParam*, QuantParam_Create, (void), ())                             \
  X(OH_NN_ReturnCode, QuantParam_SetScales,                                    \
    (NN_QuantParam * params, const double* scales, size_t count),              \
    (params, scales, count))                                                   \
  X(OH_NN_ReturnCode, QuantParam_SetZeroPoints,                                \
    (NN_QuantParam * params, const int32_t* zero_points, size_t count),        \
    (params, zero_points, count))                                              \
  X(OH_NN_ReturnCode, QuantParam_SetNumBits,                                   \
    (NN_QuantParam * params, const uint32_t* num_bits, size_t count),          \
    (params, num_bits, count))                                                 \
  X(OH_NN_ReturnCode, QuantParam_Destroy, (NN_QuantParam * *params), (params)) \
  X(OH_NNModel*, Model_Construct, (void), ())                                  \
  X(OH_NN_ReturnCode, Model_AddTensorToModel,                                  \
    (OH_NNModel * model, const NN_TensorDesc* desc), (model, desc))            \
  X(OH_NN_ReturnCode, Model_SetTensorData,                                     \
    (OH_NNModel * model, uint32_t index, const void* data, size_t length),     \
    (model, index, data, length))                                              \
  X(OH_NN_ReturnCode, Model_SetTensorQuantParams,                              \
    (OH_NNModel * model, uint32_t index, NN_QuantParam * params),              \
    (model, index, params))                                                    \
  X(OH_NN_ReturnCode, Model_SetTensorType,                                     \
    (OH_NNModel * model, uint32_t index, OH_NN_TensorType type),               \
    (model, index, type))                                                      \
  X(OH_NN_ReturnCode, Model_AddOperation,                                      \
    (OH_NNModel * model, OH_NN_OperationType op,                               \
     const OH_NN_UInt32Array* params, const OH_NN_UInt32Array* inputs,         \
     const OH_NN_UInt32Array* outputs),                                        \
    (model, op, params, inputs, outputs))                                      \
  X(OH_NN_ReturnCode, Model_SpecifyInputsAndOutputs,                           \
    (OH_NNModel * model, const OH_NN_UInt32Array* inputs,                      \
     const OH_NN_UInt32Array* outputs),                                        \
    (model, inputs, outputs))                                                  \
  X(OH_NN_ReturnCode, Model_Finish, (OH_NNModel * model), (model))             \
  X(OH_NN_ReturnCode, Model_GetAvailableOperations,                            \
    (OH_NNModel * model, size_t device_id, const bool** supported,             \
     uint32_t* count),                                                         \
    (model, device_id, supported, count))                                      \
  X(OH_NN_ReturnCode, Model_AddTensor,                                         \
    (OH_NNModel * model, const OH_NN_Tensor* tensor), (model, tensor))         \
  X(OH_NN_ReturnCode, Executor_SetInput,                                       \
    (OH_NNExecutor * executor, uint32_t index, const OH_NN_Tensor* tensor,     \
     const void* data, size_t length),                                         \
    (executor, index, tensor, data, length))                                   \
  X(OH_NN_ReturnCode, Executor_SetOutput,                                      \
    (OH_NNExecutor * executor, uint32_t index, void* data, size_t length),     \
    (executor, index, data, length))                                           \
  X(OH_NN_ReturnCode, Executor_Run, (OH_NNExecutor * executor), (executor))    \
  X(OH_NN_Memory*, Executor_AllocateInputMemory,                               \
    (OH_NNExecutor * executor, uint32_t index, size_t length),                 \
    (executor, index, length))                                                 \
  X(OH_NN_Memory*, Executor_AllocateOutputMemory,                              \
    (OH_NNExecutor * executor, uint32_t index, size_t length),                 \
    (executor, index, length))                                                 \
  X(OH_NN_ReturnCode, Executor_SetInputWithMemory,                             \
    (OH_NNExecutor * executor, uint32_t index, const OH_NN_Tensor* tensor,     \
     const OH_NN_Memory* memory),                                              \
    (executor, index, tensor, memory))                                         \
  X(OH_NN_ReturnCode, Executor_SetOutputWithMemory,                            \
    (OH_NNExecutor * executor, uint32_t index, const OH_NN_Memory* memory),    \
    (executor, index, memory))

#define NNRT_RUNTIME_FUNCTIONS_WITHOUT_RESULT(X)                        \
  X(void, Model_Destroy, (OH_NNModel * *model), (model))                \
  X(void, Executor_DestroyInputMemory,                                  \
    (OH_NNExecutor * executor, uint32_t index, OH_NN_Memory * *memory), \
    (executor, index, memory))                                          \
  X(void, Executor_DestroyOutputMemory,                                 \
    (OH_NNExecutor * executor, uint32_t index, OH_NN_Memory * *memory), \
    (executor, index, memory))

#define NNRT_RUNTIME_FUNCTIONS(X) \
  NNRT_RUNTIME_FUNCTIONS_WITH_RESULT(X) NNRT_RUNTIME_FUNCTIONS_WITHOUT_RESULT(X)

#ifdef __cplusplus
extern "C" {
#endif

struct NnrtRuntimeTable {
#define NNRT_POINTER(result, name, params, args) result(*name) params;
  NNRT_RUNTIME_FUNCTIONS(NNRT_POINTER)
#undef NNRT_POINTER
};

__attribute__((visibility(
    "default"))) extern const struct NnrtRuntimeTable NNRT_PrivateRuntimeTable;

#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // NNRT_FRAMEWORKS_CAPI_RUNTIME_TABLE_H_
