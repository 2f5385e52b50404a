#include "frameworks/onnx/importer.h"

#include <cstring>
#include <map>
#include <unordered_set>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_join.h"
#include "device/hal/arena_message.h"
#include "frameworks/compiler/optimize.h"
#include "frameworks/onnx/converter.h"
#include "frameworks/onnx/parse.h"
#include "frameworks/onnx/scope.h"
#include "graph/budget.h"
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

absl::StatusOr<Graph> Translate(const Buffer& file, const std::string& folder) {
  const ArenaMessage<wire::Model> message;
  wire::Model& model = *message;
  NNRT_RETURN_IF_ERROR(Parse(file, model));
  wire::Graph& source = *model.mutable_graph();
  Library library(model, folder);
  NNRT_ASSIGN_OR_RETURN(const int opset, ReadOpset(model));
  NNRT_RETURN_IF_ERROR(CheckOperators(source, library));
  if (source.output().empty()) return InvalidError("the model has no outputs");

  Graph graph;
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

}  // namespace

absl::StatusOr<Graph> Import(const Buffer& file, const std::string& folder) {
  const Budget budget(file.size());
  NNRT_ASSIGN_OR_RETURN(Graph graph, Translate(file, folder));
  NNRT_RETURN_IF_ERROR(Optimize(graph));
  NNRT_RETURN_IF_ERROR(CheckCounts(graph));
  return graph;
}

absl::StatusOr<std::vector<Buffer>> MapExternalData(const Buffer& file,
                                                    const std::string& folder) {
  // Every external tensor has this key, and a search is far cheaper than a
  // parse.
  constexpr absl::string_view kKey = "location";
  const ArenaMessage<wire::Model> message;
  wire::Model& model = *message;
  if (memmem(file.data(), file.size(), kKey.data(), kKey.size()) == nullptr ||
      !Parse(file, model).ok()) {
    return std::vector<Buffer>();
  }
  ExternalData data(folder);
  absl::Status status;
  const auto map = [&](const wire::Tensor& tensor) {
    if (IsExternal(tensor)) status.Update(data.Map(tensor).status());
  };
  const auto map_attributes = [&](const auto& attributes) {
    for (const wire::Attribute& attribute : attributes) {
      map(attribute.t());
      for (const wire::Tensor& tensor : attribute.g().initializer()) {
        map(tensor);
      }
    }
  };
  for (const wire::Tensor& tensor : model.graph().initializer()) map(tensor);
  for (const wire::Function& function : model.functions()) {
    map_attributes(function.attribute_proto());
  }
  ForEachNode(
      model.graph(), Library(model, folder),
      [&](const wire::Node& node) { map_attributes(node.attribute()); });
  NNRT_RETURN_IF_ERROR(status);
  return data.files();
}

}  // namespace nnrt::onnx
