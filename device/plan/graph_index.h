#ifndef NNRT_DEVICE_PLAN_GRAPH_INDEX_H_
#define NNRT_DEVICE_PLAN_GRAPH_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "device/plan/stage_plan.h"
#include "device/plan/twins.h"

namespace nnrt {

// A graph with what planning looks up about it.
struct GraphIndex {
  static constexpr int32_t kNone = -1;

  GraphIndex() = default;
  // `tags` is by tensor, and has what else a device's plans depend on.
  explicit GraphIndex(const Graph& indexed,
                      absl::Span<const std::string> tags = {});

  size_t PositionOf(const Node& node) const {
    return &node - graph->nodes.data();
  }
  // What is live before the first node, but for the inputs' values.
  std::vector<LiveValue> FirstValues() const;

  // The axis along which an output is always an input with more appended.
  std::optional<int> GrowthAxis(size_t input, size_t result) const;

  const Graph* graph = nullptr;
  // By tensor: the position of its last reader, and the first graph output that
  // it is.
  std::vector<int32_t> last_reader;
  std::vector<int32_t> output;
  // Rising positions at which a stage starts, barrier or not. They set apart
  // the attention over a cache that grows, so that a token step plans no more
  // than that again.
  std::vector<size_t> cuts;
  // By tensor: the one whose buffer it takes between stages.
  std::vector<TensorId> carrier;
  Twins twins;
};

// The input that the node's output starts with, or kNoTensor.
TensorId GrowsFrom(const Node& node, size_t output);

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_GRAPH_INDEX_H_
