#include "frameworks/import/onnx/subgraph.h"

#include <algorithm>
#include <set>
#include <utility>

#include "ops/control/control_flow.h"

namespace nnrt::onnx {

TensorId Subgraph::AddInput(DataType type, const Shape& shape) {
  return graph_.inputs.emplace_back(
      graph_.AddTensor({.type = type, .shape = shape}));
}

TensorId Subgraph::Capture(TensorId outer) {
  const auto [entry, added] = captured_.try_emplace(outer);
  if (!added) return entry->second;
  Composites& composites = outer_.library().composites();
  const Composite* value = composites.Find(outer_.writer().tensor(outer));
  if (value == nullptr) {
    return entry->second = graph_.AddTensor(outer_.writer().tensor(outer));
  }
  Composite inner = *value;
  for (TensorId& part : inner.parts) part = Capture(part);
  return entry->second = composites.Add(writer_, std::move(inner));
}

Scope Subgraph::OpenScope() {
  return {outer_, writer_, [this](TensorId id) { return Capture(id); }};
}

TensorIds Subgraph::AddGraph(wire::Graph& source, const TensorIds& inputs) {
  const absl::StatusOr<TensorIds> outputs =
      OpenScope().AddGraph(source, inputs);
  error_ = outputs.status();
  return outputs.value_or(TensorIds());
}

absl::Status Subgraph::Finish(const TensorIds& outputs) {
  NNRT_RETURN_IF_ERROR(error_);
  const TensorIds tensors =
      outer_.library().composites().Spread(writer_, outputs, spreadings_);
  graph_.outputs.assign(tensors.begin(), tensors.end());
  return writer_.Finish();
}

std::vector<DataType> Subgraph::Attach(absl::Span<Subgraph* const> subgraphs,
                                       Node& node) {
  std::set<TensorId> captures;
  for (const Subgraph* subgraph : subgraphs) {
    for (const auto& [outer, inner] : subgraph->captured_) {
      // Constants are shared, so that they can be folded and packed in there.
      if (!subgraph->writer_.IsConstant(inner)) captures.insert(outer);
    }
  }
  node.inputs.insert(node.inputs.end(), captures.begin(), captures.end());
  node.captures = static_cast<int32_t>(captures.size());
  for (Subgraph* subgraph : subgraphs) {
    for (const TensorId outer : captures) {
      subgraph->graph_.inputs.push_back(subgraph->Capture(outer));
    }
    node.subgraphs.push_back(std::move(subgraph->graph_));
  }
  const Graph& first = node.subgraphs.front();
  std::vector<DataType> types;
  types.reserve(first.outputs.size());
  for (const TensorId id : first.outputs) {
    types.push_back(first.tensors[id].type);
  }
  return types;
}

TensorIds Subgraph::AddIf(TensorId condition, Subgraph& then,
                          Subgraph& otherwise) {
  Node node = {.op = IfBuilder::Make(), .inputs = {condition}};
  const std::vector<DataType> types = Attach({&then, &otherwise}, node);
  std::vector<Spreading> spreadings = then.spreadings_;
  for (size_t i = 0;
       i < std::min(spreadings.size(), otherwise.spreadings_.size()); ++i) {
    if (!spreadings[i].rank) spreadings[i].rank = otherwise.spreadings_[i].rank;
  }
  GraphWriter& graph = then.outer_.writer();
  return then.outer_.library().composites().Collect(
      graph, graph.Add(std::move(node), types), spreadings);
}

}  // namespace nnrt::onnx
