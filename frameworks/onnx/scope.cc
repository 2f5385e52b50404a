#include "frameworks/onnx/scope.h"

#include <set>

#include "frameworks/onnx/converter.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

namespace {

void CollectReadNames(const wire::Graph& graph, std::set<std::string>& names) {
  for (const wire::ValueInfo& output : graph.output())
    names.insert(output.name());
  for (const wire::Node& node : graph.node()) {
    names.insert(node.input().begin(), node.input().end());
    for (const wire::Attribute& attribute : node.attribute()) {
      if (attribute.has_g()) CollectReadNames(attribute.g(), names);
    }
  }
}

}  // namespace

TensorId Scope::Find(const std::string& name) const {
  if (const auto it = names_.find(name); it != names_.end()) return it->second;
  return parent_ != nullptr ? parent_->Find(name) : kNoTensor;
}

absl::Status Scope::Define(const std::string& name, TensorId id) {
  if (!names_.emplace(name, id).second)
    return InvalidError("the name ", Quoted(name), " is defined twice");
  if (writer_.tensor(id).name.empty()) writer_.tensor(id).name = name;
  return absl::OkStatus();
}

absl::Status Scope::AddInitializers(wire::Graph& source) {
  if (!source.sparse_initializer().empty())
    return UnsupportedError("sparse initializers are not supported");
  for (wire::Tensor& initializer : *source.mutable_initializer()) {
    absl::StatusOr<Tensor> tensor = TakeTensor(initializer);
    if (!tensor.ok())
      return InContext("initializer " + Quoted(initializer.name()),
                       tensor.status());
    NNRT_RETURN_IF_ERROR(
        Define(initializer.name(), writer_.AddTensor(*std::move(tensor))));
  }
  return absl::OkStatus();
}

absl::Status Scope::AddNode(wire::Node& source) {
  TensorIds inputs;
  for (const std::string& name : source.input()) {
    inputs.push_back(name.empty() ? kNoTensor : Find(name));
    if (inputs.back() == kNoTensor && !name.empty()) {
      return InvalidError(
          "its input ", Quoted(name),
          " is not given by an earlier node, an input or an initializer");
    }
  }
  NodeReader node(*this, source, std::move(inputs));
  // Until opset 7 these spelt out what operators have since done unasked.
  for (const char* name : {"broadcast", "consumed_inputs", "is_test"}) {
    if (opset_ < 7) node.Ignore(name);
  }
  const TensorIds outputs = FindConverter(OperatorName(source))->convert(node);
  NNRT_RETURN_IF_ERROR(writer_.status());
  NNRT_RETURN_IF_ERROR(node.CheckAllRead());
  for (int i = 0; i < source.output_size(); ++i) {
    if (source.output(i).empty()) continue;
    if (i >= std::ssize(outputs))
      return UnsupportedError("its output ", i, " is not supported");
    NNRT_RETURN_IF_ERROR(Define(source.output(i), outputs[i]));
  }
  return absl::OkStatus();
}

absl::StatusOr<TensorIds> Scope::AddNodes(wire::Graph& source) {
  for (int index = 0; index < source.node_size(); ++index) {
    wire::Node& node = *source.mutable_node(index);
    writer_.SetOrigin(index, node.name());
    const absl::Status status = AddNode(node);
    if (status.ok()) continue;
    // An error from inference names the node already.
    const std::string label =
        absl::StrCat("(node ", index,
                     node.name().empty() ? "" : " " + Quoted(node.name()), ")");
    const bool named = status.message().find(label) != absl::string_view::npos;
    return InContext(
        absl::StrCat("ONNX ", node.op_type(), named ? "" : " " + label),
        status);
  }
  TensorIds outputs;
  for (const wire::ValueInfo& output : source.output()) {
    outputs.push_back(Find(output.name()));
    if (outputs.back() == kNoTensor)
      return InvalidError("nothing gives the output ", Quoted(output.name()));
  }
  return outputs;
}

absl::StatusOr<TensorIds> Scope::Inline(wire::Graph& source) const {
  if (!source.input().empty())
    return InvalidError("a branch cannot have inputs");
  Scope inner(writer_, opset_, this);
  NNRT_RETURN_IF_ERROR(inner.AddInitializers(source));
  return inner.AddNodes(source);
}

absl::Status Scope::Nest(absl::Span<wire::Graph* const> sources,
                         Node& node) const {
  std::set<std::string> names;
  for (const wire::Graph* source : sources) CollectReadNames(*source, names);
  std::erase_if(names, [&](const std::string& name) {
    return name.empty() || Find(name) == kNoTensor;
  });
  for (const std::string& name : names) {
    if (writer_.IsConstant(Find(name))) continue;
    node.inputs.push_back(Find(name));
    ++node.captures;
  }
  for (wire::Graph* source : sources) {
    Graph& graph = node.subgraphs.emplace_back();
    GraphWriter writer(graph);
    Scope captured(writer, opset_);
    for (const std::string& name : names) {
      // Constants are shared, so that they can be folded and packed in there.
      const TensorId id = graph.AddTensor(writer_.tensor(Find(name)));
      if (!writer.IsConstant(id)) graph.inputs.push_back(id);
      NNRT_RETURN_IF_ERROR(captured.Define(name, id));
    }
    NNRT_ASSIGN_OR_RETURN(const TensorIds outputs, captured.Inline(*source));
    graph.outputs.assign(outputs.begin(), outputs.end());
    NNRT_RETURN_IF_ERROR(writer.Finish());
  }
  return absl::OkStatus();
}

}  // namespace nnrt::onnx
