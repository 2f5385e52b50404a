#ifndef NNRT_FRAMEWORKS_RUNTIME_PLACEMENT_H_
#define NNRT_FRAMEWORKS_RUNTIME_PLACEMENT_H_

#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "graph/graph.h"

namespace nnrt {

struct PlacedNode {
  // With its operator, outputs, index and name, and nothing else.
  Node node;
  size_t part = 0;
  // Why it does not run on the device that the app chose; empty if it does.
  std::string reason;
};

// What runs where, and why, in the graph that inference leaves.
struct Placement {
  // Adds a node to the last part.
  void Add(const Node& node, std::string reason = "") {
    nodes.push_back({{.op = node.op,
                      .outputs = node.outputs,
                      .index = node.index,
                      .name = node.name},
                     devices.size() - 1,
                     std::move(reason)});
  }

  // The short name of each part's device. The parts run in this order.
  std::vector<std::string> devices;
  // Part by part. A node with subgraphs runs them where it runs itself.
  std::vector<PlacedNode> nodes;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_PLACEMENT_H_
