#ifndef NNRT_DEVICE_CPU_TARGET_H_
#define NNRT_DEVICE_CPU_TARGET_H_

#include <cstdint>

#include "device/cpu/kernels/float/kernels.h"
#include "device/cpu/workers.h"
#include "neural_network_runtime/neural_network_runtime_type.h"

namespace nnrt::cpu {

// The machine and the options that a graph is compiled for.
struct Target {
  const Kernels* kernels = nullptr;
  int64_t l2_bytes = 0;
  ThreadSettings threads;
  OH_NN_Priority priority = OH_NN_PRIORITY_NONE;
  // Weights may be stored as float16.
  bool half_weights = false;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_TARGET_H_
