#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_SUBGRAPH_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_SUBGRAPH_H_

#include <map>
#include <vector>

#include "frameworks/import/onnx/scope.h"

namespace nnrt::onnx {

// A branch or a loop's body while it is written. It captures what it reads of
// the graph around it.
class Subgraph {
 public:
  explicit Subgraph(const Scope& outer) : outer_(outer), writer_(graph_) {
    writer_.SetOrigin(outer.writer().origin());
  }

  GraphWriter& writer() { return writer_; }

  TensorId AddInput(DataType type, const Shape& shape);
  // The tensor in here for one of the outer graph.
  TensorId Capture(TensorId outer);

  Scope OpenScope();

  // Gives the outputs of `source`. A fault waits for Finish.
  TensorIds AddGraph(wire::Graph& source, const TensorIds& inputs);
  absl::Status Finish(const TensorIds& outputs);

  // Moves finished subgraphs into `node`, and adds their captures to its
  // inputs. Gives the types of the first one's outputs.
  static std::vector<DataType> Attach(absl::Span<Subgraph* const> subgraphs,
                                      Node& node);
  // Adds an If of two finished branches to the graph around them.
  static TensorIds AddIf(TensorId condition, Subgraph& then,
                         Subgraph& otherwise);

 private:
  const Scope& outer_;
  Graph graph_;
  GraphWriter writer_;
  // That of AddGraph, which says more than the writer's.
  absl::Status error_;
  std::map<TensorId, TensorId> captured_;
  // Of the outputs.
  std::vector<Spreading> spreadings_;
};

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_SUBGRAPH_H_
