// What is compiled once and shared by all executors and shapes.
#ifndef NNRT_DEVICE_CPU_PROGRAM_H_
#define NNRT_DEVICE_CPU_PROGRAM_H_

#include <functional>
#include <vector>

#include "device/cpu/target.h"
#include "graph/graph.h"

namespace nnrt::cpu {

// How a kernel wants a node's weights, which are always input 1.
struct Packing {
  size_t bytes = 0;
  // Tells the operator's layouts apart.
  int32_t variant = 0;
  std::function<absl::Status(const void* weights, std::byte* packed)> pack;
  // What `pack` depends on besides the weights, the node's attributes and the
  // variant. Nodes that are alike in all of these share their packed weights.
  std::vector<int64_t> details;
};

struct PackedWeights {
  const std::byte* data = nullptr;
  int32_t variant = 0;
};

// A graph with what planning looks up about it.
struct Routine {
  static constexpr int32_t kNone = -1;

  const Graph* graph = nullptr;
  // By node.
  std::vector<PackedWeights> weights;
  std::vector<std::vector<Routine>> subroutines;
  // By tensor: the position of its last reader, and the first graph output that
  // it is.
  std::vector<int32_t> last_reader;
  std::vector<int32_t> output;

  size_t PositionOf(const Node& node) const {
    return &node - graph->nodes.data();
  }
};

class Program {
 public:
  // Packs the weights and lets go of their originals. `cache` may hold what
  // packed_weights() gave before; it is used if it suits this graph and CPU.
  static absl::StatusOr<std::unique_ptr<Program>> Compile(Graph graph,
                                                          const Target& target,
                                                          const Buffer& cache);

  const Target& target() const { return target_; }
  const Routine& main() const { return main_; }
  const Buffer& packed_weights() const { return packed_weights_; }

 private:
  Target target_;
  Graph graph_;
  Routine main_;
  Buffer packed_weights_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_PROGRAM_H_
