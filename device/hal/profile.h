#ifndef NNRT_DEVICE_HAL_PROFILE_H_
#define NNRT_DEVICE_HAL_PROFILE_H_

#include <chrono>
#include <vector>

#include "graph/graph.h"

namespace nnrt {

// One piece of a run: a node, with any that the device fused into it.
struct ProfileEntry {
  // It lives as long as the PreparedModel.
  const Node* node = nullptr;
  // How the device did it: "winograd 4x4".
  const char* kernel = "";
  Shape output;
  double flops = 0;
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::time_point end;
};

using Profile = std::vector<ProfileEntry>;

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_PROFILE_H_
