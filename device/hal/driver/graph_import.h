// From the C structs of nnrt/driver.h back to the runtime's types, for the
// adapter and for a driver that is built on the runtime's own devices.
#ifndef NNRT_DEVICE_HAL_DRIVER_GRAPH_IMPORT_H_
#define NNRT_DEVICE_HAL_DRIVER_GRAPH_IMPORT_H_

#include <cstdint>

#include "device/hal/device.h"
#include "graph/graph.h"
#include "nnrt/driver.h"

namespace nnrt::driver {

// Fails for a rank or a dimension that no shape may have.
absl::StatusOr<Shape> ImportShape(int32_t rank, const int64_t* dims);

// An input or output of an offline model, as a driver describes it.
absl::StatusOr<Tensor> ImportOperand(const NNRT_GraphTensor& tensor);

// For a graph that the runtime made, and so has inferred. Tensors and nodes
// keep their positions. Constants borrow their `data`: see `keeps_constants`.
absl::StatusOr<Graph> ImportGraph(const NNRT_Graph& graph);

CompileOptions ImportOptions(const NNRT_CompileOptions& options);

// What such a driver reports a failure as.
OH_NN_ReturnCode CodeOf(const absl::Status& failure);

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_DRIVER_GRAPH_IMPORT_H_
