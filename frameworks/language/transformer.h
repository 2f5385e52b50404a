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
  // Matrices are Buffer::Deferred.
  bool defers = false;
  // Any thread may call it, with the share of the weights that it has just
  // read. An error ends the reading.
  std::function<absl::Status(double)> on_read;
};

// Fails for a tensor that is missing, has another shape, or has no use.
absl::StatusOr<Graph> BuildTransformer(Checkpoint checkpoint,
                                       const TransformerOptions& options);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_TRANSFORMER_H_
