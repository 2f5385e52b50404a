#include "frameworks/import/onnx/importer.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "device/hal/arena_message.h"
#include "frameworks/import/onnx/converter.h"
#include "frameworks/import/onnx/parse.h"
#include "frameworks/import/onnx/scope.h"
#include "graph/budget.h"
#include "graph/metadata.h"
#include "interfaces/proto/onnx_model.pb.h"
#include "ops/inference.h"

namespace nnrt::onnx {

namespace {

using Nodes = google::protobuf::RepeatedPtrField<wire::Node>;

// Visits the nodes of a graph and its subgraphs, and, once each, of the
// functions that they call.
void ForEachNode(const wire::Graph& graph, const Library& library,
                 absl::FunctionRef<void(const wire::Node&)> visit) {
  std::vector<const Nodes*> pending = {&graph.node()};
  std::unordered_set<const wire::Function*> called;
  while (!pending.empty()) {
    const Nodes& nodes = *pending.back();
    pending.pop_back();
    for (const wire::Node& node : nodes) {
      visit(node);
      const wire::Function* function = library.FindFunction(node);
      if (function != nullptr && called.insert(function).second) {
        pending.push_back(&function->node());
      }
      for (const wire::Attribute& attribute : node.attribute()) {
        if (attribute.has_g()) pending.push_back(&attribute.g().node());
      }
    }
  }
}

absl::Status CheckOperators(const wire::Graph& graph, const Library& library) {
  std::map<std::string, int> counts;
  ForEachNode(graph, library, [&](const wire::Node& node) {
    const std::string name = OperatorName(node);
    if (FindConverter(name) == nullptr &&
        library.FindFunction(node) == nullptr) {
      ++counts[name];
    }
  });
  if (counts.empty()) return absl::OkStatus();
  const auto format = [](std::string* out, const auto& entry) {
    absl::StrAppend(out, Quoted(entry.first), " (", entry.second,
                    entry.second == 1 ? " node)" : " nodes)");
  };
  return UnsupportedError("unsupported ONNX operators: ",
                          absl::StrJoin(counts, ", ", format));
}

absl::Status AddInputs(const wire::Graph& source, Graph& graph) {
  for (const wire::ValueInfo* input : FedInputs(source)) {
    absl::StatusOr<Tensor> tensor = ReadDeclaration(*input);
    if (!tensor.ok()) {
      return InContext("input " + Quoted(input->name()), tensor.status());
    }
    graph.inputs.push_back(graph.AddTensor(*std::move(tensor)));
  }
  return absl::OkStatus();
}

absl::Status NameOutputs(const wire::Graph& source, Graph& graph) {
  for (int i = 0; i < source.output_size(); ++i) {
    const DataType type = graph.tensors[graph.outputs[i]].type;
    graph.output_names.push_back(source.output(i).name());
    const absl::StatusOr<Tensor> declared = ReadDeclaration(source.output(i));
    if (declared.ok() && declared->type != type) {
      return InvalidError("output ", Quoted(declared->name), " is declared ",
                          Name(declared->type), ", but the graph gives ",
                          Name(type));
    }
  }
  return absl::OkStatus();
}

Metadata::Axes DeclaredAxes(const wire::ValueInfo& value) {
  const Dims dims = ReadDeclaration(value).value_or(Tensor()).shape.dims();
  Metadata::Axes axes;
  for (int i = 0; i < std::ssize(dims); ++i) {
    axes.push_back(
        {dims[i], value.type().tensor_type().shape().dim(i).dim_param()});
  }
  return axes;
}

Metadata ReadMetadata(const wire::Model& model) {
  const wire::Graph& source = model.graph();
  Metadata metadata = {model.producer_name(), model.domain(),
                       model.model_version(), model.doc_string(),
                       source.name(),         source.doc_string()};
  for (const wire::Entry& entry : model.metadata_props()) {
    metadata.properties[entry.key()] = entry.value();
  }
  for (const wire::ValueInfo* input : FedInputs(source)) {
    metadata.inputs.push_back(DeclaredAxes(*input));
  }
  for (const wire::ValueInfo& output : source.output()) {
    metadata.outputs.push_back(DeclaredAxes(output));
  }
  return metadata;
}

}  // namespace

absl::StatusOr<Graph> Translate(const File& file, const std::string& path) {
  const ArenaMessage<wire::Model> message;
  wire::Model& model = *message;
  NNRT_ASSIGN_OR_RETURN(UnreadData unread, Parse(file, model));
  wire::Graph& source = *model.mutable_graph();
  Library library(model, std::move(unread), path);
  NNRT_ASSIGN_OR_RETURN(const int opset, ReadOpset(model));
  NNRT_RETURN_IF_ERROR(CheckOperators(source, library));
  if (source.output().empty()) return InvalidError("the model has no outputs");

  Graph graph = {.metadata = std::make_shared<Metadata>(ReadMetadata(model))};
  NNRT_RETURN_IF_ERROR(AddInputs(source, graph));
  GraphWriter writer(graph);
  NNRT_ASSIGN_OR_RETURN(
      const TensorIds outputs,
      Scope(library, writer, opset)
          .AddGraph(source, {graph.inputs.begin(), graph.inputs.end()}));
  graph.outputs.assign(outputs.begin(), outputs.end());
  NNRT_RETURN_IF_ERROR(writer.Finish());
  NNRT_RETURN_IF_ERROR(NameOutputs(source, graph));
  Prune(graph);
  return graph;
}

absl::Status ScanWithExternalData(
    const File& file, const std::string& path,
    absl::FunctionRef<void(const Buffer&)> visit) {
  // Every external tensor has this key, and a search is far cheaper than a
  // parse.
  constexpr std::string_view kKey = "location";
  bool has_key = false;
  std::string seam;
  NNRT_RETURN_IF_ERROR(file.Scan(file.size(), [&](const Buffer& piece) {
    visit(piece);
    const std::string_view text(reinterpret_cast<const char*>(piece.data()),
                                piece.size());
    seam += text.substr(0, kKey.size());
    has_key =
        has_key || seam.find(kKey) != std::string::npos ||
        memmem(text.data(), text.size(), kKey.data(), kKey.size()) != nullptr;
    seam = text.substr(text.size() - std::min(text.size(), kKey.size()));
  }));
  const ArenaMessage<wire::Model> message;
  wire::Model& model = *message;
  if (!has_key || !Parse(file, model).ok()) return absl::OkStatus();
  ExternalFiles data(path);
  absl::Status status;
  const auto scan = [&](const wire::Tensor& tensor) {
    if (!IsExternal(tensor)) return;
    const absl::StatusOr<std::string> location = ExternalLocation(tensor);
    status.Update(location.status());
    if (!location.ok() || data.HasOpened(*location)) return;
    const absl::StatusOr<File> other = data.Open(*location);
    status.Update(other.ok() ? other->Scan(other->size(), visit)
                             : other.status());
  };
  const auto scan_attributes = [&](const auto& attributes) {
    for (const wire::Attribute& attribute : attributes) {
      scan(attribute.t());
      for (const wire::Tensor& tensor : attribute.g().initializer()) {
        scan(tensor);
      }
    }
  };
  for (const wire::Tensor& tensor : model.graph().initializer()) scan(tensor);
  for (const wire::Function& function : model.functions()) {
    scan_attributes(function.attribute_proto());
  }
  ForEachNode(
      model.graph(), Library(model, {}, path),
      [&](const wire::Node& node) { scan_attributes(node.attribute()); });
  return status;
}

}  // namespace nnrt::onnx
