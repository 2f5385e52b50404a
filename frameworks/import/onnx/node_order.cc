#include "frameworks/import/onnx/node_order.h"

#include <string_view>
#include <unordered_map>
#include <unordered_set>

namespace nnrt::onnx {

namespace {

using Names = std::vector<const std::string*>;

void AddReads(const wire::Node& node, Names& reads);

// What the graph reads of those around it.
void AddCaptures(const wire::Graph& graph, Names& reads) {
  std::unordered_set<std::string_view> own;
  Names all;
  for (const wire::ValueInfo& input : graph.input()) own.insert(input.name());
  for (const wire::Tensor& given : graph.initializer()) {
    own.insert(given.name());
  }
  for (const wire::Node& node : graph.node()) {
    own.insert(node.output().begin(), node.output().end());
    AddReads(node, all);
  }
  for (const wire::ValueInfo& output : graph.output()) {
    all.push_back(&output.name());
  }
  for (const std::string* name : all) {
    if (own.insert(*name).second) reads.push_back(name);
  }
}

void AddReads(const wire::Node& node, Names& reads) {
  for (const std::string& name : node.input()) reads.push_back(&name);
  for (const wire::Attribute& attribute : node.attribute()) {
    if (attribute.has_g()) AddCaptures(attribute.g(), reads);
  }
}

}  // namespace

std::unordered_map<std::string, int> CountReads(const wire::Graph& graph) {
  Names reads;
  for (const wire::Node& node : graph.node()) AddReads(node, reads);
  std::unordered_map<std::string, int> counts;
  for (const std::string* name : reads) ++counts[*name];
  for (const wire::ValueInfo& output : graph.output()) ++counts[output.name()];
  return counts;
}

std::vector<int> OrderNodes(
    const google::protobuf::RepeatedPtrField<wire::Node>& nodes,
    absl::FunctionRef<bool(const std::string&)> is_given) {
  std::unordered_map<std::string_view, int> producers;
  for (int i = 0; i < nodes.size(); ++i) {
    for (const std::string& name : nodes[i].output()) {
      if (!name.empty() && !is_given(name)) producers.emplace(name, i);
    }
  }
  struct Visit {
    int node;
    Names unseen;
  };
  std::vector<int> order;
  std::vector<bool> visited(nodes.size());
  std::vector<Visit> path;  // Not recursion: graphs can be very deep.
  const auto enter = [&](int node) {
    if (visited[node]) return;
    visited[node] = true;
    AddReads(nodes[node], path.emplace_back(Visit{node}).unseen);
  };
  for (int root = 0; root < nodes.size(); ++root) {
    enter(root);
    while (!path.empty()) {
      Names& unseen = path.back().unseen;
      if (unseen.empty()) {
        order.push_back(path.back().node);
        path.pop_back();
        continue;
      }
      const auto producer = producers.find(*unseen.back());
      unseen.pop_back();
      if (producer != producers.end()) enter(producer->second);
    }
  }
  return order;
}

}  // namespace nnrt::onnx
