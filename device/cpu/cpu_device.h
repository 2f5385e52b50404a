#ifndef NNRT_DEVICE_CPU_CPU_DEVICE_H_
#define NNRT_DEVICE_CPU_CPU_DEVICE_H_

#include <memory>

#include "device/hal/device.h"

namespace nnrt::cpu {

// Runs every operator: on tuned kernels where it has them, and on the reference
// kernels otherwise.
std::shared_ptr<Device> CreateDevice();

struct ArenaSize {
  size_t bytes = 0;
  // False if planning stops at a subgraph, or at a shape that depends on data.
  bool complete = true;
};

// The memory for the intermediate tensors of one run, without running. The
// model is this device's, and its inputs are static.
absl::StatusOr<ArenaSize> MeasureArena(const PreparedModel& model);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_CPU_DEVICE_H_
