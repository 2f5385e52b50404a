// The second stage of validation: types and shapes, node by node.
#ifndef NNRT_OPS_INFERENCE_H_
#define NNRT_OPS_INFERENCE_H_

#include <cstddef>
#include <vector>

#include "absl/types/span.h"
#include "graph/graph.h"
#include "ops/op_view.h"

namespace nnrt {

// Checks a node's operands and sets its outputs' types and shapes, which must
// agree with the declared ones. The error names the node.
absl::Status InferNode(const OpView& op);

// Whether the values that a node reads are all known, and its outputs static.
bool CanEvaluate(const OpView& op);

// Computes the outputs of an inferred node, whose `data` it is given.
using Evaluator = absl::Status (*)(const OpView& op);

// Infers `node`, whose inputs' tensors are inferred, and records the results in
// the graph's tensors. Returns true if the outputs became constants, so that
// the node is not needed. Without `evaluate`, they never do.
absl::StatusOr<bool> InferAndFold(Graph& graph, Node& node, Evaluator evaluate);

// Validates a whole graph, subgraphs included: sorts the nodes, infers every
// tensor, and replaces the nodes that depend only on constants by their values.
absl::Status InferGraph(Graph& graph, Evaluator evaluate);

// RemoveDeadNodes, keeping the operators that have a side effect.
void Prune(Graph& graph);

}  // namespace nnrt

#endif  // NNRT_OPS_INFERENCE_H_
