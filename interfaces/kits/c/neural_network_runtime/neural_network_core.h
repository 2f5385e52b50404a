// Devices, compilations, tensors and executors: libneural_network_core.so.
//
// A call that returns a code gives OH_NN_INVALID_PARAMETER for a NULL argument,
// and one that returns a pointer gives NULL for any failure. A Destroy call
// takes the address of the handle and stores NULL there. Objects may be
// destroyed in any order. Device id 0 stands for the first listed device.
#ifndef NEURAL_NETWORK_CORE_H
#define NEURAL_NETWORK_CORE_H

// NOLINTBEGIN: a C interface, with C's names and style.

#include "neural_network_runtime_type.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// Devices

/// Lists the devices. `*ids` must be NULL on entry; the array is the library's.
OH_NN_ReturnCode OH_NNDevice_GetAllDevicesID(const size_t** ids,
                                             uint32_t* count);

/// `*name` must be NULL on entry; the text is the library's. An unknown device
/// gives OH_NN_FAILED.
OH_NN_ReturnCode OH_NNDevice_GetName(size_t device_id, const char** name);

/// An unknown device gives OH_NN_INVALID_PARAMETER.
OH_NN_ReturnCode OH_NNDevice_GetType(size_t device_id, OH_NN_DeviceType* type);

// Compilations. The setters only store their values, and OH_NNCompilation_Build
// checks them. Once that has succeeded, the Set and Enable calls give
// OH_NN_OPERATION_FORBIDDEN.

/// Compiles `model`, which must be finished by the time of the build.
OH_NNCompilation* OH_NNCompilation_Construct(const OH_NNModel* model);

/// Compiles an ONNX, TFLite, .ms or .nnrt file, or one in the device's own
/// format. The build maps it, so the file must not be rewritten in place while
/// the compilation or its executors exist.
OH_NNCompilation* OH_NNCompilation_ConstructWithOfflineModelFile(
    const char* path);

/// Compiles the contents of such a file. `buffer` must stay valid until the
/// build, which copies it.
OH_NNCompilation* OH_NNCompilation_ConstructWithOfflineModelBuffer(
    const void* buffer, size_t size);

/// A compilation that takes its model from OH_NNCompilation_SetCache or
/// OH_NNCompilation_ImportCacheFromBuffer.
OH_NNCompilation* OH_NNCompilation_ConstructForCache(void);

/// Writes a built compilation to `buffer`, despite the const, and its size to
/// `*size`. If `length` is too small, the call sets only `*size` and gives
/// OH_NN_INVALID_PARAMETER. A device without cache buffers gives
/// OH_NN_UNSUPPORTED.
OH_NN_ReturnCode OH_NNCompilation_ExportCacheToBuffer(
    OH_NNCompilation* compilation, const void* buffer, size_t length,
    size_t* size);

/// Builds from what OH_NNCompilation_ExportCacheToBuffer wrote. `buffer` must
/// stay valid until the build, which copies it.
OH_NN_ReturnCode OH_NNCompilation_ImportCacheFromBuffer(
    OH_NNCompilation* compilation, const void* buffer, size_t size);

/// Adds a named setting, such as "threads"; docs/c-api.md lists them. Unknown
/// names are ignored. A repeated name appends `|` and the new bytes.
OH_NN_ReturnCode OH_NNCompilation_AddExtensionConfig(
    OH_NNCompilation* compilation, const char* name, const void* value,
    const size_t size);

/// Chooses the device. The default is the first listed.
OH_NN_ReturnCode OH_NNCompilation_SetDevice(OH_NNCompilation* compilation,
                                            size_t device_id);

/// Keeps the compiled model in the existing directory `path`, and restores it
/// from there when the model, options, device and `version` are the same. A
/// version below the stored one makes the build give OH_NN_OPERATION_FORBIDDEN.
OH_NN_ReturnCode OH_NNCompilation_SetCache(OH_NNCompilation* compilation,
                                           const char* path, uint32_t version);

/// The default is OH_NN_PERFORMANCE_NONE.
OH_NN_ReturnCode OH_NNCompilation_SetPerformanceMode(
    OH_NNCompilation* compilation, OH_NN_PerformanceMode mode);

/// The default is OH_NN_PRIORITY_NONE.
OH_NN_ReturnCode OH_NNCompilation_SetPriority(OH_NNCompilation* compilation,
                                              OH_NN_Priority priority);

/// Permits half precision inside a FLOAT32 model. Inputs and outputs keep their
/// types.
OH_NN_ReturnCode OH_NNCompilation_EnableFloat16(OH_NNCompilation* compilation,
                                                bool enable);

/// Checks the whole model and compiles it, once. Gives OH_NN_FAILED for an
/// unknown device, a faulty model or an operation that the device lacks, and
/// OH_NN_OPERATION_FORBIDDEN for an option that the device lacks.
OH_NN_ReturnCode OH_NNCompilation_Build(OH_NNCompilation* compilation);

/// Its executors go on working.
void OH_NNCompilation_Destroy(OH_NNCompilation** compilation);

// Tensor descriptors

/// A descriptor with an empty name, and no data type, format or shape. A model
/// reads one without a shape as a scalar.
NN_TensorDesc* OH_NNTensorDesc_Create(void);

/// Not for the result of OH_NNTensor_GetTensorDesc.
OH_NN_ReturnCode OH_NNTensorDesc_Destroy(NN_TensorDesc** desc);

/// Copies `name`.
OH_NN_ReturnCode OH_NNTensorDesc_SetName(NN_TensorDesc* desc, const char* name);

/// `*name` must be NULL on entry; the text is the descriptor's.
OH_NN_ReturnCode OH_NNTensorDesc_GetName(const NN_TensorDesc* desc,
                                         const char** name);

/// Takes any OH_NN_DataType, OH_NN_UNKNOWN included.
OH_NN_ReturnCode OH_NNTensorDesc_SetDataType(NN_TensorDesc* desc,
                                             OH_NN_DataType type);

/// OH_NN_UNKNOWN until one is set.
OH_NN_ReturnCode OH_NNTensorDesc_GetDataType(const NN_TensorDesc* desc,
                                             OH_NN_DataType* type);

/// Copies 1 to 10 dimensions. -1 marks a dynamic one.
OH_NN_ReturnCode OH_NNTensorDesc_SetShape(NN_TensorDesc* desc,
                                          const int32_t* shape, size_t rank);

/// `*shape` must be NULL on entry, and receives the descriptor's own storage.
/// It stays NULL, with rank 0, when there are no dimensions.
OH_NN_ReturnCode OH_NNTensorDesc_GetShape(const NN_TensorDesc* desc,
                                          int32_t** shape, size_t* rank);

/// Takes any OH_NN_Format.
OH_NN_ReturnCode OH_NNTensorDesc_SetFormat(NN_TensorDesc* desc,
                                           OH_NN_Format format);

/// OH_NN_FORMAT_NONE until one is set.
OH_NN_ReturnCode OH_NNTensorDesc_GetFormat(const NN_TensorDesc* desc,
                                           OH_NN_Format* format);

/// Needs a shape. A dimension below 1 gives OH_NN_DYNAMIC_SHAPE and a count of
/// 0.
OH_NN_ReturnCode OH_NNTensorDesc_GetElementCount(const NN_TensorDesc* desc,
                                                 size_t* count);

/// Needs a shape and a data type. A dimension below 1 gives a size of 0.
OH_NN_ReturnCode OH_NNTensorDesc_GetByteSize(const NN_TensorDesc* desc,
                                             size_t* size);

// Tensors. Each has its own copy of the descriptor.

/// A zeroed tensor of the descriptor's byte size, up to 1 GiB. No dimension
/// may be dynamic; one of 0 makes an empty tensor.
NN_Tensor* OH_NNTensor_Create(size_t device_id, NN_TensorDesc* desc);

/// A zeroed tensor of `size` bytes: at least the descriptor's byte size, and at
/// most 1 GiB. The shape may be dynamic.
NN_Tensor* OH_NNTensor_CreateWithSize(size_t device_id, NN_TensorDesc* desc,
                                      size_t size);

/// A tensor in bytes `offset` to `size` - 1 of shared memory or a regular file,
/// open for reading and writing. `fd` stays the caller's, and must stay open.
NN_Tensor* OH_NNTensor_CreateWithFd(size_t device_id, NN_TensorDesc* desc,
                                    int fd, size_t size, size_t offset);

/// No run may be using the tensor.
OH_NN_ReturnCode OH_NNTensor_Destroy(NN_Tensor** tensor);

/// The tensor's own descriptor. Set its shape to feed another shape; a run
/// stores the shape of a result here.
NN_TensorDesc* OH_NNTensor_GetTensorDesc(const NN_Tensor* tensor);

/// The first element: the offset is already added.
void* OH_NNTensor_GetDataBuffer(const NN_Tensor* tensor);

/// The file descriptor behind the tensor. Do not close one that the tensor
/// made. The first call moves its bytes to shared memory, at the same address,
/// so nothing may write to the tensor meanwhile.
OH_NN_ReturnCode OH_NNTensor_GetFd(const NN_Tensor* tensor, int* fd);

/// The end of the tensor's memory, in bytes from the start of its file
/// descriptor.
OH_NN_ReturnCode OH_NNTensor_GetSize(const NN_Tensor* tensor, size_t* size);

/// The start of the tensor's memory, in bytes from the start of its file
/// descriptor.
OH_NN_ReturnCode OH_NNTensor_GetOffset(const NN_Tensor* tensor, size_t* offset);

// Executors

/// Needs a built compilation. Its executors share weights, and may run at the
/// same time.
OH_NNExecutor* OH_NNExecutor_Construct(OH_NNCompilation* compilation);

/// The shape of the latest result, even one that was too large for its tensor;
/// before any run, the declared shape. `*shape` must be NULL on entry, and the
/// array is the executor's.
OH_NN_ReturnCode OH_NNExecutor_GetOutputShape(OH_NNExecutor* executor,
                                              uint32_t index, int32_t** shape,
                                              uint32_t* rank);

/// Stops pending asynchronous runs, and returns after their callbacks. A
/// callback may call it.
void OH_NNExecutor_Destroy(OH_NNExecutor** executor);

/// How many input tensors a run takes.
OH_NN_ReturnCode OH_NNExecutor_GetInputCount(const OH_NNExecutor* executor,
                                             size_t* count);

/// How many output tensors a run takes.
OH_NN_ReturnCode OH_NNExecutor_GetOutputCount(const OH_NNExecutor* executor,
                                              size_t* count);

/// A new descriptor of an input, as declared. The caller destroys it.
NN_TensorDesc* OH_NNExecutor_CreateInputTensorDesc(
    const OH_NNExecutor* executor, size_t index);

/// A new descriptor of an output, with the shape of
/// OH_NNExecutor_GetOutputShape. The caller destroys it.
NN_TensorDesc* OH_NNExecutor_CreateOutputTensorDesc(
    const OH_NNExecutor* executor, size_t index);

/// The inclusive bounds of each dimension of an input. The arrays are the
/// executor's. A maximum of INT32_MAX means that the device sets none: memory
/// and the model itself are the limits then.
OH_NN_ReturnCode OH_NNExecutor_GetInputDimRange(const OH_NNExecutor* executor,
                                                size_t index, size_t** min_dims,
                                                size_t** max_dims,
                                                size_t* rank);

/// Sets the callback for later asynchronous runs. A device without such runs
/// gives OH_NN_OPERATION_FORBIDDEN.
OH_NN_ReturnCode OH_NNExecutor_SetOnRunDone(OH_NNExecutor* executor,
                                            NN_OnRunDone callback);

/// Sets the callback for runs that find the driver dead. A device without
/// asynchronous runs gives OH_NN_OPERATION_FORBIDDEN.
OH_NN_ReturnCode OH_NNExecutor_SetOnServiceDied(OH_NNExecutor* executor,
                                                NN_OnServiceDied callback);

/// Runs the model, and stores each result's shape in its tensor's descriptor. A
/// tensor may be both an input and an output. An input dimension out of range,
/// or an output that is too small, gives OH_NN_INVALID_PARAMETER; a wrong data
/// type, or a failure while computing, gives OH_NN_UNAVAILABLE_DEVICE.
OH_NN_ReturnCode OH_NNExecutor_RunSync(OH_NNExecutor* executor,
                                       NN_Tensor* inputs[], size_t input_count,
                                       NN_Tensor* outputs[],
                                       size_t output_count);

/// Queues a run and returns. The arrays are copied; the tensors must be left
/// alone until NN_OnRunDone, which must be set, is called on another thread.
/// `timeout` is in milliseconds from this call, and 0 or less means none.
/// `user_data` goes to the callbacks and must not be NULL.
OH_NN_ReturnCode OH_NNExecutor_RunAsync(OH_NNExecutor* executor,
                                        NN_Tensor* inputs[], size_t input_count,
                                        NN_Tensor* outputs[],
                                        size_t output_count, int32_t timeout,
                                        void* user_data);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // NEURAL_NETWORK_CORE_H
