#ifndef NNRT_FRAMEWORKS_COMPILER_REWRITER_H_
#define NNRT_FRAMEWORKS_COMPILER_REWRITER_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "frameworks/writer/graph_writer.h"

namespace nnrt {

// One sweep over an inferred graph that offers each node to a rule.
class Rewriter : public GraphWriter {
 public:
  // Gives tensors to stand for the node's outputs, or none to keep the node.
  // The node's inputs have ranks and are already rewritten, and none of its
  // operands is quantised.
  using Rule = absl::FunctionRef<TensorIds(Rewriter& graph, const Node& node)>;

  // Enters subgraphs too, and drops the nodes that the rewrites leave unused.
  static absl::Status Sweep(Graph& graph, Rule rule);

  // The producer of `id`, if it is of this type.
  const Node* ProducerOf(TensorId id, OpType type) const;
  bool HasOneUse(TensorId id) const {
    return id < std::ssize(uses_) && uses_[id] == 1;
  }
  // The uses that read its elements, and not only its shape.
  int32_t Readers(TensorId id) const {
    return id < std::ssize(uses_) ? uses_[id] - shape_uses_[id] : 0;
  }

 private:
  explicit Rewriter(Graph& graph);

  bool CanOffer(const Node& node);
  bool Replace(const Node& node, const TensorIds& replacements);

  std::vector<TensorId> current_;  // By original tensor.
  std::vector<int32_t> uses_;
  std::vector<int32_t> shape_uses_;
};

// Whether `node`, which may be null, is this arithmetic and has no activation.
bool IsPlain(const Node* node, OpType type);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_REWRITER_H_
