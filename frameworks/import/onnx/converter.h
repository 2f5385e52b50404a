// How each ONNX operator becomes graph nodes. Each file in operators/ converts
// one family, and needs no protobuf header.
#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_CONVERTER_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_CONVERTER_H_

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frameworks/import/onnx/scope.h"
#include "frameworks/writer/term.h"

namespace nnrt::onnx {

// One ONNX node. Faults go to the writer, whose first error sticks, so a
// converter reads on with harmless defaults. A node is refused if it has an
// input or an attribute that its converter never asked for.
class NodeReader {
 public:
  NodeReader(const Scope& scope, wire::Node& source, TensorIds inputs);

  const Scope& scope() const { return scope_; }
  GraphWriter& graph() const { return scope_.writer(); }
  int opset() const { return scope_.opset(); }

  int input_count() const { return static_cast<int>(inputs_.size()); }
  int output_count() const;
  bool Has(int input) const {
    return input < input_count() && inputs_[input] != kNoTensor;
  }
  TensorId In(int input);
  // Null unless the input is one. In widens the first kind and refuses the
  // second, and Bytes gives either as it stands in the graph.
  const Packed* PackedIn(int input) const;
  const Composite* CompositeIn(int input);
  TensorId Bytes(int input);
  Term Operand(int input) { return {graph(), In(input)}; }
  // One that must have this rank.
  Term Operand(int input, int rank);
  // kNoTensor if it is left out.
  TensorId Optional(int input) { return Has(input) ? In(input) : kNoTensor; }
  // One or more.
  TensorIds AllInputs();
  // If the rank is known only at run time, this attempt fails, and the node is
  // converted once for each rank that the input may have.
  int Rank(int input) { return RankOf(In(input)); }
  // The same for an input or a tensor that was made from one.
  int RankOf(TensorId x);
  // The input whose rank the failed attempt lacked, or kNoTensor.
  TensorId unranked() const { return unranked_; }
  // A list that was an attribute before `opset`, and is an input since.
  TensorId ListInput(const char* attribute, int input, int since);

  bool HasAttribute(absl::string_view name) const;
  // With no fallback, the attribute is required.
  int64_t Int(const char* name, std::optional<int64_t> fallback = std::nullopt);
  bool Flag(const char* name, bool fallback = false) {
    return Int(name, fallback ? 1 : 0) != 0;
  }
  float Float(const char* name, std::optional<float> fallback = std::nullopt);
  std::string String(const char* name, const char* fallback);
  // The position of a string among the choices, whose first is the default.
  template <typename Enum>
  Enum Choice(const char* name, absl::Span<const char* const> choices) {
    return static_cast<Enum>(ChoiceIndex(name, choices));
  }
  // Checked against the rank, and not negative.
  int Axis(const char* name, int64_t fallback, int rank);
  std::vector<int64_t> Ints(const char* name);
  std::vector<float> Floats(const char* name);
  std::vector<std::string> Strings(const char* name);
  TensorId TensorAttribute(const char* name);
  wire::Graph* Subgraph(const char* name);
  DataType Type(const char* name);
  // A tensor of the type that it describes, and whether it is a sequence of
  // such.
  std::pair<Tensor, bool> TypeAttribute(const char* name);
  // For an attribute that changes nothing at inference.
  void Ignore(const char* name);

  template <typename... Parts>
  TensorId Unsupported(const Parts&... parts) {
    return graph().Fail(UnsupportedError(parts..., " is not supported"));
  }
  template <typename... Parts>
  TensorId Invalid(const Parts&... parts) {
    return graph().Fail(InvalidError(parts...));
  }

  // Converts the node, with its attributes, as another operator of these
  // inputs. The names of that one's attributes start with `prefix`.
  TensorIds ConvertAs(const std::string& op_type, TensorIds inputs,
                      const char* prefix = "");
  Term As(const std::string& op_type, TensorIds inputs) {
    return {graph(), ConvertAs(op_type, std::move(inputs))[0]};
  }

  absl::Status CheckAllRead() const;

 private:
  int ChoiceIndex(const char* name, absl::Span<const char* const> choices);
  wire::Attribute* Find(const char* name, int type, bool required);

  const Scope& scope_;
  wire::Node& source_;
  TensorIds inputs_;
  std::string prefix_;
  TensorId unranked_ = kNoTensor;
  std::vector<bool> inputs_read_;
  std::vector<bool> attributes_read_;
};

// An integer attribute from 1 to kMaxWindowValue.
int64_t ReadCount(NodeReader& node, const char* attribute,
                  std::optional<int64_t> fallback = std::nullopt);

struct Converter {
  const char* op_type;
  TensorIds (*convert)(NodeReader& node);
};

using Converters = absl::Span<const Converter>;

// Adapts a function that gives the one output.
template <TensorId (*kConvert)(NodeReader&)>
TensorIds One(NodeReader& node) {
  return {kConvert(node)};
}

// An operator whose inputs and meaning are those of a Builder.
template <typename B>
TensorIds Same(NodeReader& node) {
  return {node.graph().Add<B>(node.AllInputs())};
}

Converters ActivationConverters();
Converters AttentionConverters();
Converters ControlConverters();
Converters ConvConverters();
Converters EinsumConverters();
Converters ElementwiseConverters();
Converters ImageConverters();
Converters IndexConverters();
Converters LoopConverters();
Converters LossConverters();
Converters MatMulConverters();
Converters NarrowConverters();
Converters NormConverters();
Converters PoolConverters();
Converters QuantizeConverters();
Converters RecurrentConverters();
Converters ReduceConverters();
Converters ShapeConverters();
Converters SignalConverters();
Converters FusedConverters();
Converters FusedAttentionConverters();
Converters FusedQuantizeConverters();
Converters SequenceConverters();
Converters RandomConverters();
Converters PackingConverters();

bool IsDefaultDomain(const std::string& domain);
// "Conv", or "com.microsoft.QGemm" outside the default domain.
std::string OperatorName(const wire::Node& node);

// Null if there is none.
const Converter* FindConverter(const std::string& op_type);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_CONVERTER_H_
