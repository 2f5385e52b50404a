#ifndef NNRT_FRAMEWORKS_WRITER_NARROW_WEIGHTS_H_
#define NNRT_FRAMEWORKS_WRITER_NARROW_WEIGHTS_H_

#include "frameworks/writer/graph_writer.h"
#include "ops/nn/narrow.h"

namespace nnrt {

// Smaller matrices save too little to be worth an extension operator.
inline constexpr int64_t kLeastNarrowWeights = 1 << 14;

inline bool IsWorthKeepingNarrow(const Tensor& weights, int per_element = 1) {
  return weights.is_constant() && weights.shape.rank() == 2 &&
         weights.shape.NumElements() >= kLeastNarrowWeights / per_element;
}

inline bool HasLargeFilters(const GraphWriter& graph, const Node& node) {
  return node.type() == OH_NN_OPS_CONV2D &&
         graph.shape(node.inputs[1]).NumElements() >= kLeastNarrowWeights;
}

// The FLOAT32 matrix [rows, K] of constant codes, scales and zero points, as a
// lookup of all its rows. The compiler lets products read the codes themselves.
TensorId AddNarrowWeights(GraphWriter& graph, int64_t rows, TensorIds operands,
                          const NarrowAttrs& attrs);

// Whether `node`, which may be null, is such a lookup.
bool IsAllRows(const GraphWriter& graph, const Node* node);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_WRITER_NARROW_WEIGHTS_H_
