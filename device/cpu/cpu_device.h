#ifndef NNRT_DEVICE_CPU_CPU_DEVICE_H_
#define NNRT_DEVICE_CPU_CPU_DEVICE_H_

#include <cstdint>
#include <memory>

#include "device/hal/device.h"

namespace nnrt::cpu {

// Runs every operator: on tuned kernels where it has them, and on the reference
// kernels otherwise.
std::shared_ptr<Device> CreateDevice();

// The same, but it cuts its work as for an L2 cache of this size. With a small
// one, tests reach on small tensors what otherwise takes large ones.
std::shared_ptr<Device> CreateDeviceForCache(int64_t l2_bytes);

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
