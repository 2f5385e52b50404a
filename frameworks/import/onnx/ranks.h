// Nodes whose translation depends on a rank that only a run tells.
#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_RANKS_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_RANKS_H_

#include "frameworks/import/onnx/scope.h"

namespace nnrt::onnx {

// `x`, of which each run checks that it has this rank.
TensorId WithKnownRank(GraphWriter& graph, TensorId x, int rank);

// Converts the node for each rank that it can take for the input `unranked`,
// and lets each run choose among the results.
absl::StatusOr<TensorIds> ConvertByRank(const Scope& scope, wire::Node& source,
                                        const TensorIds& inputs,
                                        TensorId unranked);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_RANKS_H_
