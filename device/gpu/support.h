// Which nodes the driver takes, and which of them the host works out while it
// plans: those that decide shapes, and the arithmetic on shapes.
#ifndef NNRT_DEVICE_GPU_SUPPORT_H_
#define NNRT_DEVICE_GPU_SUPPORT_H_

#include <optional>
#include <string>
#include <vector>

#include "device/gpu/vulkan/adapter.h"
#include "graph/graph.h"

namespace nnrt::gpu {

// How the device keeps elements of that type; none if it cannot.
std::optional<DataType> StorageFor(DataType type);

// For each node, why the driver cannot run it, or an empty text.
std::vector<std::string> FindRefusals(const Graph& graph,
                                      const Adapter& adapter);

// By tensor, whether planning needs its value.
std::vector<bool> FindHostValues(const Graph& graph);

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_SUPPORT_H_
