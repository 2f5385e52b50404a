#include "device/cpu/widen.h"

#include <algorithm>

#include "device/cpu/operators/lowering.h"
#include "device/reference/domain.h"
#include "device/reference/evaluate.h"
#include "ops/elementwise/convert.h"
#include "ops/extension_types.h"
#include "ops/inference.h"

namespace nnrt::cpu {

namespace {

class Widener {
 public:
  explicit Widener(Graph& graph)
      : graph_(graph), twins_(graph.tensors.size(), kNoTensor) {}

  absl::Status Run() {
    for (Node& node : std::exchange(graph_.nodes, {})) {
      for (Graph& subgraph : node.subgraphs) {
        NNRT_RETURN_IF_ERROR(WidenToFloat32(subgraph));
      }
      NNRT_RETURN_IF_ERROR(DequantizeWeights(node));
      if (ShouldWiden(node)) {
        NNRT_RETURN_IF_ERROR(Widen(std::move(node)));
      } else {
        graph_.nodes.push_back(std::move(node));
      }
    }
    Prune(graph_);
    return absl::OkStatus();
  }

 private:
  bool IsHalf(TensorId id) const {
    return id != kNoTensor && graph_.tensors[id].type == DataType::kFloat16;
  }

  bool ShouldWiden(const Node& node) const {
    const Signature& signature = SignatureOf(node);
    if (FindLowering(node) == nullptr || signature.outputs[0].type_of < 0 ||
        !std::all_of(node.outputs.begin(), node.outputs.end(),
                     [&](TensorId id) { return IsHalf(id); })) {
      return false;
    }
    // Moving elements is cheaper in float16, unless they are wide already.
    return !signature.Has(kMovesData) ||
           std::any_of(node.inputs.begin(), node.inputs.end(),
                       [&](TensorId id) {
                         return IsHalf(id) && twins_[id] != kNoTensor &&
                                !graph_.tensors[id].is_constant();
                       });
  }

  TensorId AddTwin(TensorId id) {
    const Tensor& tensor = graph_.tensors[id];
    return graph_.AddTensor({.name = tensor.name,
                             .type = DataType::kFloat32,
                             .shape = tensor.shape,
                             .format = tensor.format});
  }

  absl::Status AddCast(const Node& origin, TensorId from, TensorId to) {
    const auto code = static_cast<int32_t>(graph_.tensors[to].type);
    NNRT_ASSIGN_OR_RETURN(Buffer data, Buffer::CopyOf(&code, sizeof code));
    const TensorId type = graph_.AddTensor(
        {.type = DataType::kInt32, .shape = {}, .data = std::move(data)});
    Node cast = {
        CastBuilder::Make(), {from, type}, {to}, origin.index, origin.name};
    NNRT_ASSIGN_OR_RETURN(
        const bool folded,
        InferAndFold(graph_, cast, reference::EvaluateConstant));
    if (!folded) graph_.nodes.push_back(std::move(cast));
    return absl::OkStatus();
  }

  absl::Status Widen(Node node) {
    for (TensorId& id : node.inputs) {
      if (!IsHalf(id)) continue;
      if (twins_[id] == kNoTensor) {
        twins_[id] = AddTwin(id);
        NNRT_RETURN_IF_ERROR(AddCast(node, id, twins_[id]));
      }
      id = twins_[id];
    }
    const TensorIds narrow = node.outputs;
    for (TensorId& id : node.outputs) id = twins_[id] = AddTwin(id);
    graph_.nodes.push_back(node);
    for (const TensorId id : narrow) {
      NNRT_RETURN_IF_ERROR(AddCast(node, twins_[id], id));
    }
    return absl::OkStatus();
  }

  absl::Status DequantizeWeights(Node& node) {
    const Lowering* lowering = FindLowering(node);
    if (lowering == nullptr || lowering->packing == nullptr ||
        node.type() >= kFirstExtensionOp) {
      return absl::OkStatus();
    }
    const Tensor& weights = graph_.tensors[node.inputs[1]];
    const DataType type = graph_.tensors[node.inputs[0]].type;
    if ((type != DataType::kFloat32 && type != DataType::kFloat16) ||
        !weights.is_quantized() || !weights.is_constant()) {
      return absl::OkStatus();
    }
    const TensorView inputs[] = {graph_.tensors[node.inputs[0]].View(),
                                 weights.View()};
    OutputBuffer reals;
    NNRT_RETURN_IF_ERROR(reals.Claim({DataType::kFloat32, weights.shape}));
    reference::Dequantize(
        inputs[1], BuilderOf(node).ChannelAxis({graph_, node, inputs, {}}, 1),
        reals.view().As<float>());
    node.inputs[1] = AddTwin(node.inputs[1]);
    graph_.tensors[node.inputs[1]].data = reals.Release();
    return absl::OkStatus();
  }

  Graph& graph_;
  // By float16 tensor: the same values in float32.
  std::vector<TensorId> twins_;
};

}  // namespace

absl::Status WidenToFloat32(Graph& graph) { return Widener(graph).Run(); }

}  // namespace nnrt::cpu
