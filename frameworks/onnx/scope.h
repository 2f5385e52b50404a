#ifndef NNRT_FRAMEWORKS_ONNX_SCOPE_H_
#define NNRT_FRAMEWORKS_ONNX_SCOPE_H_

#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "frameworks/compiler/graph_writer.h"
#include "frameworks/onnx/tensors.h"

namespace nnrt::onnx {

// The names of one ONNX graph, and the walk over its nodes.
class Scope {
 public:
  // A scope with a `parent` writes to the same graph, and sees its names too.
  Scope(GraphWriter& writer, int opset, const Scope* parent = nullptr)
      : writer_(writer), opset_(opset), parent_(parent) {}

  GraphWriter& writer() const { return writer_; }
  int opset() const { return opset_; }

  // kNoTensor if there is no such name.
  TensorId Find(const std::string& name) const;
  absl::Status Define(const std::string& name, TensorId id);

  absl::Status AddInitializers(wire::Graph& source);
  // Gives the graph's outputs.
  absl::StatusOr<TensorIds> AddNodes(wire::Graph& source);

  // Writes a subgraph without inputs into this scope's graph.
  absl::StatusOr<TensorIds> Inline(wire::Graph& source) const;
  // Gives `node` these subgraphs, which have no inputs of their own, and adds
  // the tensors that they capture to its inputs.
  absl::Status Nest(absl::Span<wire::Graph* const> sources, Node& node) const;

 private:
  absl::Status AddNode(wire::Node& source);

  GraphWriter& writer_;
  int opset_;
  const Scope* parent_;
  std::unordered_map<std::string, TensorId> names_;
};

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_ONNX_SCOPE_H_
