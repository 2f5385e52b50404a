#include "frameworks/onnx/importer.h"

#include <limits>
#include <map>

#include "absl/strings/str_join.h"
#include "frameworks/compiler/optimize.h"
#include "frameworks/onnx/converter.h"
#include "frameworks/onnx/scope.h"
#include "frameworks/onnx/tensors.h"
#include "interfaces/proto/onnx_model.pb.h"
#include "ops/inference.h"

namespace nnrt::onnx {

namespace {

// A newer opset may change any operator.
constexpr int64_t kOldestOpset = 1;
constexpr int64_t kNewestOpset = 27;

absl::StatusOr<int> ReadOpset(const wire::Model& model) {
  for (const wire::OperatorSet& set : model.opset_import()) {
    if (!IsDefaultDomain(set.domain())) continue;
    if (set.version() >= kOldestOpset && set.version() <= kNewestOpset)
      return static_cast<int>(set.version());
    return UnsupportedError("the model has opset ", set.version(),
                            ", and nnrt reads ", kOldestOpset, " to ",
                            kNewestOpset);
  }
  return InvalidError(
      "the model names no opset for the default domain; the file may be cut "
      "short");
}

void CountUnsupported(const wire::Graph& graph,
                      std::map<std::string, int>& counts) {
  for (const wire::Node& node : graph.node()) {
    const std::string name = OperatorName(node);
    if (FindConverter(name) == nullptr) ++counts[name];
    for (const wire::Attribute& attribute : node.attribute()) {
      if (attribute.has_g()) CountUnsupported(attribute.g(), counts);
    }
  }
}

absl::Status CheckOperators(const wire::Graph& graph) {
  std::map<std::string, int> counts;
  CountUnsupported(graph, counts);
  if (counts.empty()) return absl::OkStatus();
  const auto format = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, Quoted(entry.first), " (", entry.second,
                    entry.second == 1 ? " node)" : " nodes)");
  };
  return UnsupportedError("unsupported ONNX operators: ",
                          absl::StrJoin(counts, ", ", format));
}

absl::Status AddInputs(const wire::Graph& source, Scope& scope, Graph& graph) {
  for (const wire::ValueInfo& input : source.input()) {
    if (scope.Find(input.name()) != kNoTensor) continue;  // An initializer.
    absl::StatusOr<Tensor> tensor = ReadDeclaration(input);
    if (!tensor.ok())
      return InContext("input " + Quoted(input.name()), tensor.status());
    graph.inputs.push_back(graph.AddTensor(*std::move(tensor)));
    NNRT_RETURN_IF_ERROR(scope.Define(input.name(), graph.inputs.back()));
  }
  return absl::OkStatus();
}

// Files often declare stale extents, so only a rank that inference cannot find
// is taken from them.
absl::Status CheckOutputs(const wire::Graph& source, Graph& graph) {
  for (int i = 0; i < source.output_size(); ++i) {
    Tensor& output = graph.tensors[graph.outputs[i]];
    graph.output_names.push_back(source.output(i).name());
    const absl::StatusOr<Tensor> declared = ReadDeclaration(source.output(i));
    if (!declared.ok()) continue;
    if (declared->type != output.type) {
      return InvalidError("output ", Quoted(declared->name), " is declared ",
                          Name(declared->type), ", but the graph gives ",
                          Name(output.type));
    }
    if (!output.shape.has_rank() && declared->shape.has_rank())
      output.shape = Shape::Dynamic(declared->shape.rank());
  }
  return absl::OkStatus();
}

absl::StatusOr<Graph> Translate(const Buffer& file) {
  if (file.size() > std::numeric_limits<int>::max())
    return InvalidError("an ONNX file cannot be larger than 2 GiB");
  wire::Model model;
  if (!model.ParseFromArray(file.data(), static_cast<int>(file.size())) ||
      !model.has_graph()) {
    return InvalidError(
        "it is not an ONNX or .nnrt model, or it is cut short or damaged");
  }
  wire::Graph& source = *model.mutable_graph();
  NNRT_RETURN_IF_ERROR(CheckOperators(source));
  NNRT_ASSIGN_OR_RETURN(const int opset, ReadOpset(model));
  if (source.output().empty()) return InvalidError("the model has no outputs");

  Graph graph;
  GraphWriter writer(graph);
  Scope scope(writer, opset);
  NNRT_RETURN_IF_ERROR(scope.AddInitializers(source));
  NNRT_RETURN_IF_ERROR(AddInputs(source, scope, graph));
  NNRT_ASSIGN_OR_RETURN(const TensorIds outputs, scope.AddNodes(source));
  graph.outputs.assign(outputs.begin(), outputs.end());
  NNRT_RETURN_IF_ERROR(writer.Finish());
  NNRT_RETURN_IF_ERROR(CheckOutputs(source, graph));
  Prune(graph);
  return graph;
}

}  // namespace

absl::StatusOr<Graph> Import(const Buffer& file) {
  NNRT_ASSIGN_OR_RETURN(Graph graph, Translate(file));
  NNRT_RETURN_IF_ERROR(Optimize(graph));
  return graph;
}

}  // namespace nnrt::onnx
