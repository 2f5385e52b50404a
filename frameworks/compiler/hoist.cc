#include <algorithm>

#include "frameworks/compiler/rules.h"
#include "frameworks/writer/narrow_weights.h"
#include "ops/control/control_flow.h"
#include "ops/inference.h"
#include "ops/nn/matmul.h"

namespace nnrt {

namespace {

// The Gather that gives `product` one step of a sequence, if that meets large
// constant weights.
const Node* StepUnder(const Graph& body, const Node& product) {
  if (product.type() != OH_NN_OPS_MATMUL ||
      AttrsOf<MatMulAttrs>(product).transpose_a ||
      body.tensors[product.inputs[0]].type != DataType::kFloat32 ||
      body.tensors[product.inputs[0]].shape.rank() < 2 ||
      !IsWorthKeepingNarrow(body.tensors[product.inputs[1]])) {
    return nullptr;
  }
  const auto gather = std::ranges::find_if(body.nodes, [&](const Node& node) {
    return node.type() == OH_NN_OPS_GATHER &&
           node.outputs[0] == product.inputs[0];
  });
  if (gather == body.nodes.end()) return nullptr;
  const Tensor& axis = body.tensors[gather->inputs[2]];
  return body.tensors[gather->inputs[1]].shape == Shape{} &&
                 axis.is_constant() && axis.View().Int(0) == 0
             ? &*gather
             : nullptr;
}

}  // namespace

TensorIds HoistProducts(Rewriter& graph, const Node& node) {
  if (node.type() != kOpLoop) return {};
  Node loop = node;
  Graph& body = loop.subgraphs[0];
  for (Node& product : body.nodes) {
    const Node* gather = StepUnder(body, product);
    if (gather == nullptr) continue;
    const auto position =
        std::ranges::find(body.inputs, gather->inputs[0]) - body.inputs.begin();
    if (position < std::ssize(loop.inputs) - loop.captures ||
        position == std::ssize(body.inputs)) {
      continue;
    }
    const TensorId weights = graph.AddTensor(body.tensors[product.inputs[1]]);
    const TensorId all = graph.Add(product.op, {loop.inputs[position], weights},
                                   {DataType::kFloat32})[0];
    loop.inputs.push_back(all);
    ++loop.captures;
    body.inputs.push_back(body.AddTensor(
        {.type = DataType::kFloat32, .shape = graph.shape(all)}));
    product = product.StandIn(
        gather->op, {body.inputs.back(), gather->inputs[1], gather->inputs[2]},
        product.outputs);
  }
  if (loop.captures == node.captures) return {};
  Prune(body);
  std::vector<DataType> types;
  for (const TensorId id : std::exchange(loop.outputs, {})) {
    types.push_back(graph.type(id));
  }
  return graph.Add(std::move(loop), types);
}

}  // namespace nnrt
