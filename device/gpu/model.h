#ifndef NNRT_DEVICE_GPU_MODEL_H_
#define NNRT_DEVICE_GPU_MODEL_H_

#include <memory>
#include <optional>
#include <vector>

#include "device/gpu/vulkan/memory.h"
#include "device/gpu/weights.h"
#include "device/plan/graph_index.h"

namespace nnrt::gpu {

// A graph with its weights on the device. Many threads may use one at once.
class Model {
 public:
  // What is fixed about a tensor.
  struct Role {
    DataType stored = DataType::kUnknown;
    // Planning needs its value.
    bool is_on_host = false;
    // Of a constant that the device has. The graph then has no data for it.
    Region region;
    std::optional<Matrix> matrix;
  };

  // It borrows nothing from `graph`. With `float16`, weights and what follows
  // from them are kept in that type.
  static absl::StatusOr<std::unique_ptr<Model>> Create(std::shared_ptr<Gpu> gpu,
                                                       Graph graph,
                                                       bool float16);

  Gpu& gpu() const { return *gpu_; }
  const Graph& graph() const { return graph_; }
  const GraphIndex& index() const { return index_; }
  const Role& role(TensorId id) const { return roles_[id]; }
  bool float16() const { return float16_; }

 private:
  struct Upload {
    TensorId tensor;
    Packing packing;
  };

  void AssignRoles();
  // Gives each packed form of a constant a tensor of its own.
  std::vector<Upload> PackMatrices();
  absl::Status SortOutConstants(std::vector<Upload>& uploads);
  absl::Status Send(const std::vector<Upload>& uploads);

  std::shared_ptr<Gpu> gpu_;
  Graph graph_;
  bool float16_ = false;
  std::vector<Role> roles_;
  GraphIndex index_;
  std::vector<Memory> weights_;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_MODEL_H_
