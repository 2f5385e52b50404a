#ifndef NNRT_FRAMEWORKS_COMPILER_NARROW_H_
#define NNRT_FRAMEWORKS_COMPILER_NARROW_H_

#include "graph/graph.h"

namespace nnrt {

// Smaller matrices save too little to be worth an extension operator.
inline bool IsWorthKeepingNarrow(const Tensor& weights) {
  return weights.is_constant() && weights.shape.rank() == 2 &&
         weights.shape.NumElements() >= (1 << 14);
}

// Products and lookups whose weights are only widened from FLOAT16 or 8 bits
// become BlockMatMul and BlockGather. It must come before inference, which
// would fold the widening. Gives whether it changed anything.
absl::StatusOr<bool> KeepWeightsNarrow(Graph& graph);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_NARROW_H_
