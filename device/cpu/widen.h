#ifndef NNRT_DEVICE_CPU_WIDEN_H_
#define NNRT_DEVICE_CPU_WIDEN_H_

#include "graph/graph.h"

namespace nnrt::cpu {

// Brings float16 arithmetic, and quantised weights under float activations, to
// the float32 kernels. A float16 result is rounded only where something other
// than more arithmetic reads it.
absl::Status WidenToFloat32(Graph& graph);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_WIDEN_H_
