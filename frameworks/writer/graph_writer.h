#ifndef NNRT_FRAMEWORKS_WRITER_GRAPH_WRITER_H_
#define NNRT_FRAMEWORKS_WRITER_GRAPH_WRITER_H_

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "ops/op_builder.h"

namespace nnrt {

// Appends nodes to a graph, inferring each at once and folding those whose
// inputs are constants. The first error sticks: later calls add nothing and
// give a tensor of unknown type, so that calls can nest and be checked once.
class GraphWriter {
 public:
  explicit GraphWriter(Graph& graph) : graph_(graph) {}

  // Moves the nodes into the graph, and gives the first error.
  absl::Status Finish();

  const absl::Status& status() const { return status_; }
  // Gives a tensor to go on with.
  TensorId Fail(const absl::Status& status);
  // Forgets the error, for another attempt. What the failed one added is left
  // unused.
  void Recover() { status_ = absl::OkStatus(); }
  // Fails unless the BOOL scalar holds: at once if it is known, and otherwise
  // in each run where it does not.
  void Require(TensorId holds, const std::string& fault);

  // New nodes take this one's position and names.
  void SetOrigin(const Node& node) { origin_ = node.StandIn(nullptr, {}, {}); }
  const Node& origin() const { return origin_; }

  // The reference lasts until the next tensor is added.
  Tensor& tensor(TensorId id) { return graph_.tensors[id]; }
  DataType type(TensorId id) const { return graph_.tensors[id].type; }
  Shape shape(TensorId id) const { return graph_.tensors[id].shape; }
  bool IsConstant(TensorId id) const {
    return graph_.tensors[id].is_constant();
  }
  // The elements of a constant.
  std::optional<Dims> KnownInts(TensorId id) const;
  // The value of a constant with one element.
  std::optional<double> KnownScalar(TensorId id) const;
  // Null unless a node that this writer keeps gives the tensor.
  const Node* Producer(TensorId id) const;

  TensorId AddTensor(Tensor tensor) {
    return graph_.AddTensor(std::move(tensor));
  }
  TensorId Constant(DataType type, const Shape& shape, DataType values_type,
                    const void* values);
  // A list; INT32 where the values allow, as OpenHarmony's devices expect.
  TensorId Ints(absl::Span<const int64_t> values);
  // Extents and positions are INT64.
  TensorId Int64(int64_t value) {
    return Constant(DataType::kInt64, {}, DataType::kInt64, &value);
  }
  TensorId Filled(DataType type, const Shape& shape, double value);
  TensorId Scalar(DataType type, double value) {
    return Filled(type, {}, value);
  }

  // `type` declares the output's, for operators that need that.
  template <typename B>
  TensorId Add(TensorIds inputs, typename B::Attrs attrs = {},
               DataType type = DataType::kUnknown) {
    return Add(B::Make(std::move(attrs)), std::move(inputs), {&type, 1})[0];
  }
  TensorIds Add(std::shared_ptr<const Operation> op, TensorIds inputs,
                absl::Span<const DataType> output_types);
  // For a node with subgraphs. Its outputs and origin are filled in.
  TensorIds Add(Node node, absl::Span<const DataType> output_types);

  // For a node that widens `weights`, one of its inputs: it is not folded.
  TensorId AddUnfolded(std::shared_ptr<const Operation> op, TensorIds inputs,
                       TensorId weights);

  // These three add nothing where nothing would change. Transposes of
  // transposes are joined.
  TensorId Cast(TensorId x, DataType to);
  TensorId Reshape(TensorId x, const Shape& to);
  TensorId Transpose(TensorId x, Dims perm);
  // Adds leading axes of extent 1.
  TensorId WithRank(TensorId x, int rank);

  // The permutation of a Transpose node, if it is constant.
  std::optional<Dims> PermutationOf(const Node* node) const;

  // How far the writing has come.
  struct Mark {
    size_t nodes;
    size_t tensors;
    size_t folds;
  };
  Mark mark() const {
    return {nodes_.size(), graph_.tensors.size(), fold_keys_.size()};
  }
  // Frees the constants that were added since, and those in `used_up`, but for
  // `results` and what the nodes read. Nothing else may read any of them.
  void ReleaseSince(Mark mark, const TensorIds& used_up,
                    const TensorIds& results);

 protected:
  // Keeps a node that is inferred already.
  void Keep(Node node);

 private:
  // Names a node on weights by what it computes; empty for any other node.
  std::string FoldingKey(const Node& node) const;

  Graph& graph_;
  // The results of those that were folded, so that a weight which many nodes
  // read is transposed or converted once.
  std::unordered_map<std::string, Buffer> folded_;
  std::vector<std::string> fold_keys_;
  std::deque<Node> nodes_;
  std::vector<const Node*> producers_;
  absl::Status status_;
  Node origin_;
};

// Puts the node's label in its file before the message, unless it is there.
absl::Status InNode(const Node& origin, const absl::Status& status);

// [0, 2, 3, 1] for rank 4, and its inverse.
Dims ChannelsLast(int rank);
Dims ChannelsFirst(int rank);

// Whether the transpose moves only axes of extent 1.
bool KeepsOrder(const Shape& shape, const Dims& perm);

template <typename List>
List Permuted(const List& list, const Dims& perm) {
  List result;
  for (const int64_t axis : perm) result.push_back(list[axis]);
  return result;
}

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_WRITER_GRAPH_WRITER_H_
