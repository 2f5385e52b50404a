#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <new>

#include "frameworks/capi/lite/context.h"
#include "neural_network_runtime/neural_network_core.h"

struct NNRTDeviceDesc {
  size_t id = 0;
  const char* name = nullptr;
  OH_NN_DeviceType type = OH_NN_OTHERS;
  // How many the array has from this one on.
  size_t remaining = 0;
};

namespace nnrt::capi::ai {

namespace {

using Made = absl::StatusOr<std::shared_ptr<Object>>;

constexpr int kLastAffinityMode = 2;
constexpr int kDefaultFrequency = 3;
constexpr absl::string_view kExtensions[] = {
    lite::kCachePath, lite::kCacheVersion, "ModelName",
    "BandMode",       "QuantBuffer",       "QuantConfigData"};

// Apps free what the getters of lists and texts give them.
template <typename T>
T* CopyForApp(const T* values, size_t count) {
  if (count == 0) return nullptr;
  auto* copy = static_cast<T*>(std::malloc(count * sizeof(T)));
  if (copy == nullptr) throw std::bad_alloc();
  std::copy_n(values, count, copy);
  return copy;
}

void SetText(const char* function, const void* handle,
             std::string DeviceInfo::*field, const char* text) {
  With<DeviceInfo>(function, handle, [&](DeviceInfo& info) {
    if (text == nullptr) return NullError("the text");
    info.*field = text;
    return absl::OkStatus();
  });
}

const char* GetText(const char* function, const void* handle,
                    std::string DeviceInfo::*field) {
  return Read<DeviceInfo, const char*>(
      function, handle, nullptr, [&](const DeviceInfo& info) {
        return CopyForApp((info.*field).c_str(), (info.*field).size() + 1);
      });
}

// For a setting that only devices of `type` have.
void Configure(const char* function, const void* handle, OH_AI_DeviceType type,
               absl::FunctionRef<void(DeviceInfo&)> change) {
  With<DeviceInfo>(function, handle, [&](DeviceInfo& info) {
    if (info.type != type) {
      return InvalidError("expected a device of type ", type, ", found ",
                          info.type);
    }
    change(info);
    return absl::OkStatus();
  });
}

template <typename T>
T GetSetting(const char* function, const void* handle,
             T lite::Settings::*field) {
  return Read<DeviceInfo>(function, handle, T(), [&](const DeviceInfo& info) {
    return info.settings.*field;
  });
}

Made NewDeviceInfo(int32_t type, size_t device_id = 0) {
  if (type != OH_AI_DEVICETYPE_NNRT &&
      (type < 0 || type > OH_AI_DEVICETYPE_KIRIN_NPU)) {
    return InvalidError(type, " is not a type of device");
  }
  auto info = Create<DeviceInfo>();
  info->type = type;
  if (type == OH_AI_DEVICETYPE_NNRT) info->settings.device_id = device_id;
  if (type == OH_AI_DEVICETYPE_KIRIN_NPU) info->frequency = kDefaultFrequency;
  return info;
}

absl::StatusOr<std::vector<NNRTDeviceDesc>> ListDevices() {
  const size_t* ids = nullptr;
  uint32_t count = 0;
  bool ok = OH_NNDevice_GetAllDevicesID(&ids, &count) == OH_NN_SUCCESS;
  std::vector<NNRTDeviceDesc> descs(count);
  for (size_t i = 0; ok && i < count; ++i) {
    descs[i] = {.id = ids[i], .remaining = count - i};
    ok = OH_NNDevice_GetName(ids[i], &descs[i].name) == OH_NN_SUCCESS &&
         OH_NNDevice_GetType(ids[i], &descs[i].type) == OH_NN_SUCCESS;
  }
  if (!ok) return absl::InternalError(NNRT_GetLastError());
  return descs;
}

void* FirstDevice(const char* function,
                  absl::FunctionRef<bool(const NNRTDeviceDesc&)> matches) {
  return NewHandle(function, [&]() -> Made {
    NNRT_ASSIGN_OR_RETURN(const auto descs, ListDevices());
    const auto found = std::ranges::find_if(descs, matches);
    if (found == descs.end()) return InvalidError("no listed device matches");
    return NewDeviceInfo(OH_AI_DEVICETYPE_NNRT, found->id);
  });
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

OH_AI_ContextHandle OH_AI_ContextCreate() {
  return NewHandle(__func__, [] { return Create<Context>(); });
}

void OH_AI_ContextDestroy(OH_AI_ContextHandle* context) {
  Release<Context>(context);
}

void OH_AI_ContextSetThreadNum(OH_AI_ContextHandle context,
                               int32_t thread_num) {
  Write(__func__, context, &Context::threads, thread_num);
}

int32_t OH_AI_ContextGetThreadNum(OH_AI_ContextHandle context) {
  return Read<Context>(__func__, context, 0, &Context::threads);
}

void OH_AI_ContextSetThreadAffinityMode(OH_AI_ContextHandle context, int mode) {
  Write(__func__, context, &Context::affinity_mode,
        mode < 0 || mode > kLastAffinityMode ? 0 : mode);
}

int OH_AI_ContextGetThreadAffinityMode(OH_AI_ContextHandle context) {
  return Read<Context>(__func__, context, 0, &Context::affinity_mode);
}

void OH_AI_ContextSetThreadAffinityCoreList(OH_AI_ContextHandle context,
                                            const int32_t* core_list,
                                            size_t core_num) {
  With<Context>(__func__, context, [&](Context& object) {
    if (core_list == nullptr) return NullError("'core_list'");
    object.cores.assign(core_list, core_list + core_num);
    return absl::OkStatus();
  });
}

const int32_t* OH_AI_ContextGetThreadAffinityCoreList(
    OH_AI_ContextHandle context, size_t* core_num) {
  if (core_num == nullptr) return nullptr;
  *core_num = 0;
  return Read<Context, const int32_t*>(
      __func__, context, nullptr, [&](const Context& object) {
        const auto* copy = CopyForApp(object.cores.data(), object.cores.size());
        *core_num = object.cores.size();
        return copy;
      });
}

void OH_AI_ContextSetEnableParallel(OH_AI_ContextHandle context,
                                    bool is_parallel) {
  Write(__func__, context, &Context::is_parallel, is_parallel);
}

bool OH_AI_ContextGetEnableParallel(OH_AI_ContextHandle context) {
  return Read<Context>(__func__, context, false, &Context::is_parallel);
}

void OH_AI_ContextAddDeviceInfo(OH_AI_ContextHandle context,
                                OH_AI_DeviceInfoHandle device_info) {
  With<Context>(__func__, context, [&](Context& object) {
    auto info = Lookup<DeviceInfo>(device_info);
    if (info == nullptr) return NullError("'device_info'");
    object.devices.emplace_back(std::move(info))->TakeFromApp();
    return absl::OkStatus();
  });
}

OH_AI_DeviceInfoHandle OH_AI_DeviceInfoCreate(OH_AI_DeviceType device_type) {
  return NewHandle(__func__,
                   [&] { return NewDeviceInfo(RawValue(device_type)); });
}

void OH_AI_DeviceInfoDestroy(OH_AI_DeviceInfoHandle* device_info) {
  Release<DeviceInfo>(device_info);
}

void OH_AI_DeviceInfoSetProvider(OH_AI_DeviceInfoHandle device_info,
                                 const char* provider) {
  SetText(__func__, device_info, &DeviceInfo::provider, provider);
}

const char* OH_AI_DeviceInfoGetProvider(OH_AI_DeviceInfoHandle device_info) {
  return GetText(__func__, device_info, &DeviceInfo::provider);
}

void OH_AI_DeviceInfoSetProviderDevice(OH_AI_DeviceInfoHandle device_info,
                                       const char* device) {
  SetText(__func__, device_info, &DeviceInfo::provider_device, device);
}

const char* OH_AI_DeviceInfoGetProviderDevice(
    OH_AI_DeviceInfoHandle device_info) {
  return GetText(__func__, device_info, &DeviceInfo::provider_device);
}

OH_AI_DeviceType OH_AI_DeviceInfoGetDeviceType(
    OH_AI_DeviceInfoHandle device_info) {
  return static_cast<OH_AI_DeviceType>(Read<DeviceInfo, int32_t>(
      __func__, device_info, OH_AI_DEVICETYPE_INVALID, &DeviceInfo::type));
}

void OH_AI_DeviceInfoSetEnableFP16(OH_AI_DeviceInfoHandle device_info,
                                   bool is_fp16) {
  With<DeviceInfo>(__func__, device_info, [&](DeviceInfo& info) {
    info.settings.float16 = is_fp16 && info.type != OH_AI_DEVICETYPE_KIRIN_NPU;
  });
}

bool OH_AI_DeviceInfoGetEnableFP16(OH_AI_DeviceInfoHandle device_info) {
  return GetSetting(__func__, device_info, &lite::Settings::float16);
}

void OH_AI_DeviceInfoSetFrequency(OH_AI_DeviceInfoHandle device_info,
                                  int frequency) {
  Configure(__func__, device_info, OH_AI_DEVICETYPE_KIRIN_NPU,
            [&](DeviceInfo& info) { info.frequency = frequency; });
}

int OH_AI_DeviceInfoGetFrequency(OH_AI_DeviceInfoHandle device_info) {
  return Read<DeviceInfo>(__func__, device_info, -1, &DeviceInfo::frequency);
}

NNRTDeviceDesc* OH_AI_GetAllNNRTDeviceDescs(size_t* num) {
  NNRTDeviceDesc* array = nullptr;
  Call(__func__, [&]() -> absl::Status {
    if (num == nullptr) return NullError("'num'");
    *num = 0;
    NNRT_ASSIGN_OR_RETURN(const auto descs, ListDevices());
    array = CopyForApp(descs.data(), descs.size());
    *num = descs.size();
    return absl::OkStatus();
  });
  return array;
}

NNRTDeviceDesc* OH_AI_GetElementOfNNRTDeviceDescs(NNRTDeviceDesc* descs,
                                                  size_t index) {
  return descs != nullptr && index < descs->remaining ? descs + index : nullptr;
}

void OH_AI_DestroyAllNNRTDeviceDescs(NNRTDeviceDesc** desc) {
  if (desc != nullptr) std::free(std::exchange(*desc, nullptr));
}

size_t OH_AI_GetDeviceIdFromNNRTDeviceDesc(const NNRTDeviceDesc* desc) {
  return desc != nullptr ? desc->id : 0;
}

const char* OH_AI_GetNameFromNNRTDeviceDesc(const NNRTDeviceDesc* desc) {
  return desc != nullptr ? desc->name : nullptr;
}

OH_AI_NNRTDeviceType OH_AI_GetTypeFromNNRTDeviceDesc(
    const NNRTDeviceDesc* desc) {
  return desc != nullptr ? static_cast<OH_AI_NNRTDeviceType>(desc->type)
                         : OH_AI_NNRTDEVICE_OTHERS;
}

OH_AI_DeviceInfoHandle OH_AI_CreateNNRTDeviceInfoByName(const char* name) {
  return FirstDevice(__func__, [&](const NNRTDeviceDesc& desc) {
    return name != nullptr && std::strcmp(desc.name, name) == 0;
  });
}

OH_AI_DeviceInfoHandle OH_AI_CreateNNRTDeviceInfoByType(
    OH_AI_NNRTDeviceType type) {
  return FirstDevice(__func__, [&](const NNRTDeviceDesc& desc) {
    return RawValue(desc.type) == RawValue(type);
  });
}

void OH_AI_DeviceInfoSetDeviceId(OH_AI_DeviceInfoHandle device_info,
                                 size_t device_id) {
  Configure(__func__, device_info, OH_AI_DEVICETYPE_NNRT,
            [&](DeviceInfo& info) { info.settings.device_id = device_id; });
}

size_t OH_AI_DeviceInfoGetDeviceId(OH_AI_DeviceInfoHandle device_info) {
  return GetSetting(__func__, device_info, &lite::Settings::device_id)
      .value_or(0);
}

void OH_AI_DeviceInfoSetPerformanceMode(OH_AI_DeviceInfoHandle device_info,
                                        OH_AI_PerformanceMode mode) {
  Configure(__func__, device_info, OH_AI_DEVICETYPE_NNRT,
            [&](DeviceInfo& info) {
              info.settings.performance_mode = RawValue(mode);
            });
}

OH_AI_PerformanceMode OH_AI_DeviceInfoGetPerformanceMode(
    OH_AI_DeviceInfoHandle device_info) {
  return static_cast<OH_AI_PerformanceMode>(
      GetSetting(__func__, device_info, &lite::Settings::performance_mode));
}

void OH_AI_DeviceInfoSetPriority(OH_AI_DeviceInfoHandle device_info,
                                 OH_AI_Priority priority) {
  Configure(
      __func__, device_info, OH_AI_DEVICETYPE_NNRT,
      [&](DeviceInfo& info) { info.settings.priority = RawValue(priority); });
}

OH_AI_Priority OH_AI_DeviceInfoGetPriority(OH_AI_DeviceInfoHandle device_info) {
  return static_cast<OH_AI_Priority>(
      GetSetting(__func__, device_info, &lite::Settings::priority));
}

OH_AI_Status OH_AI_DeviceInfoAddExtension(OH_AI_DeviceInfoHandle device_info,
                                          const char* name, const char* value,
                                          size_t value_size) {
  return With<DeviceInfo>(__func__, device_info, [&](DeviceInfo& info) {
    if (name == nullptr) return NullError("'name'");
    if (value == nullptr) return NullError("'value'");
    if (info.type != OH_AI_DEVICETYPE_NNRT) {
      return InvalidError("only an NNRT device has extensions");
    }
    if (std::ranges::count(kExtensions, name) == 0) {
      return InvalidError("there is no extension \"", name, "\"");
    }
    info.settings.extensions.insert_or_assign(name,
                                              std::string(value, value_size));
    return absl::OkStatus();
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi::ai
