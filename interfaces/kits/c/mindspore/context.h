// Where and how a model runs. model.h has the rules that all calls share.
#ifndef MINDSPORE_CONTEXT_H
#define MINDSPORE_CONTEXT_H

// NOLINTBEGIN: a C interface, with C's names and style.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "status.h"
#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef void* OH_AI_ContextHandle;
typedef void* OH_AI_DeviceInfoHandle;

// Contexts

OH_AI_ContextHandle OH_AI_ContextCreate(void);

/// A context that a build was given goes with its model. This call may then
/// come before OH_AI_ModelDestroy, after it, or never.
void OH_AI_ContextDestroy(OH_AI_ContextHandle* context);

/// 2 by default. A build takes at most one for each core, and that many for a
/// number below 1.
void OH_AI_ContextSetThreadNum(OH_AI_ContextHandle context, int32_t thread_num);
int32_t OH_AI_ContextGetThreadNum(const OH_AI_ContextHandle context);

/// 0 for any cores, 1 for big ones and 2 for middle ones; another number counts
/// as 0. Threads are not bound, whatever the mode or the list.
void OH_AI_ContextSetThreadAffinityMode(OH_AI_ContextHandle context, int mode);
int OH_AI_ContextGetThreadAffinityMode(const OH_AI_ContextHandle context);
void OH_AI_ContextSetThreadAffinityCoreList(OH_AI_ContextHandle context,
                                            const int32_t* core_list,
                                            size_t core_num);

/// Gives a copy for the caller to free(), or NULL if the list is empty.
const int32_t* OH_AI_ContextGetThreadAffinityCoreList(
    const OH_AI_ContextHandle context, size_t* core_num);

/// It is kept, and has no effect.
void OH_AI_ContextSetEnableParallel(OH_AI_ContextHandle context,
                                    bool is_parallel);
bool OH_AI_ContextGetEnableParallel(const OH_AI_ContextHandle context);

/// The context takes the device info over. A build uses the first that is CPU
/// or NNRT.
void OH_AI_ContextAddDeviceInfo(OH_AI_ContextHandle context,
                                OH_AI_DeviceInfoHandle device_info);

// Devices. A setter does nothing to a type of device that lacks its setting.

OH_AI_DeviceInfoHandle OH_AI_DeviceInfoCreate(OH_AI_DeviceType device_type);
void OH_AI_DeviceInfoDestroy(OH_AI_DeviceInfoHandle* device_info);

/// The provider and its device are kept, and have no effect. Their getters give
/// a copy for the caller to free().
void OH_AI_DeviceInfoSetProvider(OH_AI_DeviceInfoHandle device_info,
                                 const char* provider);
const char* OH_AI_DeviceInfoGetProvider(
    const OH_AI_DeviceInfoHandle device_info);
void OH_AI_DeviceInfoSetProviderDevice(OH_AI_DeviceInfoHandle device_info,
                                       const char* device);
const char* OH_AI_DeviceInfoGetProviderDevice(
    const OH_AI_DeviceInfoHandle device_info);
OH_AI_DeviceType OH_AI_DeviceInfoGetDeviceType(
    const OH_AI_DeviceInfoHandle device_info);

/// For every type but KIRIN_NPU.
void OH_AI_DeviceInfoSetEnableFP16(OH_AI_DeviceInfoHandle device_info,
                                   bool is_fp16);
bool OH_AI_DeviceInfoGetEnableFP16(const OH_AI_DeviceInfoHandle device_info);

/// For KIRIN_NPU, where it is 3 by default. Other types give -1.
void OH_AI_DeviceInfoSetFrequency(OH_AI_DeviceInfoHandle device_info,
                                  int frequency);
int OH_AI_DeviceInfoGetFrequency(const OH_AI_DeviceInfoHandle device_info);

// NNRT devices, which are those of OH_NNDevice_GetAllDevicesID

NNRTDeviceDesc* OH_AI_GetAllNNRTDeviceDescs(size_t* num);

/// NULL for an index past the end.
NNRTDeviceDesc* OH_AI_GetElementOfNNRTDeviceDescs(NNRTDeviceDesc* descs,
                                                  size_t index);
void OH_AI_DestroyAllNNRTDeviceDescs(NNRTDeviceDesc** desc);
size_t OH_AI_GetDeviceIdFromNNRTDeviceDesc(const NNRTDeviceDesc* desc);
const char* OH_AI_GetNameFromNNRTDeviceDesc(const NNRTDeviceDesc* desc);
OH_AI_NNRTDeviceType OH_AI_GetTypeFromNNRTDeviceDesc(
    const NNRTDeviceDesc* desc);

/// These two choose the first device that matches, or give NULL.
OH_AI_DeviceInfoHandle OH_AI_CreateNNRTDeviceInfoByName(const char* name);
OH_AI_DeviceInfoHandle OH_AI_CreateNNRTDeviceInfoByType(
    OH_AI_NNRTDeviceType type);

/// 0, the default, is the first device.
void OH_AI_DeviceInfoSetDeviceId(OH_AI_DeviceInfoHandle device_info,
                                 size_t device_id);
size_t OH_AI_DeviceInfoGetDeviceId(const OH_AI_DeviceInfoHandle device_info);
void OH_AI_DeviceInfoSetPerformanceMode(OH_AI_DeviceInfoHandle device_info,
                                        OH_AI_PerformanceMode mode);
OH_AI_PerformanceMode OH_AI_DeviceInfoGetPerformanceMode(
    const OH_AI_DeviceInfoHandle device_info);
void OH_AI_DeviceInfoSetPriority(OH_AI_DeviceInfoHandle device_info,
                                 OH_AI_Priority priority);
OH_AI_Priority OH_AI_DeviceInfoGetPriority(
    const OH_AI_DeviceInfoHandle device_info);

/// Copies the value. The names are CachePath, CacheVersion and ModelName, whose
/// values are text, and BandMode, QuantBuffer and QuantConfigData, which go to
/// the driver. Another name, or a device that is not NNRT, gives ERROR.
OH_AI_Status OH_AI_DeviceInfoAddExtension(OH_AI_DeviceInfoHandle device_info,
                                          const char* name, const char* value,
                                          size_t value_size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // MINDSPORE_CONTEXT_H
