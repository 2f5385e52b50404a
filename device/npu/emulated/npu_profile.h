// What the emulated NPU can do, as a profile file describes it. docs/devices.md
// has the format.
#ifndef NNRT_DEVICE_NPU_EMULATED_NPU_PROFILE_H_
#define NNRT_DEVICE_NPU_EMULATED_NPU_PROFILE_H_

#include <set>
#include <string>

#include "graph/data_type.h"
#include "graph/graph.h"
#include "graph/status.h"
#include "nnrt/driver.h"

namespace nnrt::emulated {

struct NpuProfile {
  // Why the device cannot run the node; empty if it can.
  std::string Refusal(const NNRT_Graph& graph, const NNRT_Node& node) const;

  std::string name;
  std::set<OpType> operators;
  std::set<DataType> types;
  bool extension_parameters = false;
  bool static_shapes = false;
  bool float16_rounding = false;
};

// A plausible NPU of a phone.
NpuProfile DefaultProfile();

// The default, with what the file changes.
absl::StatusOr<NpuProfile> LoadProfile(const std::string& path);

}  // namespace nnrt::emulated

#endif  // NNRT_DEVICE_NPU_EMULATED_NPU_PROFILE_H_
