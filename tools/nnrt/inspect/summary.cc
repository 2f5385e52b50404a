#include "tools/nnrt/inspect/summary.h"

#include <algorithm>
#include <set>
#include <utility>

#include "device/cpu/cpu_device.h"
#include "device/reference/evaluate.h"
#include "ops/cost.h"
#include "ops/inference.h"
#include "ops/registry.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/inputs/random_input.h"
#include "tools/nnrt/session.h"

namespace nnrt::cli {

namespace {

// `counted` keeps shared weights from counting twice.
void Count(const Graph& graph, std::set<const void*>& counted,
           ModelSummary& summary) {
  const auto count_weight = [&](TensorId id) {
    if (id == kNoTensor) return;
    const TensorView view = graph.tensors[id].View();
    if (view.data == nullptr || view.size() == 0 ||
        !counted.insert(view.data).second) {
      return;
    }
    ++summary.weight_tensors;
    summary.weight_elements += view.size();
    summary.weight_bytes += view.bytes();
  };
  for (const Node& node : graph.nodes) {
    ++summary.nodes;
    ++summary.operators[node.op->name()];
    if (!IsStandard(BuilderOf(node))) {
      summary.extension_nodes.push_back(
          {.op = node.op, .index = node.index, .name = node.name});
    }
    std::for_each(node.inputs.begin(), node.inputs.end(), count_weight);
    for (const Graph& subgraph : node.subgraphs) {
      Count(subgraph, counted, summary);
    }
  }
  std::for_each(graph.outputs.begin(), graph.outputs.end(), count_weight);
}

Estimate CountFlops(const Graph& graph) {
  Estimate flops;
  for (const Node& node : graph.nodes) {
    bool known = node.subgraphs.empty();
    const auto views = [&](const TensorIds& ids) {
      std::vector<TensorView> list;
      for (const TensorId id : ids) {
        list.push_back(id == kNoTensor ? TensorView()
                                       : graph.tensors[id].View());
        known &= list.back().shape.IsStatic();
      }
      return list;
    };
    const std::vector<TensorView> inputs = views(node.inputs);
    std::vector<TensorView> outputs = views(node.outputs);
    if (known) {
      flops.value += Flops({graph, node, inputs, absl::MakeSpan(outputs)});
    }
    flops.complete &= known;
  }
  return flops;
}

absl::Status AddEstimates(Graph graph, const RegisteredDevice& device,
                          const Options& options, ModelSummary& summary) {
  for (const TensorId id : graph.inputs) {
    Tensor& input = graph.tensors[id];
    NNRT_ASSIGN_OR_RETURN(input.shape,
                          AssumeShape(input, options.inputs.random));
  }
  NNRT_RETURN_IF_ERROR(InferGraph(graph, reference::EvaluateConstant));
  for (const TensorId id : graph.inputs) {
    summary.assumed_shapes.push_back(graph.tensors[id].shape);
  }
  summary.flops = CountFlops(graph);
  NNRT_ASSIGN_OR_RETURN(const auto model,
                        CompileFor(device, options.model, std::move(graph)));
  NNRT_ASSIGN_OR_RETURN(const cpu::ArenaSize arena,
                        cpu::MeasureArena(model->prepared()));
  summary.arena_bytes = {static_cast<double>(arena.bytes), arena.complete};
  return absl::OkStatus();
}

}  // namespace

ModelSummary Summarize(const Graph& graph, const RegisteredDevice& device,
                       const Options& options) {
  ModelSummary summary = {options.model.files.front(), device.info.short_name};
  for (const TensorId id : graph.inputs) {
    summary.inputs.push_back(graph.tensors[id]);
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    summary.outputs.emplace_back(graph.tensors[graph.outputs[i]]).name =
        graph.OutputName(i);
  }
  std::set<const void*> counted;
  Count(graph, counted, summary);
  if (const absl::Status status = AddEstimates(graph, device, options, summary);
      !status.ok()) {
    Note(summary.flops ? "no arena size: " : "no FLOPs or arena size: ",
         status.message());
  }
  return summary;
}

}  // namespace nnrt::cli
