// Composite operators have a formula in others, for devices that lack them.
#ifndef NNRT_FRAMEWORKS_COMPILER_DECOMPOSE_H_
#define NNRT_FRAMEWORKS_COMPILER_DECOMPOSE_H_

#include <vector>

#include "graph/graph.h"

namespace nnrt {

// Subgraphs count too.
bool HasComposite(const Graph& graph);

// Writes out the composite operators at or inside the nodes that a device
// refuses. `support` is its answer for the inferred graph.
absl::Status Decompose(Graph& graph, const std::vector<absl::Status>& support);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_DECOMPOSE_H_
