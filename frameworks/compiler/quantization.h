#ifndef NNRT_FRAMEWORKS_COMPILER_QUANTIZATION_H_
#define NNRT_FRAMEWORKS_COMPILER_QUANTIZATION_H_

#include "graph/graph.h"

namespace nnrt {

// Turns each operator between DequantizeLinear and QuantizeLinear nodes with
// constant scales into the standard operator on quantised tensors. Weights that
// no such operator takes become floats. It runs after the layout pass.
absl::Status FoldQuantization(Graph& graph);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_QUANTIZATION_H_
