// The first half of planning: infers the nodes of a stage for the shapes at
// hand, and folds the arithmetic on those shapes.
#ifndef NNRT_DEVICE_PLAN_STAGE_H_
#define NNRT_DEVICE_PLAN_STAGE_H_

#include <memory_resource>
#include <unordered_map>
#include <vector>

#include "absl/functional/function_ref.h"
#include "device/plan/graph_index.h"
#include "ops/op_view.h"

namespace nnrt {

// A node with copies of its operands' views.
class BoundNode {
 public:
  BoundNode(const Graph& graph, const Node& node)
      : graph_(&graph),
        node_(&node),
        inputs_(node.inputs.size()),
        outputs_(node.outputs.size()) {}

  TensorView& input(size_t index) { return inputs_[index]; }
  TensorView& output(size_t index) { return outputs_[index]; }
  OpView view() { return {*graph_, *node_, inputs_, absl::MakeSpan(outputs_)}; }

 private:
  const Graph* graph_;
  const Node* node_;
  absl::InlinedVector<TensorView, 4> inputs_;
  absl::InlinedVector<TensorView, 1> outputs_;
};

// With its operands as the graph has them, whose shapes may be dynamic.
BoundNode AsDeclared(const Graph& graph, const Node& node);

class Stage {
 public:
  // `live` is by tensor, and has the results of the nodes before `begin`.
  Stage(const GraphIndex& index, absl::Span<const LiveValue> live,
        StagePlan& plan)
      : index_(index), live_(live), plan_(plan) {}

  // Whether to compute a node now, if all that it reads is known.
  using Folds = absl::FunctionRef<bool(const OpView&)>;
  static bool IsCheap(const OpView& op);

  // Goes from node `begin` to the stage's end, and sets that, the plan's
  // imports, exports and constants.
  absl::Status Infer(size_t begin, Folds folds = IsCheap);

  // The nodes that are left to run.
  const std::vector<const Node*>& nodes() const { return nodes_; }

  // The shape is static. The data is set if the value is known.
  const TensorView& View(TensorId id) { return Find(id).view; }
  // The layout of its live value.
  Room RoomOf(TensorId id) { return Find(id).room; }
  BoundNode Bind(const Node& node);
  // Null unless one of nodes() gives it.
  const Node* Producer(TensorId id) { return Find(id).producer; }
  // The last reader of a tensor that has exactly `uses`, all in this stage, and
  // is no output.
  const Node* LastReader(TensorId id, int uses) {
    return Find(id).uses == uses ? Find(id).reader : nullptr;
  }
  const Node* SoleReader(TensorId id) { return LastReader(id, 1); }

 private:
  struct Value {
    TensorView view;
    const Node* producer = nullptr;
    int uses = 0;
    const Node* reader = nullptr;
    Room room;
  };

  Value& Find(TensorId id);
  BoundNode BindInputs(const Node& node);
  void Record(const OpView& op, bool folded);
  void InheritRoom(const Node& node);
  void DropUnreadAndCountUses();

  const GraphIndex& index_;
  absl::Span<const LiveValue> live_;
  StagePlan& plan_;
  // Token steps plan for each run, and malloc would take a third of that time.
  std::pmr::monotonic_buffer_resource memory_;
  std::pmr::unordered_map<TensorId, Value> values_{&memory_};
  std::vector<const Node*> nodes_;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_STAGE_H_
