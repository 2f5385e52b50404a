#ifndef NNRT_FRAMEWORKS_RUNTIME_MEMORY_RUNNER_H_
#define NNRT_FRAMEWORKS_RUNTIME_MEMORY_RUNNER_H_

#include <cstddef>
#include <vector>

#include "frameworks/runtime/states.h"

namespace nnrt {

// Runs a model on an app's shared memory, which may be misaligned and may
// overlap. Neither reaches the device. A repeated run allocates nothing.
class MemoryRunner {
 public:
  explicit MemoryRunner(Runner runner);

  const CompiledModel& model() const { return runner_.model(); }

  States& states() { return states_; }

  // Every input and output but the states is bound before each run, to memory
  // that outlasts it. `value` has passed CheckInput; its `data` is ignored.
  void BindInput(size_t index, TensorView value, const SharedMemory& memory);
  void BindOutput(size_t index, const SharedMemory& memory, size_t capacity);
  // Compute then keeps the results, and they are bound before Deliver.
  void UnbindOutputs();

  // Computes the results, whether or not they fit their memory.
  absl::Status Compute(const StopToken& stop);
  // After Compute: fails if a result is too large, and else leaves all in
  // place and advances the states.
  absl::Status Deliver();

  const TensorView& result(size_t index) const {
    return results_[index].view();
  }

 private:
  struct Slot {
    const SharedMemory* memory = nullptr;
    // How much of the memory the run may touch.
    size_t bytes = 0;
    // A copy of an input that the device cannot read in place.
    Block staging;
  };

  absl::Status SeparateOutputs();
  // After SeparateOutputs.
  bool OverlapsAnOutput(const Slot& input) const;
  void OfferOutputs();
  absl::Status PlaceInputs();

  Runner runner_;
  States states_{runner_};
  std::vector<Slot> inputs_;
  std::vector<Slot> outputs_;
  // The indices of the outputs that have bytes, by file and then by offset.
  std::vector<size_t> output_order_;
  std::vector<TensorView> values_;
  std::vector<OutputBuffer> results_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_MEMORY_RUNNER_H_
