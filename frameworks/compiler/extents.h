#ifndef NNRT_FRAMEWORKS_COMPILER_EXTENTS_H_
#define NNRT_FRAMEWORKS_COMPILER_EXTENTS_H_

#include "graph/graph.h"

namespace nnrt {

// Exporters compute every shape from other shapes, which hides the extents that
// are fixed, and costs each new plan its time. This follows that arithmetic
// with a symbol for each dynamic extent. What proves fixed becomes a constant,
// as does the shape of a Reshape or Expand that only keeps its input's extents.
void SettleExtents(Graph& graph);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_EXTENTS_H_
