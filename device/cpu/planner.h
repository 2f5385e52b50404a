// The second half of planning: turns the nodes of a stage into tasks, and gives
// their tensors memory. Operators are lowered through this interface.
#ifndef NNRT_DEVICE_CPU_PLANNER_H_
#define NNRT_DEVICE_CPU_PLANNER_H_

#include <functional>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "device/cpu/arena.h"
#include "device/cpu/stage.h"
#include "device/cpu/strided.h"

namespace nnrt::cpu {

// Memory of which each thread has its own.
struct ThreadScratch {
  Ref ref;
  int64_t floats = 0;

  float* Get(const Frame& frame, int thread) const {
    return frame.Get(ref) + thread * floats;
  }
};

class Planner {
 public:
  // Plans the stage that starts at node `begin`.
  static absl::StatusOr<Plan> MakePlan(const Target& target,
                                       const Routine& routine,
                                       absl::Span<const LiveValue> live,
                                       size_t begin);

  const Target& target() const { return target_; }
  const Kernels& kernels() const { return *target_.kernels; }
  Stage& stage() { return stage_; }

  // Whether the steps so far leave the tensor ready to read.
  bool IsReady(TensorId id) {
    return stage_.Producer(id) == nullptr || places_.contains(id);
  }

  // Each of these keeps the memory that it gives alive for the current step.
  Strided Read(TensorId id);
  Ref ReadDense(TensorId id);
  Strided Write(TensorId id);
  // Only the rows are dense. The others are laid out so that a transpose or a
  // concatenation that follows has nothing to move.
  Strided WriteRows(TensorId id);
  Ref Scratch(size_t bytes);
  ThreadScratch ScratchPerThread(int64_t floats);
  // A dense copy.
  Strided Densify(const Strided& value);

  // The node's weights, if they were packed at compilation.
  const PackedWeights* Prepacked(const Node& node) const;
  // Those, or else weights that the step packs first.
  Ref ReadPacked(const Node& node, Packing packing);

  // The tensor is a view of other memory, and needs no task.
  void Alias(TensorId id, Strided place) {
    places_.insert_or_assign(id, std::move(place));
  }
  // The step reads each element of `input` before it writes that of `output`,
  // so they can share memory if nothing else reads `input` from here on.
  void MayOverwrite(Ref input, Ref output);

  // Adds a task to the step. The last name given labels the step.
  void Emit(const char* kernel, Task task);
  // The current step does this later node's work too.
  void Absorb(const Node& node);
  bool IsAbsorbed(const Node& node) const { return absorbed_.contains(&node); }
  // `lower` takes the place of this later node's own lowering.
  void Defer(const Node& node, std::function<void()> lower) {
    deferred_.emplace(&node,
                      Deferred{plan_.steps.size() - 1, std::move(lower)});
  }

 private:
  struct Usage {
    ArenaItem item;
    // How often the last step asked for it.
    int touches = 0;
  };
  struct Deferred {
    size_t step;
    std::function<void()> lower;
  };
  struct Overwrite {
    int32_t input;
    int32_t output;
  };

  Planner(const Target& target, const Routine& routine,
          absl::Span<const LiveValue> live)
      : target_(target), routine_(routine), stage_(routine, live) {}

  void Lower(const Node& node);
  Ref AddStorage(const Storage& storage, size_t bytes = 0);
  Ref Touch(Ref ref);
  std::optional<Strided> PlaceBeforeTranspose(const TensorView& view,
                                              const OpView& transpose);
  std::optional<Strided> PlaceInConcat(TensorId id, const OpView& concat);
  void Export(TensorId id);
  void LayOut();

  const Target& target_;
  const Routine& routine_;
  Stage stage_;
  Plan plan_;
  std::unordered_map<TensorId, Strided> places_;
  // Outputs that got their memory before their node's turn.
  std::unordered_map<TensorId, Strided> reserved_;
  std::unordered_set<const Node*> absorbed_;
  std::unordered_map<const Node*, Deferred> deferred_;
  std::vector<Usage> usages_;  // By storage.

  std::vector<Overwrite> overwrites_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_PLANNER_H_
