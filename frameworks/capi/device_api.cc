#include "frameworks/capi/boundary.h"
#include "frameworks/runtime/devices.h"
#include "frameworks/runtime/errors.h"
#include "neural_network_runtime/neural_network_core.h"

namespace nnrt::capi {

#pragma GCC visibility push(default)
extern "C" {

OH_NN_ReturnCode OH_NNDevice_GetAllDevicesID(const size_t** ids,
                                             uint32_t* count) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(ids, count);
    NNRT_RETURN_IF_ERROR(CheckCleared("ids", *ids));
    const absl::Span<const size_t> listed = Devices().listed_ids();
    if (!listed.empty()) *ids = listed.data();
    *count = static_cast<uint32_t>(listed.size());
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNDevice_GetName(size_t device_id, const char** name) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(name);
    NNRT_RETURN_IF_ERROR(CheckCleared("name", *name));
    NNRT_ASSIGN_OR_RETURN(const auto* device, Devices().FindById(device_id));
    *name = device->info.name.c_str();
    return absl::OkStatus();
  });
}

OH_NN_ReturnCode OH_NNDevice_GetType(size_t device_id, OH_NN_DeviceType* type) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(type);
    NNRT_ASSIGN_OR_RETURN(
        const auto* device,
        OrReturnCode(Devices().FindById(device_id), OH_NN_INVALID_PARAMETER));
    *type = device->info.type;
    return absl::OkStatus();
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi
