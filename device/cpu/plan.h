// A plan runs one stage of a graph for one set of shapes. A stage ends with the
// graph, or at a barrier: a node whose output shapes depend on data.
#ifndef NNRT_DEVICE_CPU_PLAN_H_
#define NNRT_DEVICE_CPU_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <memory_resource>
#include <vector>

#include "device/cpu/workers.h"
#include "device/hal/profile.h"
#include "device/reference/kernel.h"
#include "graph/graph.h"

namespace nnrt::cpu {

// An address that is known only when the plan runs. The default is null.
struct Ref {
  int32_t storage = -1;
  int64_t bytes = 0;

  bool is_null() const { return storage < 0; }
};

// Memory that tasks refer to.
struct Storage {
  enum class Kind : uint8_t {
    kArena,     // At `offset`.
    kConstant,  // At `constant`.
    kLive,      // Wherever the live value of `tensor` is in this run.
  };

  Kind kind = Kind::kArena;
  size_t offset = 0;
  const void* constant = nullptr;
  TensorId tensor = kNoTensor;
  size_t bytes = 0;  // In the arena.
};

// What a task has while it runs.
struct Frame {
  template <typename T = float>
  T* Get(Ref ref) const {
    return ref.is_null() ? nullptr
                         : reinterpret_cast<T*>(bases[ref.storage] + ref.bytes);
  }

  std::byte* const* bases;
  Workers& workers;
  reference::Environment& environment;
};

using Task = std::function<absl::Status(const Frame&)>;

// The tasks for one node and those fused into it.
struct Step {
  ProfileEntry label;
  std::vector<Task> tasks;
};

// A tensor that passes between stages, or into or out of the graph. It is
// dense.
struct LiveValue {
  TensorView view;
  // The value follows from shapes alone, so a plan may rely on it.
  bool known = false;
  // It is in the buffer of its graph output already.
  bool delivered = false;
};

struct Plan {
  struct Export {
    TensorId tensor;
    TensorView view;  // With data only if the value is known.
  };

  // The position of the barrier, or the node count.
  size_t end = 0;
  std::vector<Step> steps;
  std::vector<Storage> storages;
  size_t arena_bytes = 0;
  std::vector<Export> exports;
  // The values that were folded.
  std::unique_ptr<std::pmr::monotonic_buffer_resource> constants =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_PLAN_H_
