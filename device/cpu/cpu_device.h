#ifndef NNRT_DEVICE_CPU_CPU_DEVICE_H_
#define NNRT_DEVICE_CPU_CPU_DEVICE_H_

#include <memory>

#include "device/hal/device.h"

namespace nnrt::cpu {

// Runs every operator: on tuned kernels where it has them, and on the reference
// kernels otherwise.
std::shared_ptr<Device> CreateDevice();

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_CPU_DEVICE_H_
