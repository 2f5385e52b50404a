#ifndef NNRT_DEVICE_CPU_OPERATORS_PICK_H_
#define NNRT_DEVICE_CPU_OPERATORS_PICK_H_

#include <cstdint>

#include "device/cpu/plan.h"

namespace nnrt::cpu {

// y[outer][i] = x[outer][sources[i]], in rows of any type. The sources are
// int64_t, and below the extent.
struct PickTask {
  absl::Status operator()(const Frame& frame) const;

  Ref x;
  Ref sources;
  Ref y;
  int64_t outer;
  int64_t extent;
  int64_t count;
  int64_t row_bytes;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_PICK_H_
