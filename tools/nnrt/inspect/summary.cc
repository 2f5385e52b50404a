#include "tools/nnrt/inspect/summary.h"

#include <algorithm>
#include <set>
#include <utility>

#include "device/cpu/cpu_device.h"
#include "device/reference/evaluate.h"
#include "frameworks/compiler/partition.h"
#include "ops/inference.h"
#include "ops/registry.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/inputs/extents.h"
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

// `by_output` gets each node's, under the id of its first output.
Estimate CountFlops(const Graph& graph, std::vector<double>& by_output) {
  const auto is_static = [&](TensorId id) {
    return id == kNoTensor || graph.tensors[id].shape.IsStatic();
  };
  Estimate flops;
  for (const Node& node : graph.nodes) {
    if (node.subgraphs.empty() &&
        std::all_of(node.inputs.begin(), node.inputs.end(), is_static) &&
        std::all_of(node.outputs.begin(), node.outputs.end(), is_static)) {
      flops.value += by_output[node.outputs[0]] = EstimateFlops(graph, node);
    } else {
      flops.complete = false;
    }
  }
  return flops;
}

absl::Status AddEstimates(Graph graph, const RegisteredDevice& device,
                          const Options& options, std::vector<double>& flops,
                          ModelSummary& summary) {
  PinChannels(graph);
  NNRT_ASSIGN_OR_RETURN(const Extents extents,
                        Extents::Guess(graph, options.inputs.random));
  const std::vector<Tensor> inputs = extents.Inputs();
  for (size_t i = 0; i < inputs.size(); ++i) {
    graph.tensors[graph.inputs[i]].shape = inputs[i].shape;
  }
  NNRT_RETURN_IF_ERROR(InferGraph(graph, reference::EvaluateConstant));
  for (const TensorId id : graph.inputs) {
    summary.assumed_shapes.push_back(graph.tensors[id].shape);
  }
  summary.flops = CountFlops(graph, flops);
  // Compiling for a driver may take long, and none tells its arena.
  if (device.info.short_name != "cpu") {
    return UnsupportedError("only the cpu device tells it");
  }
  NNRT_ASSIGN_OR_RETURN(const auto model,
                        CompileFor(device, options.model, std::move(graph)));
  NNRT_ASSIGN_OR_RETURN(const cpu::ArenaSize arena,
                        cpu::MeasureArena(model->prepared()));
  summary.arena_bytes = {static_cast<double>(arena.bytes), arena.complete};
  return absl::OkStatus();
}

// For the shapes that an app would compile, not for the assumed ones.
absl::Status AddPlacement(const Graph& graph, const RegisteredDevice& device,
                          ModelOptions options,
                          const std::vector<double>& flops,
                          ModelSummary& summary) {
  options.fallback = "cpu";
  NNRT_ASSIGN_OR_RETURN(const auto model, CompileFor(device, options, graph));
  const Placement& placement = summary.placement.emplace(model->placement());
  for (const std::string& name : placement.devices) {
    summary.parts.push_back({name});
  }
  summary.devices = {{device.info.short_name}};
  for (const PlacedNode& placed : placement.nodes) {
    Share& part = summary.parts[placed.part];
    const bool fell_back = part.device != device.info.short_name;
    if (fell_back && !summary.needs_fallback()) {
      summary.devices.push_back({part.device});
    }
    for (Share* share : {&part, &summary.devices[fell_back ? 1 : 0]}) {
      ++share->nodes;
      share->flops += flops[placed.node.outputs[0]];
    }
  }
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
  std::vector<double> flops(graph.tensors.size());
  if (const absl::Status status =
          AddEstimates(graph, device, options, flops, summary);
      !status.ok()) {
    Note(summary.flops ? "no arena size: " : "no FLOPs or arena size: ",
         status.message());
  }
  if (!options.model.device && device.info.short_name == "cpu") return summary;
  if (const absl::Status status =
          AddPlacement(graph, device, options.model, flops, summary);
      !status.ok()) {
    Note("no placement: ", status.message());
  }
  return summary;
}

}  // namespace nnrt::cli
