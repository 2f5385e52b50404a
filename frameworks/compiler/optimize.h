#ifndef NNRT_FRAMEWORKS_COMPILER_OPTIMIZE_H_
#define NNRT_FRAMEWORKS_COMPILER_OPTIMIZE_H_

#include "graph/graph.h"

namespace nnrt {

// Rewrites an inferred graph into a cheaper one with the same meaning, up to
// rounding. A graph of standard operators gains no extension.
absl::Status Optimize(Graph& graph);

// For a device that runs every operator: also widens FLOAT16, and recognises
// the layers of transformers.
absl::Status OptimizeFully(Graph& graph);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_OPTIMIZE_H_
