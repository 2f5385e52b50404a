#ifndef NNRT_DEVICE_NPU_EMULATED_ROUNDING_H_
#define NNRT_DEVICE_NPU_EMULATED_ROUNDING_H_

#include "graph/graph.h"

namespace nnrt::emulated {

// Makes each node of an inferred graph round its FLOAT32 and FLOAT16 results to
// float16, in which a value past 65,504 becomes infinity.
void RoundOutputsToFloat16(Graph& graph);

}  // namespace nnrt::emulated

#endif  // NNRT_DEVICE_NPU_EMULATED_ROUNDING_H_
