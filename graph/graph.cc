#include "graph/graph.h"

#include <algorithm>
#include <utility>

namespace nnrt {
namespace {

// Where a tensor's value comes from: a node's position, or one of these.
constexpr int32_t kNoSource = -1;
constexpr int32_t kGiven = -2;

std::string Numbered(absl::string_view noun, int32_t index,
                     const std::string& name) {
  return absl::StrCat(noun, " ", index, name.empty() ? "" : " " + Quoted(name));
}

absl::Status CheckIds(const Graph& graph, absl::Span<const TensorId> ids,
                      TensorId least) {
  for (const TensorId id : ids) {
    if (id < least || id >= std::ssize(graph.tensors)) {
      return InvalidError("there is no tensor ", id);
    }
  }
  return absl::OkStatus();
}

absl::Status RecordOutputs(const Graph& graph, int32_t position,
                           std::vector<int32_t>& sources) {
  const Node& node = graph.nodes[position];
  NNRT_RETURN_IF_ERROR(CheckIds(graph, node.inputs, kNoTensor));
  NNRT_RETURN_IF_ERROR(CheckIds(graph, node.outputs, 0));
  for (const TensorId id : node.outputs) {
    if (sources[id] == kGiven) {
      return InvalidError(
          "its output, ", graph.TensorLabel(id), ", is already ",
          graph.tensors[id].is_constant() ? "a constant" : "a model input");
    }
    if (sources[id] != kNoSource) {
      return InvalidError(graph.TensorLabel(id), " has two producers; the ",
                          "other is ", graph.nodes[sources[id]].Label());
    }
    sources[id] = position;
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<int32_t>> FindSources(const Graph& graph) {
  NNRT_RETURN_IF_ERROR(CheckIds(graph, graph.inputs, 0));
  NNRT_RETURN_IF_ERROR(CheckIds(graph, graph.outputs, 0));
  std::vector<int32_t> sources(graph.tensors.size(), kNoSource);
  for (size_t id = 0; id < sources.size(); ++id) {
    if (graph.tensors[id].is_constant()) sources[id] = kGiven;
  }
  for (const TensorId id : graph.inputs) sources[id] = kGiven;
  for (int32_t i = 0; i < std::ssize(graph.nodes); ++i) {
    if (absl::Status status = RecordOutputs(graph, i, sources); !status.ok()) {
      return InContext(graph.nodes[i].Label(), status);
    }
  }
  for (const TensorId id : graph.outputs) {
    if (sources[id] == kNoSource) {
      return InvalidError("the model's output, ", graph.TensorLabel(id),
                          ", has no producer");
    }
  }
  return sources;
}

}  // namespace

Node Node::StandIn(std::shared_ptr<const Operation> other, TensorIds reads,
                   TensorIds gives) const {
  return {std::move(other), std::move(reads), std::move(gives), index, name,
          file_operator};
}

std::string Node::Label() const {
  return absl::StrCat(op->name(), " (", Numbered("node", index, name), ")");
}

std::string Node::FileLabel() const {
  if (file_operator.empty()) return Label();
  return absl::StrCat(Printable(file_operator), " (",
                      Numbered("node", index, name), ")");
}

TensorId Graph::AddTensor(Tensor tensor) {
  tensors.push_back(std::move(tensor));
  return static_cast<TensorId>(tensors.size() - 1);
}

const std::string& Graph::OutputName(size_t index) const {
  return output_names.empty() ? tensors[outputs[index]].name
                              : output_names[index];
}

std::string Graph::TensorLabel(TensorId id) const {
  return Numbered("tensor", id, tensors[id].name);
}

absl::Status SortNodes(Graph& graph) {
  NNRT_ASSIGN_OR_RETURN(const std::vector<int32_t> sources, FindSources(graph));
  enum class State : uint8_t { kNew, kOpen, kPlaced };
  struct Visit {
    int32_t node;
    size_t next_input;
  };
  std::vector<State> states(graph.nodes.size(), State::kNew);
  std::vector<int32_t> order;
  std::vector<Visit> path;  // Not recursion: graphs can be very deep.
  for (int32_t root = 0; root < std::ssize(graph.nodes); ++root) {
    if (states[root] == State::kNew) path.push_back({root, 0});
    while (!path.empty()) {
      Visit& visit = path.back();
      const Node& node = graph.nodes[visit.node];
      states[visit.node] = State::kOpen;
      if (visit.next_input == node.inputs.size()) {
        states[visit.node] = State::kPlaced;
        order.push_back(visit.node);
        path.pop_back();
        continue;
      }
      const TensorId id = node.inputs[visit.next_input++];
      const int32_t source = id == kNoTensor ? kGiven : sources[id];
      if (source == kGiven) continue;
      if (source == kNoSource) {
        return InvalidError(node.Label(), ": ", graph.TensorLabel(id),
                            " has no producer, no data, and is not a model ",
                            "input");
      }
      if (states[source] == State::kOpen) {
        return InvalidError(node.Label(), ": the graph has a cycle through ",
                            graph.TensorLabel(id));
      }
      if (states[source] == State::kNew) path.push_back({source, 0});
    }
  }
  std::vector<Node> sorted;
  sorted.reserve(order.size());
  for (const int32_t i : order) sorted.push_back(std::move(graph.nodes[i]));
  graph.nodes = std::move(sorted);
  return absl::OkStatus();
}

std::vector<int32_t> CountUses(const Graph& graph) {
  std::vector<int32_t> uses(graph.tensors.size());
  for (const Node& node : graph.nodes) {
    for (const TensorId id : node.inputs) {
      if (id != kNoTensor) ++uses[id];
    }
  }
  for (const TensorId id : graph.outputs) ++uses[id];
  return uses;
}

void RemoveDeadNodes(Graph& graph, bool (*must_run)(const Node&)) {
  std::vector<bool> needed(graph.tensors.size());
  for (const TensorId id : graph.outputs) needed[id] = true;
  for (const TensorId id : graph.inputs) needed[id] = true;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (std::none_of(node->outputs.begin(), node->outputs.end(),
                     [&](TensorId id) { return needed[id]; }) &&
        !must_run(*node)) {
      node->op = nullptr;
      continue;
    }
    for (const TensorId id : node->inputs) {
      if (id != kNoTensor) needed[id] = true;
    }
  }
  std::erase_if(graph.nodes, [](const Node& node) { return !node.op; });
  for (size_t id = 0; id < needed.size(); ++id) {
    if (!needed[id]) graph.tensors[id].data = {};
  }
}

}  // namespace nnrt
