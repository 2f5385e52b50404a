#ifndef NNRT_FRAMEWORKS_COMPILER_NARROW_H_
#define NNRT_FRAMEWORKS_COMPILER_NARROW_H_

#include "graph/graph.h"

namespace nnrt {

// Products and lookups whose weights are only widened from a narrow format
// become BlockMatMul and BlockGather. It must come before inference, which
// would fold the widening. Gives whether it changed anything.
absl::StatusOr<bool> KeepWeightsNarrow(Graph& graph);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_NARROW_H_
