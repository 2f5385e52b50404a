// Runs the parts of a graph, one after another, as one model.
#ifndef NNRT_FRAMEWORKS_RUNTIME_SPLIT_MODEL_H_
#define NNRT_FRAMEWORKS_RUNTIME_SPLIT_MODEL_H_

#include <memory>
#include <vector>

#include "frameworks/compiler/partition.h"
#include "frameworks/runtime/compiled_model.h"
#include "frameworks/runtime/split_cache.h"

namespace nnrt {

struct CompiledPart {
  Part part;
  std::shared_ptr<const CompiledModel> model;
  // As in its Cutout.
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
};

// `parts` are all of `graph`, in their order. Tensors pass between them in
// memory that `device` allocates. `findings` go into the model's cache.
std::unique_ptr<PreparedModel> JoinParts(const Graph& graph,
                                         std::shared_ptr<const Device> device,
                                         std::vector<CompiledPart> parts,
                                         SplitFindings findings);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_SPLIT_MODEL_H_
