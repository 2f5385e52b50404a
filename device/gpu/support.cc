#include "device/gpu/support.h"

#include <algorithm>

#include "device/gpu/operators/lowering.h"

namespace nnrt::gpu {

namespace {

// What a value depends on. Each includes those before it.
enum class Origin : uint8_t { kShapes, kLists, kActivations };

// An input that may well hold sizes, scales or a mask.
Origin OriginOfInput(const Tensor& tensor) {
  return IsFloat(tensor.type) &&
                 (!tensor.shape.has_rank() || tensor.shape.rank() > 1)
             ? Origin::kActivations
             : Origin::kLists;
}

bool HostCanPlan(const Node& node) {
  const OpType type = node.type();
  return node.subgraphs.empty() && !SignatureOf(node).Has(kDraws) &&
         type != kOpNonZero && type != kOpUnique &&
         type != kOpNonMaxSuppression;
}

std::string RefusalOfOperand(const Tensor& tensor) {
  if (tensor.is_quantized()) {
    return "the GPU has no kernels for quantised tensors";
  }
  if (!StorageFor(tensor.type)) {
    return absl::StrCat("the GPU has no ", Name(tensor.type), " tensors");
  }
  if (tensor.shape.rank() > kMostAxes) {
    return absl::StrCat("the GPU's tensors have at most ", kMostAxes, " axes");
  }
  return "";
}

// Why the node has no launches, whatever its operands depend on.
std::string RefusalOfKernel(const Graph& graph, const Node& node) {
  const Lowering* lowering = FindLowering(node);
  if (lowering == nullptr) return "the GPU has no kernel for this operator";
  TensorIds operands = node.outputs;
  for (int i = 0; i < std::ssize(node.inputs) && !lowering->IsList(i); ++i) {
    if (node.inputs[i] != kNoTensor) operands.push_back(node.inputs[i]);
  }
  for (const TensorId id : operands) {
    if (std::string refusal = RefusalOfOperand(graph.tensors[id]);
        !refusal.empty()) {
      return refusal;
    }
  }
  const DataType type = graph.tensors[node.inputs[0]].type;
  if (!lowering->types.Has(type)) {
    return absl::StrCat("the GPU has no such kernel for ", Name(type));
  }
  BoundNode bound = AsDeclared(graph, node);
  return lowering->refusal != nullptr ? lowering->refusal(bound.view()) : "";
}

std::string RefusalOfSize(const Graph& graph, const Node& node,
                          const Adapter& adapter) {
  for (const TensorIds* ids : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *ids) {
      // A matrix of weights can be bound piece by piece.
      if (id == kNoTensor || graph.tensors[id].is_constant()) continue;
      const Tensor& tensor = graph.tensors[id];
      if (!tensor.shape.IsStatic()) continue;
      const size_t bytes =
          tensor.shape.NumElements() *
          SizeOf(StorageFor(tensor.type).value_or(tensor.type));
      if (bytes > adapter.most_bytes()) return TooLarge(bytes, adapter);
    }
  }
  return "";
}

}  // namespace

std::optional<DataType> StorageFor(DataType type) {
  using enum DataType;
  if (type == kFloat32 || type == kFloat16 || type == kInt64) return type;
  if (type == kUnknown || type == kFloat64 || type == kUint32 ||
      type == kUint64) {
    return std::nullopt;
  }
  // Narrower stores are optional in Vulkan.
  return kInt32;
}

std::vector<std::string> FindRefusals(const Graph& graph,
                                      const Adapter& adapter) {
  std::vector<Origin> origins(graph.tensors.size(), Origin::kShapes);
  for (const TensorId id : graph.inputs) {
    origins[id] = OriginOfInput(graph.tensors[id]);
  }
  std::vector<std::string> refusals;
  for (const Node& node : graph.nodes) {
    const Lowering* lowering = FindLowering(node);
    Origin origin = HostCanPlan(node) ? Origin::kShapes : Origin::kActivations;
    bool has_late_list = false;
    for (int i = 0; i < std::ssize(node.inputs); ++i) {
      if (node.inputs[i] == kNoTensor ||
          SignatureOf(node).Has(kReadsOnlyShapes)) {
        continue;
      }
      const Origin own = origins[node.inputs[i]];
      origin = std::max(origin, own);
      has_late_list |= lowering != nullptr && lowering->IsList(i) &&
                       own == Origin::kActivations;
    }
    std::string& refusal = refusals.emplace_back();
    if (origin != Origin::kShapes) {
      refusal = has_late_list
                    ? "its shape or its axes are computed from activations"
                    : RefusalOfKernel(graph, node);
      if (refusal.empty()) refusal = RefusalOfSize(graph, node, adapter);
      if (lowering != nullptr && lowering->is_layer) {
        origin = Origin::kActivations;
      }
    }
    // What the CPU gives is an input of the next part.
    for (const TensorId id : node.outputs) {
      origins[id] = refusal.empty() ? origin : OriginOfInput(graph.tensors[id]);
    }
  }
  return refusals;
}

std::vector<bool> FindHostValues(const Graph& graph) {
  std::vector<bool> is_needed(graph.tensors.size());
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    const Lowering* lowering = FindLowering(*node);
    const bool is_on_host =
        !RefusalOfKernel(graph, *node).empty() || lowering->lower == nullptr ||
        std::ranges::any_of(node->outputs,
                            [&](TensorId id) { return is_needed[id]; });
    for (const TensorId id : node->outputs) is_needed[id] = is_on_host;
    if (SignatureOf(*node).Has(kReadsOnlyShapes)) continue;
    for (int i = 0; i < std::ssize(node->inputs); ++i) {
      if (node->inputs[i] != kNoTensor && (is_on_host || lowering->IsList(i))) {
        is_needed[node->inputs[i]] = true;
      }
    }
  }
  return is_needed;
}

}  // namespace nnrt::gpu
