// A plan runs one stage of a graph for one set of shapes. A stage ends with the
// graph, at one of its cuts, or at a barrier: a node whose output shapes depend
// on data.
#ifndef NNRT_DEVICE_PLAN_STAGE_PLAN_H_
#define NNRT_DEVICE_PLAN_STAGE_PLAN_H_

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <memory_resource>
#include <vector>

#include "absl/types/span.h"
#include "device/hal/room.h"
#include "device/plan/twins.h"
#include "graph/graph.h"

namespace nnrt {

// An address that is known only when the plan runs. The default is null.
struct Ref {
  int32_t storage = -1;
  int64_t bytes = 0;

  bool is_null() const { return storage < 0; }
};

// Memory that steps refer to.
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

// A tensor that passes between stages, or into or out of the graph.
struct LiveValue {
  TensorView view;
  // The value follows from shapes alone, so a plan may rely on it.
  bool known = false;
  // It is in the buffer of its graph output already.
  bool delivered = false;
  Room room;
  // Of an input with room: the output that may grow out of it.
  TensorId grown = kNoTensor;
};

// All of a plan but its steps, which each device has its own kind of.
struct StagePlan {
  struct Crossing {
    TensorId tensor;
    TensorView view;  // With data only if the value is known.
    Room room;
    TensorId grown = kNoTensor;
  };

  // Whether it is right for these values, which are by tensor.
  bool Suits(absl::Span<const LiveValue> live, Renaming own) const {
    return std::ranges::all_of(imports, [&](const Crossing& wanted) {
      const LiveValue& value = live[own(wanted.tensor)];
      return value.view.shape == wanted.view.shape &&
             value.room == wanted.room && value.grown == own(wanted.grown) &&
             value.known == (wanted.view.data != nullptr) &&
             (!value.known || std::memcmp(value.view.data, wanted.view.data,
                                          wanted.view.bytes()) == 0);
    });
  }

  size_t begin = 0;
  // The position of the first node that it leaves undone, or the node count.
  size_t end = 0;
  bool ends_at_barrier = false;
  std::vector<Storage> storages;
  size_t arena_bytes = 0;
  // All that it takes from outside but constants, and what later nodes read.
  std::vector<Crossing> imports;
  std::vector<Crossing> exports;
  // The values that were folded.
  std::unique_ptr<std::pmr::monotonic_buffer_resource> constants =
      std::make_unique<std::pmr::monotonic_buffer_resource>();
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_STAGE_PLAN_H_
