// Lays a model's weights out for its kernels, each once, in one block.
#ifndef NNRT_DEVICE_CPU_WEIGHTS_PACKER_H_
#define NNRT_DEVICE_CPU_WEIGHTS_PACKER_H_

#include <functional>
#include <string>
#include <unordered_map>
#include <vector>

#include "device/cpu/target.h"
#include "graph/graph.h"

namespace nnrt::cpu {

// How a kernel wants a node's weights, which are input 1.
struct Packing {
  size_t bytes = 0;
  // Tells the operator's layouts apart.
  int32_t variant = 0;
  std::function<absl::Status(const void* weights, std::byte* packed)> pack;
  // What `pack` depends on besides the weights, the node's attributes and the
  // variant. Nodes that are alike in all of these share their packed weights.
  std::vector<int64_t> details;
  // Other constant inputs, which `pack` reads where they are and the kernel
  // then does without.
  std::vector<int> takes;
  // Stands for the operator and its attributes, where several read one layout.
  const char* shared_as = nullptr;
};

// For a packing of nothing but float32. Trained networks hold many subnormal
// weights, and x86 takes a hundred times as long for each. They become zeros,
// where other weights are at least 2^64 times as large.
Packing WithoutSubnormals(Packing packing);

struct PackedWeights {
  const std::byte* data = nullptr;
  int32_t variant = 0;
};

class Packer {
 public:
  // Run will fill in `result`.
  void Add(const Graph& graph, const Node& node, Packing packing,
           PackedWeights* result);

  // Lets go of each original once it is packed. `cache` may hold what this gave
  // before; it is used if it suits these weights and this CPU.
  absl::StatusOr<Buffer> Run(const Target& target, const Buffer& cache);

 private:
  struct Job {
    Packing packing;
    // The weights, and then what else it takes.
    std::vector<Buffer> originals;
    std::vector<PackedWeights*> results;
    size_t offset = 0;

    absl::Status Pack(std::byte* packed) const;
  };

  absl::Status RunJobs(const Target& target, std::byte* packed);

  std::vector<Job> jobs_;
  std::unordered_map<std::string, size_t> positions_;
  std::string layout_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_WEIGHTS_PACKER_H_
