// A Graph as the C structs of nnrt/driver.h.
#ifndef NNRT_DEVICE_HAL_DRIVER_GRAPH_EXPORT_H_
#define NNRT_DEVICE_HAL_DRIVER_GRAPH_EXPORT_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "graph/graph.h"
#include "nnrt/driver.h"
#include "ops/attribute.h"

namespace nnrt::driver {

// Leaves out the tensors that nothing uses; nodes keep their positions.
class ExportedGraph {
 public:
  // `graph` is inferred, and outlives this object.
  explicit ExportedGraph(const Graph& graph);
  ExportedGraph(const ExportedGraph&) = delete;
  ExportedGraph& operator=(const ExportedGraph&) = delete;

  const NNRT_Graph* get() const { return &exported_; }

 private:
  struct NodeStorage {
    NNRT_Node node = {};
    // The inputs, then the outputs.
    std::vector<int32_t> operands;
    std::vector<int32_t> channel_axes;
    std::vector<Attribute> values;
    std::vector<NNRT_Attribute> attributes;
    std::vector<const NNRT_Attribute*> attribute_list;
    std::vector<std::unique_ptr<ExportedGraph>> subgraphs;
    std::vector<const NNRT_Graph*> subgraph_list;
  };

  int32_t AddTensor(TensorId id);
  void AddNode(const Node& node);
  static void AddAttributes(const Node& node, NodeStorage& storage);

  const Graph& graph_;
  // By TensorId.
  std::vector<int32_t> positions_;
  std::deque<NNRT_GraphTensor> tensors_;
  std::vector<const NNRT_GraphTensor*> tensor_list_;
  std::deque<NodeStorage> nodes_;
  std::vector<const NNRT_Node*> node_list_;
  std::vector<int32_t> inputs_;
  std::vector<int32_t> outputs_;
  NNRT_Graph exported_ = {};
};

}  // namespace nnrt::driver

#endif  // NNRT_DEVICE_HAL_DRIVER_GRAPH_EXPORT_H_
