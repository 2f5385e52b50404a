#ifndef NNRT_TEST_RANDOM_GRAPHS_PICKY_DEVICE_H_
#define NNRT_TEST_RANDOM_GRAPHS_PICKY_DEVICE_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "device/reference/reference_device.h"

namespace nnrt::random_graphs {

// The reference device, but for nodes that it picks by their index: it refuses
// some, and claims others and then fails to compile them.
class PickyDevice final : public Device {
 public:
  // One bit per index, which wraps around.
  PickyDevice(uint64_t refused, uint64_t broken, size_t most_nodes)
      : refused_(refused), broken_(broken), most_nodes_(most_nodes) {}

  bool CanRun(const Node& node) const { return !Has(refused_ | broken_, node); }
  int failures() const { return failures_; }

  DeviceInfo info() const override {
    return {"picky", "picky_test_v1_0", OH_NN_ACCELERATOR};
  }
  Capabilities capabilities() const override { return {}; }

  absl::StatusOr<std::vector<absl::Status>> QuerySupport(
      const Graph& graph) const override {
    std::vector<absl::Status> support;
    support.reserve(graph.nodes.size());
    for (const Node& node : graph.nodes) {
      support.push_back(Has(refused_, node) ? UnsupportedError("refused")
                                            : absl::OkStatus());
    }
    return support;
  }

  Prepared Prepare(Graph graph, const CompileOptions& options) const override {
    bool fails = graph.nodes.size() > most_nodes_;
    for (const Node& node : graph.nodes) fails |= !CanRun(node);
    if (!fails) {
      return reference::CreateDevice()->Prepare(std::move(graph), options);
    }
    ++failures_;
    return absl::InternalError("the compiler gave up");
  }

 private:
  static bool Has(uint64_t bits, const Node& node) {
    return (bits >> (node.index % 64) & 1U) != 0;
  }

  uint64_t refused_;
  uint64_t broken_;
  size_t most_nodes_;
  mutable std::atomic<int> failures_ = 0;
};

}  // namespace nnrt::random_graphs

#endif  // NNRT_TEST_RANDOM_GRAPHS_PICKY_DEVICE_H_
