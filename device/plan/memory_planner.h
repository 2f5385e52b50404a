// Gives the tensors of a stage their memory, step by step. A device derives
// from it, and adds what its steps do.
#ifndef NNRT_DEVICE_PLAN_MEMORY_PLANNER_H_
#define NNRT_DEVICE_PLAN_MEMORY_PLANNER_H_

#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "device/plan/arena.h"
#include "device/plan/stage.h"
#include "device/plan/strided.h"

namespace nnrt {

class MemoryPlanner {
 public:
  Stage& stage() { return stage_; }

  // Whether the steps so far leave the tensor ready to read.
  bool IsReady(TensorId id) {
    return stage_.Producer(id) == nullptr || places_.contains(id);
  }

  // Where a tensor that is ready lies, for a step that may not read it.
  const Strided& Peek(TensorId id);

  // Each of these keeps the memory that it gives alive for the current step.
  Strided Read(TensorId id);
  Ref ReadDense(TensorId id);
  Strided Write(TensorId id);
  // Only the rows are dense. The others are laid out so that a transpose or a
  // concatenation that follows has nothing to move.
  Strided WriteRows(TensorId id);
  // In place of Write, for a concatenation that lies where its first input does
  // and so need not copy that.
  std::optional<Strided> Grow(TensorId id);
  Ref Scratch(size_t bytes);
  // A dense copy.
  Strided Densify(const Strided& value);

  // The tensor is a view of other memory, and needs no task.
  void Alias(TensorId id, Strided place) {
    places_.insert_or_assign(id, std::move(place));
  }
  // The step reads each element of `input` before it writes that of `output`,
  // so they can share memory if nothing else reads `input` from here on.
  void MayOverwrite(Ref input, Ref output);

 protected:
  // It fills in `plan`.
  MemoryPlanner(const GraphIndex& index, absl::Span<const LiveValue> live,
                StagePlan& plan)
      : stage_(index, live, plan), plan_(plan) {}
  virtual ~MemoryPlanner() = default;

  // Adds a copy to the current step. Both have one shape, and hold one type.
  virtual void EmitCopy(const Strided& from, const Strided& to) = 0;
  // The type that the device keeps the tensor in. A view has its source's.
  virtual DataType StoredType(TensorId id) { return stage_.View(id).type; }

  void NextStep() { ++step_; }
  // Keeps an earlier step's scratch for the current one, with this new size.
  void Reuse(Ref scratch, size_t bytes) {
    usages_[Touch(scratch).storage].item.bytes = bytes;
  }
  Ref AddStorage(const Storage& storage, size_t bytes = 0);
  // Puts one of the plan's exports where its live value is wanted.
  void Export(TensorId id);
  // Comes last.
  void LayOut(size_t alignment = kAlignment);

 private:
  struct Usage {
    ArenaItem item;
    // How often the last step asked for it.
    int touches = 0;
  };
  struct Overwrite {
    int32_t input;
    int32_t output;
  };

  Ref Touch(Ref ref);
  // Its constant or live value.
  Strided Outside(TensorId id);
  // Dense, and in the arena.
  Strided NewPlace(TensorId id);
  std::optional<Strided> PlaceBeforeTranspose(TensorId id,
                                              const OpView& transpose);
  std::optional<Strided> PlaceInConcat(TensorId id, const OpView& concat);

  Stage stage_;
  StagePlan& plan_;
  int32_t step_ = 0;
  std::unordered_map<TensorId, Strided> places_;
  // Outputs that got their memory before their node's turn.
  std::unordered_map<TensorId, Strided> reserved_;
  std::unordered_set<TensorId> grown_;
  std::vector<Usage> usages_;  // By storage.
  std::vector<Overwrite> overwrites_;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_MEMORY_PLANNER_H_
