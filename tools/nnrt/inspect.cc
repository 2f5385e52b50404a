#include <algorithm>
#include <iterator>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/inspect/graphviz.h"
#include "tools/nnrt/inspect/summary.h"
#include "tools/nnrt/io/content.h"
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

std::string ShareText(const ModelSummary& summary, const Share& share) {
  const std::optional<double> fraction = summary.Fraction(share);
  return absl::StrCat(
      Printable(share.device), ", ", share.nodes, " node(s)",
      fraction ? absl::StrFormat(", %.1f%% of the FLOPs", 100 * *fraction)
               : "");
}

void PrintPlacement(const ModelSummary& summary) {
  if (!summary.placement) return;
  PrintLine("placement: ", summary.parts.size(), " part(s), ",
            summary.needs_fallback() ? "with --fallback cpu"
                                     : "and no need of a fallback");
  for (const Share& device : summary.devices) {
    PrintLine("  ", ShareText(summary, device));
  }
  if (summary.parts.size() == 1 && !summary.needs_fallback()) return;
  auto placed = summary.placement->nodes.begin();
  for (size_t part = 0; part < summary.parts.size(); ++part) {
    PrintLine("part ", part, ": ", ShareText(summary, summary.parts[part]));
    for (size_t i = 0; i < summary.parts[part].nodes; ++i, ++placed) {
      if (placed->reason.empty()) continue;
      PrintLine("  ", placed->node.Label(), ": ", Printable(placed->reason));
    }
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
  PrintPlacement(summary);
}

absl::Status DescribeRefused(const std::string& path,
                             const absl::Status& refusal, bool as_json) {
  NNRT_ASSIGN_OR_RETURN(const File file, OpenInput(path));
  const absl::StatusOr<Outline> outline = ReadOutline(file);
  if (!outline.ok()) return refusal;
  if (as_json) {
    PrintLine(ToJson(path, *outline, refusal));
    return absl::OkStatus();
  }
  PrintLine("inputs:");
  for (const Tensor& input : outline->inputs) PrintLine("  ", Heading(input));
  PrintLine("outputs:");
  for (const Tensor& output : outline->outputs) {
    PrintLine("  ", Heading(output));
  }
  PrintLine("operators, as the file has them:");
  for (const auto& [name, found] : outline->operators) {
    PrintLine(absl::StrFormat("  %6d %s", found.nodes, Printable(name)),
              found.is_missing ? "  (missing)" : "");
  }
  PrintLine("runs: no, ", Printable(refusal.message()));
  return absl::OkStatus();
}

}  // namespace

absl::Status InspectCommand(const Options& options) {
  const std::string& path = options.model.files.front();
  const std::optional<std::string>& drawing = options.drawing_path;
  NNRT_ASSIGN_OR_RETURN(const RegisteredDevice* device,
                        ChooseDevice(options.model));
  const absl::StatusOr<Graph> loaded = LoadInferredModel(path, options.model);
  if (absl::IsUnimplemented(loaded.status()) && !drawing) {
    return DescribeRefused(path, loaded.status(), options.json);
  }
  NNRT_RETURN_IF_ERROR(loaded.status());
  const Graph& graph = *loaded;
  if (drawing == "-") {
    std::fputs(ToGraphviz(graph).c_str(), stdout);
    return absl::OkStatus();
  }
  if (drawing) {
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
