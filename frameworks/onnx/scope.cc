#include "frameworks/onnx/scope.h"

#include <string_view>
#include <unordered_set>

#include "frameworks/onnx/converter.h"
#include "graph/budget.h"
#include "graph/limits.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

namespace {

using Ranks = std::unordered_map<std::string_view, int>;

void AddRanks(const google::protobuf::RepeatedPtrField<wire::ValueInfo>& values,
              Ranks& ranks) {
  for (const wire::ValueInfo& value : values) {
    const wire::TensorType& type = value.type().tensor_type();
    if (type.has_shape() && type.shape().dim_size() <= kMaxRank) {
      ranks.emplace(value.name(), type.shape().dim_size());
    }
  }
}

Ranks DeclaredRanks(const wire::Graph& source) {
  Ranks ranks;
  AddRanks(source.output(), ranks);
  AddRanks(source.value_info(), ranks);
  return ranks;
}

// A function serves inputs of any rank.
Ranks DeclaredRanks(const wire::Function& /*source*/) { return {}; }

// For a part of the file that is read again at each call or attempt.
absl::Status CountExpansion(const google::protobuf::MessageLite& part) {
  return Budget::Spend(Budget::kWrittenBytes,
                       static_cast<double>(part.ByteSizeLong()));
}

absl::Status InNode(const wire::Node& node, int index,
                    const absl::Status& status) {
  // An error from inference names the node already.
  const std::string label =
      absl::StrCat("(node ", index,
                   node.name().empty() ? "" : " " + Quoted(node.name()), ")");
  const bool named = status.message().find(label) != absl::string_view::npos;
  return InContext(absl::StrCat("ONNX ", Printable(node.op_type()),
                                named ? "" : " " + label),
                   status);
}

}  // namespace

std::vector<const wire::ValueInfo*> FedInputs(const wire::Graph& source) {
  std::unordered_set<std::string_view> given;
  for (const wire::Tensor& initializer : source.initializer()) {
    given.insert(initializer.name());
  }
  std::vector<const wire::ValueInfo*> inputs;
  for (const wire::ValueInfo& input : source.input()) {
    if (!given.contains(input.name())) inputs.push_back(&input);
  }
  return inputs;
}

Scope::Scope(const Scope& outer, GraphWriter& writer, Capture capture)
    : library_(outer.library_),
      writer_(writer),
      opset_(outer.opset_),
      depth_(outer.depth_ + 1),
      outer_(&outer),
      capture_(std::move(capture)) {}

std::optional<TensorId> Scope::Find(const std::string& name) const {
  if (const auto it = names_.find(name); it != names_.end()) return it->second;
  if (outer_ == nullptr) return std::nullopt;
  const std::optional<TensorId> id = outer_->Find(name);
  return capture_ && id && *id != kNoTensor ? capture_(*id) : id;
}

absl::Status Scope::Define(const std::string& name, TensorId id) {
  if (!names_.emplace(name, id).second) {
    return InvalidError("the name ", Quoted(name), " is defined twice");
  }
  if (id != kNoTensor && writer_.tensor(id).name.empty()) {
    writer_.tensor(id).name = name;
  }
  return absl::OkStatus();
}

wire::Attribute* Scope::Resolve(wire::Attribute& attribute) const {
  if (attribute.ref_attr_name().empty()) return &attribute;
  if (outer_ != nullptr) return outer_->Resolve(attribute);
  const auto it = arguments_.find(attribute.ref_attr_name());
  return it != arguments_.end() ? it->second : nullptr;
}

absl::Status Scope::AddInitializers(wire::Graph& source) {
  if (!source.sparse_initializer().empty()) {
    return UnsupportedError("sparse initializers are not supported");
  }
  for (wire::Tensor& initializer : *source.mutable_initializer()) {
    absl::StatusOr<Tensor> tensor = library_.ReadTensor(initializer);
    if (!tensor.ok()) {
      return InContext("initializer " + Quoted(initializer.name()),
                       tensor.status());
    }
    NNRT_RETURN_IF_ERROR(
        Define(initializer.name(), writer_.AddTensor(*std::move(tensor))));
  }
  return absl::OkStatus();
}

template <typename Source>
absl::Status Scope::AddNodes(Source& source) {
  if (depth_ > kMaxSubgraphDepth) {
    return UnsupportedError("functions and subgraphs that nest deeper than ",
                            kMaxSubgraphDepth, " are not supported");
  }
  if (depth_ > 0) NNRT_RETURN_IF_ERROR(CountExpansion(source));
  const Ranks ranks = DeclaredRanks(source);
  for (int index = 0; index < source.node_size(); ++index) {
    wire::Node& node = *source.mutable_node(index);
    if (depth_ > 0) NNRT_RETURN_IF_ERROR(library_.CountNestedNode());
    writer_.SetOrigin(index, node.name());
    if (const absl::Status status = AddNode(node); !status.ok()) {
      return InNode(node, index, status);
    }
    // Files often declare stale extents, so only a rank that inference cannot
    // find is taken from them. Each run checks it.
    for (const std::string& name : node.output()) {
      const auto rank = ranks.find(name);
      if (name.empty() || rank == ranks.end()) continue;
      Shape& shape = writer_.tensor(names_.at(name)).shape;
      if (!shape.has_rank() && writer_.Producer(names_.at(name)) != nullptr) {
        shape = Shape::Dynamic(rank->second);
      }
    }
  }
  return absl::OkStatus();
}

absl::Status Scope::AddNode(wire::Node& source) {
  TensorIds inputs;
  for (const std::string& name : source.input()) {
    const std::optional<TensorId> id = name.empty() ? kNoTensor : Find(name);
    if (!id) {
      return InvalidError(
          "its input ", Quoted(name),
          " is not given by an earlier node, an input or an initializer");
    }
    inputs.push_back(*id);
  }
  wire::Function* function = library_.FindFunction(source);
  NNRT_ASSIGN_OR_RETURN(const TensorIds outputs,
                        function != nullptr ? Call(*function, source, inputs)
                                            : Convert(source, inputs));
  for (int i = 0; i < source.output_size(); ++i) {
    if (source.output(i).empty()) continue;
    if (i >= std::ssize(outputs) || outputs[i] == kNoTensor) {
      return UnsupportedError("its output ", i, " is not supported");
    }
    NNRT_RETURN_IF_ERROR(Define(source.output(i), outputs[i]));
  }
  return absl::OkStatus();
}

absl::StatusOr<TensorIds> Scope::Convert(wire::Node& source,
                                         TensorIds inputs) const {
  for (wire::Attribute& attribute : *source.mutable_attribute()) {
    const wire::Attribute* argument = Resolve(attribute);
    if (argument == nullptr || argument == &attribute) continue;
    NNRT_RETURN_IF_ERROR(CountExpansion(*argument));
  }
  NodeReader node(*this, source, std::move(inputs));
  // Until opset 7 these spelt out what operators have since done unasked.
  for (const char* name : {"broadcast", "consumed_inputs", "is_test"}) {
    if (opset_ < 7) node.Ignore(name);
  }
  TensorIds outputs = FindConverter(OperatorName(source))->convert(node);
  NNRT_RETURN_IF_ERROR(writer_.status());
  NNRT_RETURN_IF_ERROR(node.CheckAllRead());
  return outputs;
}

absl::StatusOr<TensorIds> Scope::Call(wire::Function& function,
                                      wire::Node& source,
                                      const TensorIds& inputs) const {
  if (source.input_size() > function.input_size()) {
    return InvalidError("it has ", source.input_size(),
                        " inputs, and its function takes ",
                        function.input_size());
  }
  NNRT_ASSIGN_OR_RETURN(const int opset, ReadOpset(function, opset_));
  Scope callee(library_, writer_, opset);
  callee.depth_ = depth_ + 1;
  for (wire::Attribute& attribute : *source.mutable_attribute()) {
    if (wire::Attribute* value = Resolve(attribute)) {
      callee.arguments_.emplace(attribute.name(), value);
    }
  }
  for (wire::Attribute& fallback : *function.mutable_attribute_proto()) {
    callee.arguments_.emplace(fallback.name(), &fallback);
  }
  for (const auto& [name, value] : callee.arguments_) {
    // Its names would have to be looked up where it was written.
    if (value->has_g()) {
      return UnsupportedError(
          "a graph as a function's attribute is not supported");
    }
  }
  for (int i = 0; i < function.input_size(); ++i) {
    NNRT_RETURN_IF_ERROR(callee.Define(
        function.input(i), i < source.input_size() ? inputs[i] : kNoTensor));
  }
  NNRT_RETURN_IF_ERROR(callee.AddNodes(function));
  TensorIds outputs;
  for (const std::string& name : function.output()) {
    NNRT_ASSIGN_OR_RETURN(outputs.emplace_back(), callee.FindOutput(name));
  }
  return outputs;
}

absl::StatusOr<TensorId> Scope::FindOutput(const std::string& name) const {
  const TensorId id = Find(name).value_or(kNoTensor);
  if (id == kNoTensor) {
    return InvalidError("nothing gives the output ", Quoted(name));
  }
  return id;
}

absl::StatusOr<TensorIds> Scope::AddGraph(wire::Graph& source,
                                          const TensorIds& inputs) {
  const std::vector<const wire::ValueInfo*> declared = FedInputs(source);
  if (declared.size() != inputs.size()) {
    return InvalidError("expected a subgraph with ", inputs.size(),
                        " inputs, found ", declared.size());
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    NNRT_RETURN_IF_ERROR(Define(declared[i]->name(), inputs[i]));
  }
  NNRT_RETURN_IF_ERROR(AddInitializers(source));
  NNRT_RETURN_IF_ERROR(AddNodes(source));
  TensorIds outputs;
  for (const wire::ValueInfo& output : source.output()) {
    NNRT_ASSIGN_OR_RETURN(outputs.emplace_back(), FindOutput(output.name()));
  }
  return outputs;
}

}  // namespace nnrt::onnx
