// Branches and loops, whose bodies get all that they read as operands.
#ifndef NNRT_FRAMEWORKS_IMPORT_FLAT_CONTROL_H_
#define NNRT_FRAMEWORKS_IMPORT_FLAT_CONTROL_H_

#include "absl/functional/function_ref.h"
#include "frameworks/writer/graph_writer.h"

namespace nnrt::flat {

// Writes a body, from its operands to its results.
using BodyWriter =
    absl::FunctionRef<TensorIds(GraphWriter& body, const TensorIds& operands)>;

TensorIds AddIf(GraphWriter& graph, TensorId condition,
                const TensorIds& operands, BodyWriter then,
                BodyWriter otherwise);

// As the Loop operator: the operands are the iteration's number and the states,
// of which the first is the condition. The results are the next states, and any
// slices to stack.
TensorIds AddLoop(GraphWriter& graph, TensorId trips, const TensorIds& states,
                  BodyWriter write);

}  // namespace nnrt::flat

#endif  // NNRT_FRAMEWORKS_IMPORT_FLAT_CONTROL_H_
