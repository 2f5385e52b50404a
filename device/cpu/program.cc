#include "device/cpu/program.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "device/cpu/operators/lowering.h"
#include "device/cpu/weights/dequantize.h"

namespace nnrt::cpu {

namespace {

std::optional<Packing> PackingOf(const Target& target, const Graph& graph,
                                 const Node& node) {
  const Lowering* lowering = FindLowering(graph, node);
  if (lowering == nullptr || lowering->packing == nullptr ||
      !graph.tensors[node.inputs[1]].is_constant()) {
    return std::nullopt;
  }
  return lowering->packing(target, AsDeclared(graph, node).view());
}

// Fills in `routine`, and moves the weights that only packing reads to
// `packer`.
absl::Status Survey(const Target& target, Graph& graph, Routine& routine,
                    Packer& packer) {
  routine = Routine(graph);
  routine.weights.resize(graph.nodes.size());
  routine.subroutines.resize(graph.nodes.size());
  std::vector<bool> read_as_is(graph.tensors.size());
  for (const TensorId id : graph.outputs) read_as_is[id] = true;
  for (int32_t position = 0; position < std::ssize(graph.nodes); ++position) {
    Node& node = graph.nodes[position];
    std::optional<Packing> packing = PackingOf(target, graph, node);
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      if (node.inputs[i] == kNoTensor) continue;
      if (!packing ||
          (i != 1 &&
           std::ranges::count(packing->takes, static_cast<int>(i)) == 0)) {
        read_as_is[node.inputs[i]] = true;
      }
    }
    if (packing) {
      packer.Add(graph, node, *std::move(packing), &routine.weights[position]);
    }
    routine.subroutines[position].resize(node.subgraphs.size());
    for (size_t i = 0; i < node.subgraphs.size(); ++i) {
      NNRT_RETURN_IF_ERROR(Survey(target, node.subgraphs[i],
                                  routine.subroutines[position][i], packer));
    }
  }
  for (size_t id = 0; id < graph.tensors.size(); ++id) {
    Buffer& data = graph.tensors[id].data;
    NNRT_ASSIGN_OR_RETURN(data, read_as_is[id] ? data.Load() : Buffer());
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::unique_ptr<Program>> Program::Compile(Graph graph,
                                                          const Target& target,
                                                          const Buffer& cache) {
  auto program = std::make_unique<Program>();
  program->target_ = target;
  program->graph_ = std::move(graph);
  NNRT_RETURN_IF_ERROR(DequantizeWeights(program->graph_));
  Packer packer;
  NNRT_RETURN_IF_ERROR(Survey(target, program->graph_, program->main_, packer));
  NNRT_ASSIGN_OR_RETURN(program->packed_weights_, packer.Run(target, cache));
  return program;
}

}  // namespace nnrt::cpu
