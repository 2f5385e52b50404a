// Shares a graph between a device and the CPU. The graphs here are inferred.
#ifndef NNRT_FRAMEWORKS_COMPILER_PARTITION_H_
#define NNRT_FRAMEWORKS_COMPILER_PARTITION_H_

#include <cstdint>
#include <tuple>
#include <vector>

#include "absl/types/span.h"
#include "graph/graph.h"

namespace nnrt {

// Nodes that run in one call of one device.
struct Part {
  bool on_device = false;
  // Positions in the graph, rising.
  std::vector<int32_t> nodes;

  bool operator<(const Part& other) const {
    return std::tie(on_device, nodes) < std::tie(other.on_device, other.nodes);
  }
};

// The fewest parts that can run one after another, with the `supported` nodes
// on the device. Some of those go to the CPU if that saves a part and costs
// next to nothing, or if the device would have very many parts.
std::vector<Part> Partition(const Graph& graph,
                            const std::vector<bool>& supported);

// Flops of ops/cost.h, with a guess for each dynamic dimension.
double EstimateFlops(const Graph& graph, const Node& node);

// Some nodes as a graph of their own.
struct Cutout {
  Graph graph;
  // The ids that its inputs and outputs have in the whole graph.
  std::vector<TensorId> inputs;
  std::vector<TensorId> outputs;
};

class GraphCutter {
 public:
  explicit GraphCutter(const Graph& graph);

  // Takes time in proportion to `nodes`, which are a Part's or a run of them.
  // All of the nodes give the graph as it is.
  Cutout Cut(absl::Span<const int32_t> nodes) const;

 private:
  const Graph& graph_;
  // By tensor, as a node's input or the graph's output.
  std::vector<int32_t> reads_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_PARTITION_H_
