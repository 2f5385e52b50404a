// Building models, and the executor calls of API level 9:
// libneural_network_runtime.so. The rules atop neural_network_core.h apply.
#ifndef NEURAL_NETWORK_RUNTIME_H
#define NEURAL_NETWORK_RUNTIME_H

// NOLINTBEGIN: a C interface, with C's names and style.

#include "neural_network_core.h"
#include "neural_network_runtime_type.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Quantisation parameters. Each setter copies its array; a model wants all
// three to be equally long.

/// Parameters with no entries.
NN_QuantParam* OH_NNQuantParam_Create(void);

/// Each scale must be above 0 by the time of the build.
OH_NN_ReturnCode OH_NNQuantParam_SetScales(NN_QuantParam* params,
                                           const double* scales, size_t count);

/// A zero point is the stored value that stands for 0.
OH_NN_ReturnCode OH_NNQuantParam_SetZeroPoints(NN_QuantParam* params,
                                               const int32_t* zero_points,
                                               size_t count);

/// A model takes only 8.
OH_NN_ReturnCode OH_NNQuantParam_SetNumBits(NN_QuantParam* params,
                                            const uint32_t* num_bits,
                                            size_t count);

/// Models keep their own copies.
OH_NN_ReturnCode OH_NNQuantParam_Destroy(NN_QuantParam** params);

// Models. Every argument is copied. A call that would change a finished model
// gives OH_NN_OPERATION_FORBIDDEN.

/// An empty model.
OH_NNModel* OH_NNModel_Construct(void);

/// Adds a tensor of less than 4 GiB whose dimensions are positive or -1.
/// Tensors are numbered from 0 in the order added.
OH_NN_ReturnCode OH_NNModel_AddTensorToModel(OH_NNModel* model,
                                             const NN_TensorDesc* desc);

/// Makes a tensor of static shape a constant, once. `length` must be its byte
/// size.
OH_NN_ReturnCode OH_NNModel_SetTensorData(OH_NNModel* model, uint32_t index,
                                          const void* data, size_t length);

/// Replaces a tensor's quantisation entries. They matter to INT8 and UINT8
/// only.
OH_NN_ReturnCode OH_NNModel_SetTensorQuantParams(OH_NNModel* model,
                                                 uint32_t index,
                                                 NN_QuantParam* params);

/// Marks a tensor as an operator's parameter. The default is OH_NN_TENSOR.
OH_NN_ReturnCode OH_NNModel_SetTensorType(OH_NNModel* model, uint32_t index,
                                          OH_NN_TensorType type);

/// Adds an operation; the order of operations is free. Its parameters must have
/// their type and data already. Shapes and data types are checked by
/// OH_NNCompilation_Build.
OH_NN_ReturnCode OH_NNModel_AddOperation(OH_NNModel* model,
                                         OH_NN_OperationType op,
                                         const OH_NN_UInt32Array* params,
                                         const OH_NN_UInt32Array* inputs,
                                         const OH_NN_UInt32Array* outputs);

/// Names the 1 to 200 inputs and outputs, once, in the order that a run takes
/// them.
OH_NN_ReturnCode OH_NNModel_SpecifyInputsAndOutputs(
    OH_NNModel* model, const OH_NN_UInt32Array* inputs,
    const OH_NN_UInt32Array* outputs);

/// Ends construction. The model needs an operation, inputs and outputs.
OH_NN_ReturnCode OH_NNModel_Finish(OH_NNModel* model);

/// Its compilations go on working.
void OH_NNModel_Destroy(OH_NNModel** model);

/// Whether the device runs each operation of a finished model, in the order
/// added. `*supported` must be NULL on entry; the array is the model's until
/// the next such call.
OH_NN_ReturnCode OH_NNModel_GetAvailableOperations(OH_NNModel* model,
                                                   size_t device_id,
                                                   const bool** supported,
                                                   uint32_t* count);

/// Adds a tensor, with its tensor type and quantisation entries.
/// @deprecated Use OH_NNModel_AddTensorToModel.
OH_NN_ReturnCode OH_NNModel_AddTensor(OH_NNModel* model,
                                      const OH_NN_Tensor* tensor);

// Executors at API level 9. A binding lasts until it is replaced, and plays no
// part in OH_NNExecutor_RunSync.

/// Binds an input to a copy of `data`, with the static shape of `tensor`.
/// @deprecated Use OH_NNExecutor_RunSync.
OH_NN_ReturnCode OH_NNExecutor_SetInput(OH_NNExecutor* executor, uint32_t index,
                                        const OH_NN_Tensor* tensor,
                                        const void* data, size_t length);

/// Binds an output to `data`, which every later OH_NNExecutor_Run writes.
/// @deprecated Use OH_NNExecutor_RunSync.
OH_NN_ReturnCode OH_NNExecutor_SetOutput(OH_NNExecutor* executor,
                                         uint32_t index, void* data,
                                         size_t length);

/// Runs the model. Every input and output must be bound.
/// @deprecated Use OH_NNExecutor_RunSync.
OH_NN_ReturnCode OH_NNExecutor_Run(OH_NNExecutor* executor);

/// Allocates up to 1 GiB for an input, without binding it. Only this executor
/// can free it, and destroying the executor does not.
/// @deprecated Use OH_NNTensor_CreateWithSize.
OH_NN_Memory* OH_NNExecutor_AllocateInputMemory(OH_NNExecutor* executor,
                                                uint32_t index, size_t length);

/// OH_NNExecutor_AllocateInputMemory for an output.
/// @deprecated Use OH_NNTensor_CreateWithSize.
OH_NN_Memory* OH_NNExecutor_AllocateOutputMemory(OH_NNExecutor* executor,
                                                 uint32_t index, size_t length);

/// Frees memory that this executor allocated for this input, and ignores any
/// other.
/// @deprecated Use OH_NNTensor_Destroy.
void OH_NNExecutor_DestroyInputMemory(OH_NNExecutor* executor, uint32_t index,
                                      OH_NN_Memory** memory);

/// OH_NNExecutor_DestroyInputMemory for an output.
/// @deprecated Use OH_NNTensor_Destroy.
void OH_NNExecutor_DestroyOutputMemory(OH_NNExecutor* executor, uint32_t index,
                                       OH_NN_Memory** memory);

/// Binds an input to `memory`, which may be filled later.
/// @deprecated Use OH_NNExecutor_RunSync.
OH_NN_ReturnCode OH_NNExecutor_SetInputWithMemory(OH_NNExecutor* executor,
                                                  uint32_t index,
                                                  const OH_NN_Tensor* tensor,
                                                  const OH_NN_Memory* memory);

/// Binds an output to `memory`.
/// @deprecated Use OH_NNExecutor_RunSync.
OH_NN_ReturnCode OH_NNExecutor_SetOutputWithMemory(OH_NNExecutor* executor,
                                                   uint32_t index,
                                                   const OH_NN_Memory* memory);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // NEURAL_NETWORK_RUNTIME_H
