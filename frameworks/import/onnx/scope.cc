#include "frameworks/import/onnx/scope.h"

#include <string_view>
#include <unordered_set>

#include "frameworks/import/onnx/converter.h"
#include "frameworks/import/onnx/narrow.h"
#include "frameworks/import/onnx/nchwc.h"
#include "frameworks/import/onnx/node_order.h"
#include "frameworks/import/onnx/ranks.h"
#include "graph/budget.h"
#include "graph/limits.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

namespace {

// For a part of the file that is read again at each call or attempt.
absl::Status CountExpansion(const google::protobuf::MessageLite& part) {
  return Budget::Spend(Budget::kWrittenBytes,
                       static_cast<double>(part.ByteSizeLong()));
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

bool DeclaresList(const wire::Graph& source, int input) {
  return input < source.input_size() &&
         source.input(input).type().tensor_type().shape().dim_size() == 1;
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

bool Scope::Knows(const std::string& name) const {
  return names_.contains(name) || (outer_ != nullptr && outer_->Knows(name));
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
  // Other graphs may be written more than once.
  const bool is_main = outer_ == nullptr && depth_ == 0;
  std::unordered_map<std::string, int> reads;
  if (is_main) reads = CountReads(source);
  for (wire::Tensor& initializer : *source.mutable_initializer()) {
    // Of two with one name the later counts, as in ONNX Runtime.
    names_.erase(initializer.name());
    absl::StatusOr<Tensor> tensor = library_.ReadTensor(initializer);
    if (!tensor.ok()) {
      return InContext("initializer " + Quoted(initializer.name()),
                       tensor.status());
    }
    const TensorId id = writer_.AddTensor(*std::move(tensor));
    NNRT_RETURN_IF_ERROR(Define(initializer.name(), id));
    if (!is_main) continue;
    library_.Forget(initializer);
    if (reads[initializer.name()] == 1) read_once_.insert(id);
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
  // What a file declares of the tensors in between is what one run gave when it
  // was traced, so neither their extents nor their ranks are taken from it.
  for (const int index :
       OrderNodes(source.node(),
                  [&](const std::string& name) { return Knows(name); })) {
    wire::Node& node = *source.mutable_node(index);
    if (depth_ > 0) NNRT_RETURN_IF_ERROR(library_.CountNestedNode());
    const Node origin = {.index = index,
                         .name = node.name(),
                         .file_operator = "ONNX " + node.op_type()};
    writer_.SetOrigin(origin);
    if (const absl::Status status = AddNode(node); !status.ok()) {
      return InNode(origin, status);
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
          " is not given by a node, an input or an initializer, or the nodes "
          "form a cycle");
    }
    inputs.push_back(*id);
  }
  const GraphWriter::Mark start = writer_.mark();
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
  ReleaseWeights(start, inputs, outputs);
  return absl::OkStatus();
}

void Scope::ReleaseWeights(GraphWriter::Mark start, const TensorIds& inputs,
                           const TensorIds& outputs) {
  TensorIds used_up;
  bool shares = false;
  for (const TensorId id : inputs) {
    // A node that only passes it on gives it more readers.
    const bool is_own = read_once_.erase(id) > 0;
    if (id == kNoTensor ||
        writer_.tensor(id).data.size() < Block::kLeastPaged) {
      continue;
    }
    if (is_own) used_up.push_back(id);
    shares |= !is_own;
  }
  const auto is_composite = [&](TensorId id) {
    return id != kNoTensor &&
           library_.composites().Find(writer_.tensor(id)) != nullptr;
  };
  if (used_up.empty() || shares || std::ranges::any_of(outputs, is_composite)) {
    return;
  }
  writer_.ReleaseSince(start, used_up, outputs);
}

absl::StatusOr<TensorIds> Scope::Convert(wire::Node& source,
                                         const TensorIds& inputs) const {
  for (wire::Attribute& attribute : *source.mutable_attribute()) {
    const wire::Attribute* argument = Resolve(attribute);
    if (argument == nullptr || argument == &attribute) continue;
    NNRT_RETURN_IF_ERROR(CountExpansion(*argument));
  }
  NodeReader node(*this, source, inputs);
  // Until opset 7 these spelt out what operators have since done unasked.
  for (const char* name : {"broadcast", "consumed_inputs", "is_test"}) {
    if (opset_ < 7) node.Ignore(name);
  }
  TensorIds outputs = FindConverter(OperatorName(source))->convert(node);
  if (node.unranked() != kNoTensor) {
    writer_.Recover();
    return ConvertByRank(*this, source, inputs, node.unranked());
  }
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
  const Packed* packed = library_.FindPacked(writer_.tensor(id));
  return packed != nullptr ? Widen(writer_, id, *packed) : id;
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
  NNRT_RETURN_IF_ERROR(UnblockChannels(source, [&](const std::string& name) {
    const TensorId id = Find(name).value_or(kNoTensor);
    return id != kNoTensor ? writer_.tensor(id).View() : TensorView();
  }));
  NNRT_RETURN_IF_ERROR(AddNodes(source));
  TensorIds outputs;
  for (const wire::ValueInfo& output : source.output()) {
    NNRT_ASSIGN_OR_RETURN(outputs.emplace_back(), FindOutput(output.name()));
  }
  return outputs;
}

}  // namespace nnrt::onnx
