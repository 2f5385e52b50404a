#ifndef NNRT_DEVICE_CPU_WEIGHTS_DEQUANTIZE_H_
#define NNRT_DEVICE_CPU_WEIGHTS_DEQUANTIZE_H_

#include "graph/graph.h"

namespace nnrt::cpu {

// Brings the quantised weights of layers on float32 to the float32 kernels.
// Convolutions keep theirs: see narrow_filters.h.
absl::Status DequantizeWeights(Graph& graph);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_WEIGHTS_DEQUANTIZE_H_
