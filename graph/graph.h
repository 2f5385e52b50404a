#ifndef NNRT_GRAPH_GRAPH_H_
#define NNRT_GRAPH_GRAPH_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "graph/status.h"
#include "graph/tensor.h"

namespace nnrt {

// An index into Graph::tensors.
using TensorId = int32_t;
using TensorIds = absl::InlinedVector<TensorId, 4>;
// Stands in for an optional input that is left out.
inline constexpr TensorId kNoTensor = -1;

// An OH_NN_OperationType, or an extension operator from 1000 on.
using OpType = int32_t;

// An operator with its attributes; ops/op_builder.h has the rest.
class Operation {
 public:
  virtual ~Operation() = default;
  virtual OpType type() const = 0;
  virtual const char* name() const = 0;
};

struct Graph;
struct Metadata;

struct Node {
  std::shared_ptr<const Operation> op;
  TensorIds inputs;
  TensorIds outputs;
  // The position and name that the user knows it by; passes keep both.
  int32_t index = 0;
  std::string name;
  // "ONNX Conv", if it comes from a file with operators of its own.
  std::string file_operator;
  // A subgraph sees nothing of the graph around it: the node's last `captures`
  // inputs are the last inputs of each subgraph.
  std::vector<Graph> subgraphs;
  int32_t captures = 0;
  // The user's file has its channels first, where the node has them last.
  bool has_moved_channels = false;

  OpType type() const { return op->type(); }
  // Another node, which the user knows as this one.
  Node StandIn(std::shared_ptr<const Operation> other, TensorIds reads,
               TensorIds gives) const;
  // `Conv2D (node 3)` or `Conv2D (node 3 "stem")`.
  std::string Label() const;
  // The same with the file's operator, for a fault that lies in the model.
  std::string FileLabel() const;
};

// Copies are cheap: they share constants and operations.
struct Graph {
  std::vector<Tensor> tensors;
  std::vector<Node> nodes;
  std::vector<TensorId> inputs;
  // An output may also be an input, a constant, or listed twice.
  std::vector<TensorId> outputs;
  // One per output, or none. A pass may serve an output from another tensor,
  // and the name must survive that.
  std::vector<std::string> output_names;
  // Null if the model has none.
  std::shared_ptr<const Metadata> metadata;
  // Optimize has nothing left to do.
  bool is_optimized = false;

  TensorId AddTensor(Tensor tensor);
  const std::string& OutputName(size_t index) const;
  // `tensor 7` or `tensor 7 "weight"`.
  std::string TensorLabel(TensorId id) const;
};

// Orders the nodes so that each follows its producers, moving as few as it can.
// Fails for an index out of range, a tensor with no producer or two, or a
// cycle. Does not enter subgraphs.
absl::Status SortNodes(Graph& graph);

// By tensor, how often it is an input of a node or an output of the graph.
std::vector<int32_t> CountUses(const Graph& graph);

// Drops the nodes that no output needs, unless `must_run` says otherwise, and
// the data of constants that nothing reads. Tensors keep their ids.
void RemoveDeadNodes(Graph& graph, bool (*must_run)(const Node&));

}  // namespace nnrt

#endif  // NNRT_GRAPH_GRAPH_H_
