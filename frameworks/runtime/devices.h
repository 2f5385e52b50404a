#ifndef NNRT_FRAMEWORKS_RUNTIME_DEVICES_H_
#define NNRT_FRAMEWORKS_RUNTIME_DEVICES_H_

#include "device/hal/registry.h"

namespace nnrt {

// The devices of this process, as NNRT_DEVICES lists them at the first call.
const DeviceRegistry& Devices();

// Makes Devices() return `registry`, or the real ones again if it is null.
void SetDevicesForTesting(const DeviceRegistry* registry);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_DEVICES_H_
