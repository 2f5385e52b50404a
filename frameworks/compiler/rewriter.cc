#include "frameworks/compiler/rewriter.h"

#include <algorithm>
#include <numeric>

#include "ops/elementwise/binary.h"
#include "ops/inference.h"

namespace nnrt {

bool IsPlain(const Node* node, OpType type) {
  return node != nullptr && node->type() == type &&
         AttrsOf<ArithmeticAttrs>(*node).activation == Fuse::kNone;
}

Rewriter::Rewriter(Graph& graph)
    : GraphWriter(graph),
      current_(graph.tensors.size()),
      uses_(CountUses(graph)),
      shape_uses_(uses_.size()) {
  for (const Node& node : graph.nodes) {
    if (SignatureOf(node).Has(kReadsOnlyShapes)) ++shape_uses_[node.inputs[0]];
  }
  std::iota(current_.begin(), current_.end(), 0);
}

const Node* Rewriter::ProducerOf(TensorId id, OpType type) const {
  const Node* node = Producer(id);
  return node != nullptr && node->type() == type ? node : nullptr;
}

bool Rewriter::CanOffer(const Node& node) {
  const auto plain = [&](TensorId id) {
    return id == kNoTensor ||
           (tensor(id).shape.has_rank() && !tensor(id).is_quantized());
  };
  return std::all_of(node.inputs.begin(), node.inputs.end(), plain) &&
         std::all_of(node.outputs.begin(), node.outputs.end(), plain);
}

bool Rewriter::Replace(const Node& node, const TensorIds& replacements) {
  if (replacements.size() != node.outputs.size()) return false;
  for (size_t i = 0; i < replacements.size(); ++i) {
    const TensorId from = node.outputs[i];
    const TensorId to = replacements[i];
    // A constant of one element may have been what raised the rank.
    if (!Merge(shape(to), shape(from))) return false;
    // Some operators find their channels by their input's format.
    const bool taken = to < std::ssize(uses_) && uses_[to] > 0;
    if (taken && tensor(to).format != tensor(from).format) return false;
  }
  for (size_t i = 0; i < replacements.size(); ++i) {
    const TensorId from = node.outputs[i];
    const TensorId to = replacements[i];
    if (to >= std::ssize(uses_)) {
      tensor(to).shape = *Merge(shape(to), shape(from));
      tensor(to).name = tensor(from).name;
      uses_.resize(to + 1);
      shape_uses_.resize(to + 1);
    }
    tensor(to).format = tensor(from).format;
    current_[from] = to;
    uses_[to] += uses_[from];
    shape_uses_[to] += shape_uses_[from];
  }
  return true;
}

absl::Status Rewriter::Sweep(Graph& graph, Rule rule) {
  if (graph.output_names.empty()) {
    for (const TensorId id : graph.outputs) {
      graph.output_names.push_back(graph.tensors[id].name);
    }
  }
  Rewriter rewriter(graph);
  for (Node& node : std::exchange(graph.nodes, {})) {
    for (Graph& subgraph : node.subgraphs) {
      NNRT_RETURN_IF_ERROR(Sweep(subgraph, rule));
    }
    for (TensorId& id : node.inputs) {
      if (id != kNoTensor) id = rewriter.current_[id];
    }
    rewriter.SetOrigin(node);
    if (!rewriter.CanOffer(node) ||
        !rewriter.Replace(node, rule(rewriter, node))) {
      rewriter.Keep(std::move(node));
    }
  }
  for (TensorId& id : graph.outputs) id = rewriter.current_[id];
  NNRT_RETURN_IF_ERROR(rewriter.Finish());
  Prune(graph);
  return absl::OkStatus();
}

}  // namespace nnrt
