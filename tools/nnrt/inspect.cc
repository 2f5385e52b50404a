#include <algorithm>
#include <iterator>
#include <utility>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/inspect/graphviz.h"
#include "tools/nnrt/inspect/summary.h"
#include "tools/nnrt/io/report_file.h"
#include "tools/nnrt/json.h"

namespace nnrt::cli {

namespace {

// "3.63 GFLOP".
std::string Scaled(double value, const char* unit) {
  constexpr const char* kPrefixes[] = {"", "k", "M", "G", "T", "P"};
  size_t prefix = 0;
  for (; value >= 999.5 && prefix + 1 < std::size(kPrefixes); ++prefix) {
    value /= 1000;
  }
  return absl::StrFormat("%.3g %s%s", value, kPrefixes[prefix], unit);
}

std::string EstimateText(const std::optional<Estimate>& estimate,
                         const char* unit) {
  if (!estimate) return "unknown";
  return absl::StrCat(estimate->complete ? "" : "at least ",
                      Scaled(estimate->value, unit));
}

void PrintOperators(const ModelSummary& summary) {
  std::vector<std::pair<std::string, size_t>> counts(summary.operators.begin(),
                                                     summary.operators.end());
  std::stable_sort(
      counts.begin(), counts.end(),
      [](const auto& a, const auto& b) { return a.second > b.second; });
  PrintLine("operators: ", summary.nodes, " node(s)");
  for (const auto& [name, count] : counts) {
    PrintLine(absl::StrFormat("  %6d %s", count, name));
  }
  if (summary.extension_nodes.empty()) {
    return PrintLine("standard: yes, OpenHarmony's operators are enough");
  }
  PrintLine("standard: no, ", summary.extension_nodes.size(),
            " node(s) need an extension operator or parameter");
  for (const Node& node : summary.extension_nodes) {
    PrintLine("  ", node.Label());
  }
}

void PrintSummary(const ModelSummary& summary) {
  PrintLine("inputs:");
  for (size_t i = 0; i < summary.inputs.size(); ++i) {
    const Tensor& input = summary.inputs[i];
    const bool assumed = summary.flops && !input.shape.IsStatic();
    PrintLine(
        "  ", Heading(input),
        assumed ? ", measured as " + summary.assumed_shapes[i].ToString() : "");
  }
  PrintLine("outputs:");
  for (const Tensor& output : summary.outputs) PrintLine("  ", Heading(output));
  PrintLine("weights: ", summary.weight_elements, " value(s) in ",
            summary.weight_tensors, " tensor(s), ",
            Scaled(summary.weight_bytes, "B"));
  PrintLine("FLOPs: ", EstimateText(summary.flops, "FLOP"));
  PrintLine("arena: ", EstimateText(summary.arena_bytes, "B"), " on ",
            Printable(summary.device));
  PrintOperators(summary);
}

}  // namespace

absl::Status InspectCommand(const Options& options) {
  const std::string& path = options.model.files.front();
  const std::optional<std::string>& drawing = options.drawing_path;
  NNRT_ASSIGN_OR_RETURN(const RegisteredDevice* device,
                        ChooseDevice(options.model));
  NNRT_ASSIGN_OR_RETURN(const Graph graph,
                        LoadInferredModel(path, options.model));
  if (drawing == "-") {
    std::fputs(ToGraphviz(graph).c_str(), stdout);
    return absl::OkStatus();
  }
  if (drawing) {
    NNRT_RETURN_IF_ERROR(CheckDistinct(*drawing, path));
    NNRT_RETURN_IF_ERROR(WriteReport(*drawing, ToGraphviz(graph)));
  }
  const ModelSummary summary = Summarize(graph, *device, options);
  if (options.json) {
    PrintLine(ToJson(summary));
  } else {
    PrintSummary(summary);
  }
  return absl::OkStatus();
}

}  // namespace nnrt::cli
