#ifndef NNRT_FRAMEWORKS_COMPILER_OPTIMIZE_H_
#define NNRT_FRAMEWORKS_COMPILER_OPTIMIZE_H_

#include "graph/graph.h"

namespace nnrt {

// Rewrites an inferred graph into a cheaper one with the same meaning, up to
// rounding, unless that has been done. The only extension operators that it
// brings in are those of decompose.h.
absl::Status Optimize(Graph& graph);

// Also moves FLOAT16 arithmetic to FLOAT32.
absl::Status OptimizeWidely(Graph& graph);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_OPTIMIZE_H_
