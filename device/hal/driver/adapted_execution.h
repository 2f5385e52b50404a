// A driver's execution and states behind the HAL.
#ifndef NNRT_DEVICE_HAL_DRIVER_ADAPTED_EXECUTION_H_
#define NNRT_DEVICE_HAL_DRIVER_ADAPTED_EXECUTION_H_

#include <memory>

#include "device/hal/device.h"
#include "device/hal/driver/contract.h"
#include "nnrt/driver.h"

namespace nnrt::driver {

// All three outlive the result.
absl::StatusOr<std::unique_ptr<Execution>> AdaptExecution(
    const NNRT_Driver& table, void* model, const Interface& interface);

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_DRIVER_ADAPTED_EXECUTION_H_
