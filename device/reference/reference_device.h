#ifndef NNRT_DEVICE_REFERENCE_REFERENCE_DEVICE_H_
#define NNRT_DEVICE_REFERENCE_REFERENCE_DEVICE_H_

#include <functional>
#include <memory>

#include "device/hal/device.h"
#include "ops/op_view.h"

namespace nnrt::reference {

// Runs a graph node by node on the plain kernels, with no fusion and no plan:
// slow, and the oracle for every other device.
std::shared_ptr<Device> CreateDevice();

// Sees each node, those of subgraphs too, before and after it is computed.
// Before, the outputs are inferred and have no data.
using Observer = std::function<void(const OpView& op, bool is_computed)>;

// The device's execution of an inferred graph, which must outlive it.
std::unique_ptr<Execution> CreateObservedExecution(const Graph& graph,
                                                   Observer observer);

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_REFERENCE_DEVICE_H_
