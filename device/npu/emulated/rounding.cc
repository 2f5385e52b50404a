#include "device/npu/emulated/rounding.h"

#include <cstdint>
#include <utility>

#include "ops/elementwise/convert.h"

namespace nnrt::emulated {

namespace {

TensorId AddLike(Graph& graph, TensorId id, DataType type) {
  return graph.AddTensor({.name = graph.tensors[id].name,
                          .type = type,
                          .shape = graph.tensors[id].shape,
                          .format = graph.tensors[id].format});
}

void AddCast(Graph& graph, const Node& origin, TensorId from, TensorId to) {
  static constexpr int32_t kHalf = OH_NN_FLOAT16;
  static constexpr int32_t kFloat = OH_NN_FLOAT32;
  const int32_t* code =
      graph.tensors[to].type == DataType::kFloat16 ? &kHalf : &kFloat;
  const TensorId type =
      graph.AddTensor({.type = DataType::kInt32,
                       .shape = {},
                       .data = {nullptr, code, sizeof *code}});
  graph.nodes.push_back(
      {CastBuilder::Make(), {from, type}, {to}, origin.index, origin.name});
}

}  // namespace

// FLOAT16 needs the cast too: the CPU kernels would pass it on in float32.
void RoundOutputsToFloat16(Graph& graph) {
  for (Node& node : std::exchange(graph.nodes, {})) {
    for (Graph& subgraph : node.subgraphs) RoundOutputsToFloat16(subgraph);
    const size_t position = graph.nodes.size();
    graph.nodes.push_back(node);
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const TensorId result = node.outputs[i];
      const DataType type = graph.tensors[result].type;
      if (type != DataType::kFloat32 && type != DataType::kFloat16) continue;
      const TensorId unrounded = AddLike(graph, result, type);
      graph.nodes[position].outputs[i] = unrounded;
      const TensorId half = type == DataType::kFloat16
                                ? result
                                : AddLike(graph, result, DataType::kFloat16);
      AddCast(graph, node, unrounded, half);
      if (half != result) AddCast(graph, node, half, result);
    }
  }
}

}  // namespace nnrt::emulated
