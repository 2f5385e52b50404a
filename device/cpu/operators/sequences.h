#ifndef NNRT_DEVICE_CPU_OPERATORS_SEQUENCES_H_
#define NNRT_DEVICE_CPU_OPERATORS_SEQUENCES_H_

#include <algorithm>
#include <cstdint>

#include "device/cpu/planner.h"

namespace nnrt::cpu {

// A batch of sequences on their way through a layer. Their states are
// [directions, batch, units], and are kept in the node's outputs 1 and 2.
class Sequences {
 public:
  // Input 0 is [steps, batch, ...]. The first hidden state and the first cell
  // are the two inputs from `hidden_input` on.
  Sequences(Planner& planner, const OpView& op, int64_t directions,
            int hidden_input)
      : steps_(op.shape(0)[0]),
        batch_(op.shape(0)[1]),
        directions_(directions),
        state_size_(op.input(hidden_input).size()) {
    for (const int i : {0, 1}) {
      first_states_[i] = planner.ReadDense(op.node().inputs[hidden_input + i]);
      states_[i] = planner.Write(op.node().outputs[1 + i]).ref;
    }
  }

  int64_t steps() const { return steps_; }
  int64_t batch() const { return batch_; }
  float* hidden(const Frame& frame) const { return frame.Get(states_[0]); }
  float* cell(const Frame& frame) const { return frame.Get(states_[1]); }

  // Whether Run has nothing to share out, so that a step may use the threads.
  bool is_serial() const { return directions_ * parts() == 1; }

  // Starts from the first states, and calls advance(direction, sequences, step)
  // for each step in turn. Threads share the directions and the batch. A step
  // reads `weights` elements.
  template <typename Advance>
  void Run(const Frame& frame, int64_t weights, const Advance& advance) const {
    for (const int i : {0, 1}) {
      std::copy_n(frame.Get(first_states_[i]), state_size_,
                  frame.Get(states_[i]));
    }
    // Fetching a weight takes as long as about this many sequences do with it.
    constexpr int64_t kWeightCost = 8;
    const int64_t parts = this->parts();
    const StopToken& stop = frame.environment.stop();
    frame.workers.ForRanges(
        directions_ * parts, steps_ * weights * kWeightCost,
        [&](Range items, int /*thread*/) {
          for (int64_t item = items.begin; item < items.end; ++item) {
            const Range sequences = Part(batch_, parts, item % parts);
            for (int64_t step = 0; step < steps_ && !stop.stopped(); ++step) {
              advance(item / parts, sequences, step);
            }
          }
        });
  }

 private:
  int64_t parts() const { return CeilDiv(batch_, 2 * kMaxTileRows); }

  int64_t steps_;
  int64_t batch_;
  int64_t directions_;
  int64_t state_size_;
  Ref first_states_[2];
  Ref states_[2];
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_SEQUENCES_H_
