// A checkpoint as a graph of ordinary operators.
#ifndef NNRT_FRAMEWORKS_LANGUAGE_TRANSFORMER_H_
#define NNRT_FRAMEWORKS_LANGUAGE_TRANSFORMER_H_

#include <functional>

#include "frameworks/language/checkpoint.h"
#include "graph/graph.h"

namespace nnrt::language {

struct TransformerOptions {
  // For matrices of floats.
  BlockFormat quantize = BlockFormat::kNone;
  // kUnknown takes FLOAT16 for weights in blocks, and otherwise FLOAT32.
  DataType cache_type = DataType::kUnknown;
};

// Large matrices are Buffer::Deferred. Fails for a tensor that is missing, has
// another shape, or has no use.
absl::StatusOr<Graph> BuildTransformer(Checkpoint checkpoint,
                                       const TransformerOptions& options);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_TRANSFORMER_H_
