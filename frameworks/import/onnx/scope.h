#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_SCOPE_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_SCOPE_H_

#include <functional>
#include <optional>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frameworks/import/onnx/library.h"
#include "frameworks/writer/graph_writer.h"

namespace nnrt::onnx {

// The names of one ONNX graph or function call, and the walk over its nodes.
class Scope {
 public:
  // Gives the tensor that stands for one of the graph around.
  using Capture = std::function<TensorId(TensorId)>;

  Scope(Library& library, GraphWriter& writer, int opset)
      : library_(library), writer_(writer), opset_(opset) {}
  // A scope that sees the names of `outer` too. It needs `capture` only if it
  // writes to another graph.
  Scope(const Scope& outer, GraphWriter& writer, Capture capture = nullptr);

  Library& library() const { return library_; }
  GraphWriter& writer() const { return writer_; }
  int opset() const { return opset_; }

  // Writes `source` with these as its FedInputs, and gives its outputs.
  absl::StatusOr<TensorIds> AddGraph(wire::Graph& source,
                                     const TensorIds& inputs);

  // Writes one node of an operator that has a converter.
  absl::StatusOr<TensorIds> Convert(wire::Node& source,
                                    const TensorIds& inputs) const;

  // The attribute itself, or the function's argument that it refers to; null if
  // the call gives none.
  wire::Attribute* Resolve(wire::Attribute& attribute) const;

 private:
  // kNoTensor for an input that the function's caller leaves out.
  std::optional<TensorId> Find(const std::string& name) const;
  bool Knows(const std::string& name) const;
  absl::Status Define(const std::string& name, TensorId id);

  absl::Status AddInitializers(wire::Graph& source);
  // For a graph or a function.
  template <typename Source>
  absl::Status AddNodes(Source& source);
  absl::Status AddNode(wire::Node& source);
  // Frees the weights that only this node reads, and what it made of them on
  // the way, so that an import does not hold each weight in several forms.
  void ReleaseWeights(GraphWriter::Mark start, const TensorIds& inputs,
                      const TensorIds& outputs);
  absl::StatusOr<TensorIds> Call(wire::Function& function, wire::Node& source,
                                 const TensorIds& inputs) const;
  absl::StatusOr<TensorId> FindOutput(const std::string& name) const;

  Library& library_;
  GraphWriter& writer_;
  int opset_;
  int depth_ = 0;
  const Scope* outer_ = nullptr;
  Capture capture_;
  std::unordered_map<std::string, TensorId> names_;
  // The main graph's initializers that are read once.
  std::unordered_set<TensorId> read_once_;
  std::unordered_map<std::string, wire::Attribute*> arguments_;
};

// A graph's inputs, less those that an initializer gives a value.
std::vector<const wire::ValueInfo*> FedInputs(const wire::Graph& source);
// Whether that input of the graph is declared as a list.
bool DeclaresList(const wire::Graph& source, int input);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_SCOPE_H_
