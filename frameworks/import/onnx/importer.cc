#include "frameworks/import/onnx/importer.h"

#include <algorithm>
#include <cstring>
#include <string_view>
#include <unordered_set>
#include <utility>

#include "absl/functional/function_ref.h"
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

Outline::Operators CountOperators(const wire::Graph& graph,
                                  const Library& library) {
  Outline::Operators operators;
  ForEachNode(graph, library, [&](const wire::Node& node) {
    if (library.FindFunction(node) != nullptr) return;
    const std::string name = OperatorName(node);
    ++operators[name].nodes;
    operators[name].is_missing = FindConverter(name) == nullptr;
  });
  return operators;
}

absl::Status AddInputs(const wire::Graph& source, const ImportOptions& options,
                       Graph& graph) {
  for (const wire::ValueInfo* input : FedInputs(source)) {
    absl::StatusOr<Tensor> tensor = ReadDeclaration(*input);
    if (!tensor.ok()) {
      return InContext("input " + Quoted(input->name()), tensor.status());
    }
    tensor->shape = options.ShapeOf(graph.inputs.size(), tensor->shape);
    graph.inputs.push_back(graph.AddTensor(*std::move(tensor)));
  }
  return absl::OkStatus();
}

absl::Status NameOutputs(const wire::Graph& source, Library& library,
                         Graph& graph) {
  for (int i = 0; i < source.output_size(); ++i) {
    const DataType type = graph.tensors[graph.outputs[i]].type;
    graph.output_names.push_back(source.output(i).name());
    const absl::StatusOr<Tensor> declared = ReadDeclaration(source.output(i));
    const bool has_type =
        source.output(i).type().tensor_type().elem_type() != 0;
    if (!declared.ok() && has_type) {
      return InContext("output " + Quoted(source.output(i).name()),
                       declared.status());
    }
    if (library.composites().Find(graph.tensors[graph.outputs[i]]) != nullptr) {
      return UnsupportedError(
          "output ", Quoted(source.output(i).name()),
          ": a sequence or an optional is not supported as an output; only the "
          "inside of a model may have one");
    }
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

std::vector<const wire::ValueInfo*> DefaultedInputs(const wire::Model& model) {
  // Until this version, every initializer had to be listed as an input.
  constexpr int kFirstVersion = 4;
  const std::vector<const wire::ValueInfo*> fed = FedInputs(model.graph());
  std::vector<const wire::ValueInfo*> inputs;
  auto next = fed.begin();
  for (const wire::ValueInfo& input : model.graph().input()) {
    if (next != fed.end() && *next == &input) {
      ++next;
    } else if (model.ir_version() >= kFirstVersion) {
      inputs.push_back(&input);
    }
  }
  return inputs;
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
  for (const wire::ValueInfo* input : DefaultedInputs(model)) {
    const absl::StatusOr<Tensor> declared = ReadDeclaration(*input);
    if (declared.ok()) {
      metadata.initializers.push_back(
          {input->name(), declared->type, DeclaredAxes(*input)});
    }
  }
  return metadata;
}

// Leaves those inputs without their values.
absl::Status DropInitializers(const std::vector<std::string>& names,
                              wire::Model& model) {
  const std::vector<const wire::ValueInfo*> inputs = DefaultedInputs(model);
  for (const std::string& name : names) {
    if (std::ranges::none_of(inputs, [&](const wire::ValueInfo* input) {
          return input->name() == name;
        })) {
      return InvalidError("cannot feed ", Quoted(name),
                          ": it is no initializer that is also an input");
    }
    // Its data goes by its address, so it stays where it is, and nothing reads
    // it.
    for (wire::Tensor& tensor : *model.mutable_graph()->mutable_initializer()) {
      if (tensor.name() == name) tensor.mutable_name()->clear();
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Graph> Translate(const File& file,
                                const ImportOptions& options) {
  const ArenaMessage<wire::Model> message;
  wire::Model& model = *message;
  NNRT_ASSIGN_OR_RETURN(UnreadData unread, Parse(file, model));
  wire::Graph& source = *model.mutable_graph();
  Library library(model, std::move(unread), options.path);
  if (options.is_decoder) library.SetIsDecoder(source);
  NNRT_RETURN_IF_ERROR(DropInitializers(options.fed_initializers, model));
  NNRT_ASSIGN_OR_RETURN(const int opset, ReadOpset(model));
  NNRT_RETURN_IF_ERROR(
      CheckNoneMissing("ONNX", CountOperators(source, library)));
  if (source.output().empty()) return InvalidError("the model has no outputs");

  Graph graph = {.metadata = std::make_shared<Metadata>(ReadMetadata(model))};
  NNRT_RETURN_IF_ERROR(AddInputs(source, options, graph));
  GraphWriter writer(graph);
  NNRT_ASSIGN_OR_RETURN(
      const TensorIds outputs,
      Scope(library, writer, opset)
          .AddGraph(source, {graph.inputs.begin(), graph.inputs.end()}));
  graph.outputs.assign(outputs.begin(), outputs.end());
  NNRT_RETURN_IF_ERROR(writer.Finish());
  NNRT_RETURN_IF_ERROR(NameOutputs(source, library, graph));
  Prune(graph);
  return graph;
}

absl::StatusOr<Outline> ReadOutline(const File& file) {
  const ArenaMessage<wire::Model> message;
  wire::Model& model = *message;
  NNRT_RETURN_IF_ERROR(Parse(file, model).status());
  const auto read = [](const wire::ValueInfo& value) {
    return ReadDeclaration(value).value_or(Tensor{.name = value.name()});
  };
  Outline outline = {.operators =
                         CountOperators(model.graph(), Library(model, {}, ""))};
  for (const wire::ValueInfo* input : FedInputs(model.graph())) {
    outline.inputs.push_back(read(*input));
  }
  for (const wire::ValueInfo& output : model.graph().output()) {
    outline.outputs.push_back(read(output));
  }
  return outline;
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
