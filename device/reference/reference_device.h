#ifndef NNRT_DEVICE_REFERENCE_REFERENCE_DEVICE_H_
#define NNRT_DEVICE_REFERENCE_REFERENCE_DEVICE_H_

#include <memory>

#include "device/hal/device.h"

namespace nnrt::reference {

// Runs a graph node by node on the plain kernels, with no fusion and no plan:
// slow, and the oracle for every other device.
std::shared_ptr<Device> CreateDevice();

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_REFERENCE_DEVICE_H_
