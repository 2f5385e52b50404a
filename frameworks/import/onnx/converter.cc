#include "frameworks/import/onnx/converter.h"

#include <algorithm>
#include <string_view>

#include "absl/algorithm/container.h"
#include "frameworks/import/onnx/narrow.h"
#include "frameworks/import/onnx/ranks.h"
#include "graph/family_index.h"
#include "graph/limits.h"
#include "interfaces/proto/onnx_model.pb.h"

namespace nnrt::onnx {

namespace {

// AttributeProto.AttributeType.
enum AttributeType {
  kAnyAttribute,
  kFloat,
  kInt,
  kString,
  kTensor,
  kGraph,
  kFloatList,
  kIntList,
  kStringList
};

constexpr const char* kAttributeTypeNames[] = {"",
                                               "a float",
                                               "an integer",
                                               "a string",
                                               "a tensor",
                                               "a graph",
                                               "a list of floats",
                                               "a list of integers",
                                               "a list of strings"};

}  // namespace

bool IsDefaultDomain(const std::string& domain) {
  return domain.empty() || domain == "ai.onnx";
}

std::string OperatorName(const wire::Node& node) {
  return IsDefaultDomain(node.domain()) ? node.op_type()
                                        : node.domain() + "." + node.op_type();
}

const Converter* FindConverter(const std::string& op_type) {
  static const auto& index = *new FamilyIndex<std::string_view, Converter>(
      {ActivationConverters,    AttentionConverters,      ControlConverters,
       ConvConverters,          EinsumConverters,         ElementwiseConverters,
       ImageConverters,         IndexConverters,          LoopConverters,
       LossConverters,          MatMulConverters,         NarrowConverters,
       NormConverters,          PoolConverters,           QuantizeConverters,
       RecurrentConverters,     ReduceConverters,         ShapeConverters,
       PackingConverters,       RandomConverters,         SequenceConverters,
       FusedQuantizeConverters, FusedAttentionConverters, FusedConverters,
       SignalConverters},
      &Converter::op_type);
  return index.Find(op_type);
}

NodeReader::NodeReader(const Scope& scope, wire::Node& source, TensorIds inputs)
    : scope_(scope),
      source_(source),
      inputs_(std::move(inputs)),
      inputs_read_(inputs_.size()),
      attributes_read_(source.attribute_size()) {}

int NodeReader::output_count() const { return source_.output_size(); }

const Packed* NodeReader::PackedIn(int input) const {
  return Has(input)
             ? scope_.library().FindPacked(graph().tensor(inputs_[input]))
             : nullptr;
}

const Composite* NodeReader::CompositeIn(int input) {
  return Has(input)
             ? scope_.library().composites().Find(graph().tensor(Bytes(input)))
             : nullptr;
}

TensorId NodeReader::In(int input) {
  if (CompositeIn(input) != nullptr) {
    return Invalid("input ", input, " must be a tensor");
  }
  const Packed* packed = PackedIn(input);
  return packed != nullptr ? Widen(graph(), Bytes(input), *packed)
                           : Bytes(input);
}

TensorId NodeReader::Bytes(int input) {
  if (!Has(input)) return Invalid("input ", input, " is missing");
  inputs_read_[input] = true;
  return inputs_[input];
}

TensorIds NodeReader::AllInputs() {
  TensorIds inputs;
  for (int i = 0; i < std::max(input_count(), 1); ++i) inputs.push_back(In(i));
  return inputs;
}

Term NodeReader::Operand(int input, int rank) {
  const Term x = Operand(input);
  if (!x.shape().has_rank()) return {graph(), WithKnownRank(graph(), x, rank)};
  if (x.rank() == rank) return x;
  return {graph(), Invalid("input ", input, ": expected rank ", rank,
                           ", found ", x.shape().ToString())};
}

int64_t ReadCount(NodeReader& node, const char* attribute,
                  std::optional<int64_t> fallback) {
  const int64_t count = node.Int(attribute, fallback);
  const absl::Status status =
      CheckInRange(attribute, count, 1, kMaxWindowValue);
  if (!status.ok()) node.graph().Fail(status);
  return status.ok() ? count : 1;
}

int NodeReader::RankOf(TensorId x) {
  const Shape shape = graph().shape(x);
  if (shape.has_rank() || !graph().status().ok()) return shape.rank();
  while (x != kNoTensor && !absl::c_linear_search(inputs_, x)) {
    const Node* source = graph().Producer(x);
    x = source != nullptr ? source->inputs[0] : kNoTensor;
  }
  if (x != kNoTensor && !graph().shape(x).has_rank()) unranked_ = x;
  Unsupported("an operand of unknown rank");
  return 0;
}

TensorId NodeReader::ListInput(const char* attribute, int input, int since) {
  if (opset() >= since) return Optional(input);
  return HasAttribute(attribute) ? graph().Ints(Ints(attribute)) : kNoTensor;
}

bool NodeReader::HasAttribute(absl::string_view name) const {
  return std::any_of(source_.mutable_attribute()->begin(),
                     source_.mutable_attribute()->end(),
                     [&](wire::Attribute& attribute) {
                       return attribute.name() == absl::StrCat(prefix_, name) &&
                              scope_.Resolve(attribute) != nullptr;
                     });
}

wire::Attribute* NodeReader::Find(const char* name, int type, bool required) {
  for (int i = 0; i < source_.attribute_size(); ++i) {
    if (source_.attribute(i).name() != prefix_ + name) continue;
    wire::Attribute* attribute = scope_.Resolve(*source_.mutable_attribute(i));
    if (attribute == nullptr) continue;
    attributes_read_[i] = true;
    if (type == kAnyAttribute || attribute->type() == type) return attribute;
    Invalid("attribute '", name, "' must be ", kAttributeTypeNames[type]);
    return nullptr;
  }
  if (required) Invalid("attribute '", name, "' is missing");
  return nullptr;
}

int64_t NodeReader::Int(const char* name, std::optional<int64_t> fallback) {
  const wire::Attribute* attribute = Find(name, kInt, !fallback);
  return attribute != nullptr ? attribute->i() : fallback.value_or(0);
}

float NodeReader::Float(const char* name, std::optional<float> fallback) {
  const wire::Attribute* attribute = Find(name, kFloat, !fallback);
  return attribute != nullptr ? attribute->f() : fallback.value_or(0);
}

std::string NodeReader::String(const char* name, const char* fallback) {
  const wire::Attribute* attribute = Find(name, kString, false);
  return attribute != nullptr ? attribute->s() : fallback;
}

int NodeReader::ChoiceIndex(const char* name,
                            absl::Span<const char* const> choices) {
  const std::string value = String(name, choices[0]);
  const auto* found = std::find(choices.begin(), choices.end(), value);
  if (found != choices.end()) return static_cast<int>(found - choices.begin());
  Invalid("attribute '", name, "' cannot be ", Quoted(value));
  return 0;
}

int NodeReader::Axis(const char* name, int64_t fallback, int rank) {
  const absl::StatusOr<int> axis =
      NormalizeAxis(name, Int(name, fallback), rank);
  if (!axis.ok()) graph().Fail(axis.status());
  return axis.value_or(0);
}

std::vector<int64_t> NodeReader::Ints(const char* name) {
  const wire::Attribute* attribute = Find(name, kIntList, false);
  if (attribute == nullptr) return {};
  return {attribute->ints().begin(), attribute->ints().end()};
}

std::vector<float> NodeReader::Floats(const char* name) {
  const wire::Attribute* attribute = Find(name, kFloatList, false);
  if (attribute == nullptr) return {};
  return {attribute->floats().begin(), attribute->floats().end()};
}

std::vector<std::string> NodeReader::Strings(const char* name) {
  const wire::Attribute* attribute = Find(name, kStringList, false);
  if (attribute == nullptr) return {};
  return {attribute->strings().begin(), attribute->strings().end()};
}

TensorId NodeReader::TensorAttribute(const char* name) {
  wire::Attribute* attribute = Find(name, kTensor, true);
  if (attribute == nullptr) return graph().Fail(graph().status());
  absl::StatusOr<Tensor> tensor =
      scope_.library().ReadTensor(*attribute->mutable_t());
  if (tensor.ok()) {
    const Packed* packed = scope_.library().FindPacked(*tensor);
    const TensorId id = graph().AddTensor(*std::move(tensor));
    return packed != nullptr ? Widen(graph(), id, *packed) : id;
  }
  return graph().Fail(
      InContext(absl::StrCat("attribute '", name, "'"), tensor.status()));
}

wire::Graph* NodeReader::Subgraph(const char* name) {
  wire::Attribute* attribute = Find(name, kGraph, true);
  return attribute != nullptr ? attribute->mutable_g() : nullptr;
}

DataType NodeReader::Type(const char* name) {
  const absl::StatusOr<DataType> type = ReadDataType(Int(name));
  if (!type.ok()) graph().Fail(type.status());
  return type.value_or(DataType::kUnknown);
}

std::pair<Tensor, bool> NodeReader::TypeAttribute(const char* name) {
  const wire::Attribute* attribute = Find(name, kAnyAttribute, true);
  const wire::Type& type =
      attribute != nullptr ? attribute->tp() : wire::Type::default_instance();
  const bool is_sequence = type.has_sequence_type();
  const absl::StatusOr<Tensor> like = ReadTensorType(
      is_sequence ? type.sequence_type().elem_type().tensor_type()
                  : type.tensor_type());
  if (!like.ok()) graph().Fail(like.status());
  return {like.value_or(Tensor{.type = DataType::kFloat32}), is_sequence};
}

void NodeReader::Ignore(const char* name) { Find(name, kAnyAttribute, false); }

TensorIds NodeReader::ConvertAs(const std::string& op_type, TensorIds inputs,
                                const char* prefix) {
  NodeReader other(scope_, source_, std::move(inputs));
  other.prefix_ = prefix;
  other.attributes_read_ = attributes_read_;
  TensorIds outputs = FindConverter(op_type)->convert(other);
  attributes_read_ = other.attributes_read_;
  if (other.unranked_ != kNoTensor) {
    graph().Recover();
    RankOf(other.unranked_);
  }
  return outputs;
}

absl::Status NodeReader::CheckAllRead() const {
  for (int i = 0; i < input_count(); ++i) {
    if (Has(i) && !inputs_read_[i]) {
      return UnsupportedError("its input ", i, " is not supported");
    }
  }
  for (int i = 0; i < source_.attribute_size(); ++i) {
    if (!attributes_read_[i] &&
        scope_.Resolve(*source_.mutable_attribute(i)) != nullptr) {
      return UnsupportedError("attribute ", Quoted(source_.attribute(i).name()),
                              " is not supported");
    }
  }
  return absl::OkStatus();
}

}  // namespace nnrt::onnx
