#include "device/cpu/weights/dequantize.h"

#include <map>
#include <utility>

#include "device/cpu/operators/lowering.h"
#include "device/reference/domain.h"
#include "ops/extension_types.h"
#include "ops/inference.h"

namespace nnrt::cpu {

namespace {

bool HasQuantizedWeights(const Graph& graph, const Node& node) {
  const Lowering* lowering = FindLowering(graph, node);
  if (lowering == nullptr || lowering->packing == nullptr ||
      node.type() >= kFirstExtensionOp || node.type() == OH_NN_OPS_CONV2D ||
      node.type() == OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE) {
    return false;
  }
  const Tensor& weights = graph.tensors[node.inputs[1]];
  return graph.tensors[node.inputs[0]].type == DataType::kFloat32 &&
         weights.is_quantized() && weights.is_constant();
}

}  // namespace

absl::Status DequantizeWeights(Graph& graph) {
  // By the weights and their axis of channels.
  std::map<std::pair<TensorId, int>, TensorId> done;
  for (Node& node : graph.nodes) {
    for (Graph& subgraph : node.subgraphs) {
      NNRT_RETURN_IF_ERROR(DequantizeWeights(subgraph));
    }
    if (!HasQuantizedWeights(graph, node)) continue;
    const Tensor& weights = graph.tensors[node.inputs[1]];
    const TensorView inputs[] = {graph.tensors[node.inputs[0]].View(),
                                 weights.View()};
    const int axis = BuilderOf(node).ChannelAxis({graph, node, inputs, {}}, 1);
    const auto [entry, is_new] = done.try_emplace({node.inputs[1], axis});
    if (is_new) {
      OutputBuffer reals;
      NNRT_RETURN_IF_ERROR(reals.Claim({DataType::kFloat32, weights.shape}));
      reference::Dequantize(inputs[1], axis, reals.view().As<float>());
      entry->second = graph.AddTensor({.name = weights.name,
                                       .type = DataType::kFloat32,
                                       .shape = weights.shape,
                                       .data = reals.Release(),
                                       .format = weights.format});
    }
    node.inputs[1] = entry->second;
  }
  Prune(graph);
  return absl::OkStatus();
}

}  // namespace nnrt::cpu
