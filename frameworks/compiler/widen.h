#ifndef NNRT_FRAMEWORKS_COMPILER_WIDEN_H_
#define NNRT_FRAMEWORKS_COMPILER_WIDEN_H_

#include "graph/graph.h"

namespace nnrt {

// Does all FLOAT16 arithmetic of an inferred graph in FLOAT32, and passes its
// results on unrounded. Only the graph's outputs are rounded, and what the
// model itself casts to FLOAT16 and then compares or casts on. Elements that
// are only moved stay narrow. Gives whether it changed anything.
absl::StatusOr<bool> WidenFloat16(Graph& graph);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_WIDEN_H_
