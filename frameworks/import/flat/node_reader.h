#ifndef NNRT_FRAMEWORKS_IMPORT_FLAT_NODE_READER_H_
#define NNRT_FRAMEWORKS_IMPORT_FLAT_NODE_READER_H_

#include <utility>
#include <vector>

#include "frameworks/import/flat/scope.h"
#include "frameworks/writer/term.h"

namespace nnrt::flat {

// One node of the file. Faults go to the writer, whose first error sticks, so a
// converter reads on with harmless defaults.
class NodeReader {
 public:
  NodeReader(Scope& scope, const FileNode& node) : scope_(scope), node_(node) {}

  // Runs the node's converter, and defines its outputs. One that is complex
  // comes as two parts. A converter that gives none has defined them itself.
  void Convert();

  Scope& scope() const { return scope_; }
  GraphWriter& graph() const { return scope_.writer(); }
  template <typename Table>
  const Table& source() const {
    return *static_cast<const Table*>(node_.source);
  }

  int input_count() const { return static_cast<int>(node_.inputs.size()); }
  int output_count() const { return static_cast<int>(node_.outputs.size()); }
  bool Has(int input) const {
    return input < input_count() && node_.inputs[input] >= 0;
  }
  // Its real values; or, for an operator that moves, what is to be moved.
  Term In(int input);
  // One that must have this rank.
  Term In(int input, int rank);
  // One whose rank must be known.
  Term Ranked(int input);
  // One or more.
  Terms AllTerms();
  TensorIds AllInputs();
  Value& Find(int input);
  Term Stored(int input) { return {graph(), Find(input).stored}; }
  // The elements of one that must be a constant; `count` of them, if given.
  Dims Ints(int input, int count = -1);
  int64_t Int(int input) { return Ints(input, 1)[0]; }
  // Checked against the rank, and not negative.
  int Axis(int64_t axis, int rank);

  // As the file declares them.
  FileTensor Input(int input) {
    return Has(input) ? scope_.Declared(node_.inputs[input]) : FileTensor();
  }
  FileTensor Output(int output = 0) {
    return scope_.Declared(node_.outputs[output]);
  }
  void Define(int output, const Value& value) {
    scope_.Define(node_.outputs[output], value);
  }
  // What stands for a real number among the elements that In gives.
  float AsIn(float real) const;

  template <typename... Parts>
  Term Unsupported(const Parts&... parts) {
    return Fail(UnsupportedError(parts..., " is not supported"));
  }
  template <typename... Parts>
  Term Invalid(const Parts&... parts) {
    return Fail(InvalidError(parts...));
  }

 private:
  enum class Reads : uint8_t { kReal, kStored, kImaginary };

  Term Fail(const absl::Status& status) {
    return {graph(), graph().Fail(status)};
  }
  bool MovesIntegers(const Tensor& output);

  Scope& scope_;
  const FileNode& node_;
  Reads reads_ = Reads::kReal;
  // With Reads::kStored.
  std::shared_ptr<const Quantization> moved_;
  Value missing_;
};

// Adapts a function that gives the one output.
template <Term (*kConvert)(NodeReader&)>
TensorIds One(NodeReader& node) {
  return {kConvert(node)};
}

// An operator whose inputs and meaning are those of a Builder.
template <typename B>
TensorIds Same(NodeReader& node) {
  return {node.graph().Add<B>(node.AllInputs())};
}

// One that cuts an input into the node's outputs.
template <typename B>
TensorIds Pieces(NodeReader& node, int input, typename B::Attrs attrs) {
  const std::vector<DataType> types(node.output_count());
  return node.graph().Add(B::Make(std::move(attrs)), {node.In(input)}, types);
}

}  // namespace nnrt::flat

#endif  // NNRT_FRAMEWORKS_IMPORT_FLAT_NODE_READER_H_
