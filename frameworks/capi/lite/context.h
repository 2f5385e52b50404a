#ifndef NNRT_FRAMEWORKS_CAPI_LITE_CONTEXT_H_
#define NNRT_FRAMEWORKS_CAPI_LITE_CONTEXT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "frameworks/capi/lite/handles.h"
#include "mindspore/context.h"

namespace nnrt::capi::ai {

struct DeviceInfo final : Object {
  int32_t type = OH_AI_DEVICETYPE_CPU;
  std::string provider;
  std::string provider_device;
  int frequency = -1;
  // Its part of a build's.
  lite::Settings settings;
};

struct Context final : Object {
  int32_t threads = 2;
  int affinity_mode = 0;
  std::vector<int32_t> cores;
  bool is_parallel = false;
  // In the order of preference.
  std::vector<std::shared_ptr<DeviceInfo>> devices;
};

}  // namespace nnrt::capi::ai

#endif  // NNRT_FRAMEWORKS_CAPI_LITE_CONTEXT_H_
