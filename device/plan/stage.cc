#include "device/plan/stage.h"

#include <algorithm>
#include <cstring>

#include "device/reference/evaluate.h"
#include "ops/control/control_flow.h"
#include "ops/effort.h"
#include "ops/inference.h"

namespace nnrt {

namespace {

// Enough for any list of shapes, indices or positions. A larger result would
// burden every cached plan, and the tuned kernels make it faster.
constexpr int64_t kMaxFoldedElements = 4096;
// A timeout stops a task, but not planning.
constexpr double kMaxFoldingEffort = 1 << 20;

bool AllOutputs(const OpView& op, bool (*predicate)(const TensorView&)) {
  for (int i = 0; i < op.num_outputs(); ++i) {
    if (!predicate(op.output(i))) return false;
  }
  return true;
}

bool EndsStage(const OpView& op) {
  // A check that fails tells more than the nodes that it guards would.
  return (op.node().type() == OH_NN_OPS_ASSERT &&
          AssertBuilder::KnownOutcome(op) == false) ||
         !AllOutputs(
             op, [](const TensorView& out) { return out.shape.IsStatic(); });
}

// Gives the outputs their values, if that is possible and wanted.
absl::StatusOr<bool> Fold(const OpView& op, Stage::Folds folds,
                          StagePlan& plan) {
  const bool empty =
      AllOutputs(op, [](const TensorView& out) { return out.size() == 0; }) &&
      !SignatureOf(op.node()).Has(kHasSideEffect);
  if (!empty && !(CanEvaluate(op) && folds(op))) return false;
  for (int i = 0; i < op.num_outputs(); ++i) {
    op.output(i).data =
        plan.constants->allocate(std::max<size_t>(op.output(i).bytes(), 1));
  }
  if (!empty) NNRT_RETURN_IF_ERROR(reference::EvaluateConstant(op));
  return true;
}

}  // namespace

BoundNode AsDeclared(const Graph& graph, const Node& node) {
  BoundNode bound(graph, node);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] != kNoTensor) {
      bound.input(i) = graph.tensors[node.inputs[i]].View();
    }
  }
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    bound.output(i) = graph.tensors[node.outputs[i]].View();
  }
  return bound;
}

bool Stage::IsCheap(const OpView& op) {
  const bool small = AllOutputs(op, [](const TensorView& out) {
    return out.size() <= kMaxFoldedElements;
  });
  return small && Effort(op) <= kMaxFoldingEffort;
}

Stage::Value& Stage::Find(TensorId id) {
  const auto [entry, added] = values_.try_emplace(id);
  if (!added) return entry->second;
  const LiveValue& live = live_[id];
  TensorView& view = entry->second.view = live.view;
  if (index_.graph->tensors[id].is_constant()) return entry->second;
  view.data = nullptr;
  if (live.known) {
    // The plan that folded it may not last as long as this one.
    view.data = plan_.constants->allocate(std::max<size_t>(view.bytes(), 1));
    std::memcpy(view.data, live.view.data, view.bytes());
  }
  plan_.imports.push_back({id, view, live.room, live.grown});
  entry->second.room = live.room;
  return entry->second;
}

BoundNode Stage::BindInputs(const Node& node) {
  BoundNode bound(*index_.graph, node);
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (node.inputs[i] != kNoTensor) bound.input(i) = View(node.inputs[i]);
  }
  return bound;
}

BoundNode Stage::Bind(const Node& node) {
  BoundNode bound = BindInputs(node);
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    bound.output(i) = View(node.outputs[i]);
  }
  return bound;
}

void Stage::Record(const OpView& op, bool folded) {
  const Node& node = op.node();
  for (int i = 0; i < op.num_outputs(); ++i) {
    values_[node.outputs[i]] = {.view = op.output(i),
                                .producer = folded ? nullptr : &node};
  }
  if (!folded) nodes_.push_back(&node);
}

// A result may have been wanted only for its shape.
void Stage::DropUnreadAndCountUses() {
  for (auto at = nodes_.rbegin(); at != nodes_.rend(); ++at) {
    const Node* const node = *at;
    if (!SignatureOf(*node).Has(kHasSideEffect) &&
        std::ranges::all_of(node->outputs,
                            [&](TensorId id) { return Find(id).uses == 0; })) {
      *at = nullptr;
      continue;
    }
    for (const TensorId id : node->inputs) {
      if (id == kNoTensor) continue;
      Value& value = Find(id);
      if (value.uses++ == 0) value.reader = node;
    }
  }
  std::erase(nodes_, nullptr);
}

void Stage::InheritRoom(const Node& node) {
  for (size_t i = 0; i < node.outputs.size(); ++i) {
    if (GrowsFrom(node, i) == kNoTensor) continue;
    const LiveValue& first = live_[GrowsFrom(node, i)];
    Value& whole = Find(node.outputs[i]);
    if (first.grown == node.outputs[i] && !first.room.is_dense() &&
        whole.view.shape[first.room.axis] <= first.room.extent) {
      whole.room = first.room;
    }
  }
}

absl::Status Stage::Infer(size_t begin, Folds folds) {
  const std::vector<Node>& nodes = index_.graph->nodes;
  const auto cut = std::ranges::upper_bound(index_.cuts, begin);
  const size_t limit = cut != index_.cuts.end() ? *cut : nodes.size();
  for (plan_.end = plan_.begin = begin;
       plan_.end < limit && nodes[plan_.end].subgraphs.empty(); ++plan_.end) {
    BoundNode bound = BindInputs(nodes[plan_.end]);
    const OpView op = bound.view();
    NNRT_RETURN_IF_ERROR(InferNode(op));
    if (EndsStage(op)) break;
    NNRT_ASSIGN_OR_RETURN(const bool folded, Fold(op, folds, plan_));
    Record(op, folded);
    InheritRoom(op.node());
  }
  plan_.ends_at_barrier = plan_.end < limit;
  for (size_t position = begin; position < plan_.end; ++position) {
    for (const TensorId id : nodes[position].outputs) {
      if (index_.output[id] == GraphIndex::kNone &&
          index_.last_reader[id] < static_cast<int64_t>(plan_.end)) {
        continue;
      }
      Value& value = Find(id);
      ++value.uses;
      plan_.exports.push_back({id, value.view, value.room});
    }
  }
  DropUnreadAndCountUses();
  return absl::OkStatus();
}

}  // namespace nnrt
