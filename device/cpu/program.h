// What is compiled once and shared by all executors and shapes.
#ifndef NNRT_DEVICE_CPU_PROGRAM_H_
#define NNRT_DEVICE_CPU_PROGRAM_H_

#include <vector>

#include "device/cpu/target.h"
#include "device/cpu/weights/packer.h"
#include "device/plan/graph_index.h"

namespace nnrt::cpu {

struct Routine : GraphIndex {
  using GraphIndex::GraphIndex;

  // By node.
  std::vector<PackedWeights> weights;
  std::vector<std::vector<Routine>> subroutines;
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
