#include "frameworks/compiler/partition.h"

#include <algorithm>
#include <functional>
#include <numeric>
#include <unordered_map>
#include <utility>

#include "ops/cost.h"

namespace nnrt {

namespace {

constexpr int32_t kNoNode = -1;
// For estimates only.
constexpr int64_t kGuessedDimension = 32;
// Below this share of a model's work, even a device that takes no time at all
// gains less than a round trip to it tends to cost.
constexpr double kNegligibleShare = 0.01;
// Each executor holds a thread and file descriptors for each part of an
// isolated driver.
constexpr size_t kMaxDeviceParts = 64;

TensorView GuessedView(const Graph& graph, TensorId id) {
  if (id == kNoTensor) return {};
  TensorView view = graph.tensors[id].View();
  std::replace(view.shape.dims().begin(), view.shape.dims().end(), kDynamic,
               kGuessedDimension);
  return view;
}

double Work(const Graph& graph, const Node& node) {
  double work = EstimateFlops(graph, node);
  for (const TensorId id : node.outputs) {
    work += static_cast<double>(
        std::max<int64_t>(GuessedView(graph, id).size(), 1));
  }
  return work;
}

// By node, whether it is in one of the device's kMaxDeviceParts largest parts.
std::vector<bool> InLargestParts(const Graph& graph,
                                 const std::vector<Part>& parts) {
  std::vector<std::pair<double, const Part*>> by_work;
  for (const Part& part : parts) {
    if (!part.on_device) continue;
    double& work = by_work.emplace_back(0, &part).first;
    for (const int32_t i : part.nodes) work += Work(graph, graph.nodes[i]);
  }
  std::sort(by_work.begin(), by_work.end(), std::greater());
  by_work.resize(std::min(by_work.size(), kMaxDeviceParts));
  std::vector<bool> kept(graph.nodes.size());
  for (const auto& [work, part] : by_work) {
    for (const int32_t i : part->nodes) kept[i] = true;
  }
  return kept;
}

class Partitioner {
 public:
  explicit Partitioner(const Graph& graph)
      : graph_(graph), producers_(graph.tensors.size(), kNoNode) {
    for (int32_t i = 0; i < std::ssize(graph.nodes); ++i) {
      for (const TensorId id : graph.nodes[i].outputs) producers_[id] = i;
    }
  }

  std::vector<Part> FewestParts(const std::vector<bool>& on_device) const {
    std::vector<Part> device_first = Alternate(on_device, true);
    std::vector<Part> cpu_first = Alternate(on_device, false);
    if (cpu_first.size() < device_first.size()) return cpu_first;
    return device_first;
  }

  // An island is a connected set of one part's nodes. Gives the CPU those that
  // have no product or convolution, in each part where their work is
  // negligible.
  void DropIslands(const std::vector<Part>& parts,
                   std::vector<bool>& on_device) const {
    const std::vector<int32_t> islands = FindIslands(parts);
    std::vector<bool> multiplies(islands.size());
    std::vector<double> work(islands.size());
    for (size_t i = 0; i < work.size(); ++i) {
      work[i] = Work(graph_, graph_.nodes[i]);
      if (EstimateFlops(graph_, graph_.nodes[i]) > 0) {
        multiplies[islands[i]] = true;
      }
    }
    const double negligible =
        kNegligibleShare * std::accumulate(work.begin(), work.end(), 0.0);
    for (const Part& part : parts) {
      double light_work = 0;
      for (const int32_t i : part.nodes) {
        if (!multiplies[islands[i]]) light_work += work[i];
      }
      if (light_work >= negligible) continue;
      for (const int32_t i : part.nodes) {
        if (!multiplies[islands[i]]) on_device[i] = false;
      }
    }
  }

 private:
  int32_t Producer(TensorId id) const {
    return id == kNoTensor ? kNoNode : producers_[id];
  }

  // The devices take turns, and each node runs in the first turn that it can.
  // No order with the same start has fewer turns, and none reads a later one.
  std::vector<Part> Alternate(const std::vector<bool>& on_device,
                              bool device_first) const {
    std::vector<Part> parts;
    std::vector<size_t> turns(graph_.nodes.size());
    const auto is_devices = [=](size_t turn) {
      return (turn % 2 == 0) == device_first;
    };
    for (int32_t i = 0; i < std::ssize(turns); ++i) {
      size_t& turn = turns[i];
      for (const TensorId id : graph_.nodes[i].inputs) {
        if (Producer(id) != kNoNode) turn = std::max(turn, turns[Producer(id)]);
      }
      if (is_devices(turn) != on_device[i]) ++turn;
      while (parts.size() <= turn) parts.push_back({is_devices(parts.size())});
      parts[turn].nodes.push_back(i);
    }
    std::erase_if(parts, [](const Part& part) { return part.nodes.empty(); });
    return parts;
  }

  // By node, the one node that stands for its island.
  std::vector<int32_t> FindIslands(const std::vector<Part>& parts) const {
    std::vector<int32_t> parents(graph_.nodes.size());
    std::iota(parents.begin(), parents.end(), 0);
    const auto root = [&](int32_t i) {
      while (parents[i] != i) i = parents[i] = parents[parents[i]];
      return i;
    };
    std::vector<const Part*> homes(parents.size());
    for (const Part& part : parts) {
      for (const int32_t i : part.nodes) {
        homes[i] = &part;
        for (const TensorId id : graph_.nodes[i].inputs) {
          if (Producer(id) == kNoNode || homes[Producer(id)] != &part) continue;
          const int32_t other = root(Producer(id));
          parents[root(i)] = other;
        }
      }
    }
    for (int32_t i = 0; i < std::ssize(parents); ++i) parents[i] = root(i);
    return parents;
  }

  const Graph& graph_;
  std::vector<int32_t> producers_;
};

}  // namespace

std::vector<Part> Partition(const Graph& graph,
                            const std::vector<bool>& supported) {
  const Partitioner partitioner(graph);
  std::vector<Part> parts = partitioner.FewestParts(supported);
  if (parts.size() < 2) return parts;
  std::vector<bool> on_device = supported;
  partitioner.DropIslands(parts, on_device);
  std::vector<Part> fewer = partitioner.FewestParts(on_device);
  if (fewer.size() < parts.size()) parts = std::move(fewer);
  if (parts.size() <= 2 * kMaxDeviceParts) return parts;
  return partitioner.FewestParts(InLargestParts(graph, parts));
}

double EstimateFlops(const Graph& graph, const Node& node) {
  absl::InlinedVector<TensorView, 4> operands;
  for (const TensorIds* ids : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *ids) {
      if (!operands.emplace_back(GuessedView(graph, id)).shape.has_rank()) {
        return 0;
      }
    }
  }
  const auto all = absl::MakeSpan(operands);
  return Flops({graph, node, all.first(node.inputs.size()),
                all.subspan(node.inputs.size())});
}

GraphCutter::GraphCutter(const Graph& graph)
    : graph_(graph), reads_(CountUses(graph)) {}

Cutout GraphCutter::Cut(absl::Span<const int32_t> nodes) const {
  if (nodes.size() == graph_.nodes.size()) {
    return {graph_, graph_.inputs, graph_.outputs};
  }
  Cutout cut;
  struct Copy {
    TensorId id = kNoTensor;
    int32_t reads = 0;
  };
  std::unordered_map<TensorId, Copy> copies;
  const auto add = [&](TensorId id) {
    Tensor tensor = graph_.tensors[id];
    // Errors give a tensor's number, and the copy has another.
    if (tensor.name.empty()) tensor.name = absl::StrCat("model tensor ", id);
    return copies[id].id = cut.graph.AddTensor(std::move(tensor));
  };
  for (const int32_t position : nodes) {
    Node& node = cut.graph.nodes.emplace_back(graph_.nodes[position]);
    for (TensorId& id : node.inputs) {
      if (id == kNoTensor) continue;
      Copy& copy = copies[id];
      if (copy.id == kNoTensor && !cut.graph.tensors[add(id)].is_constant()) {
        cut.inputs.push_back(id);
        cut.graph.inputs.push_back(copy.id);
      }
      ++copy.reads;
      id = copy.id;
    }
    for (TensorId& id : node.outputs) id = add(id);
  }
  for (const int32_t position : nodes) {
    const TensorIds& outputs = graph_.nodes[position].outputs;
    // A node that is there for its side effect must not look dead to a driver.
    const bool unread =
        std::all_of(outputs.begin(), outputs.end(),
                    [&](TensorId id) { return reads_[id] == 0; });
    for (const TensorId id : outputs) {
      if (!unread && copies[id].reads == reads_[id]) continue;
      cut.outputs.push_back(id);
      cut.graph.outputs.push_back(copies[id].id);
    }
  }
  return cut;
}

}  // namespace nnrt
