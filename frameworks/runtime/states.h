#ifndef NNRT_FRAMEWORKS_RUNTIME_STATES_H_
#define NNRT_FRAMEWORKS_RUNTIME_STATES_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "frameworks/runtime/compiled_model.h"

namespace nnrt {

// The outputs of one Runner that are its next run's inputs. Each is named by
// its input. A call that fails leaves all as they were.
class States {
 public:
  explicit States(Runner& runner)
      : runner_(runner),
        by_input_(runner.model().inputs().size()),
        keeps_output_(runner.model().outputs().size()) {}

  absl::Status Keep(size_t input, size_t output, const TensorView& first);
  bool empty() const { return pairs_.empty(); }
  bool KeepsInput(size_t input) const { return by_input_[input] != nullptr; }
  bool KeepsOutput(size_t output) const { return keeps_output_[output]; }

  // Fills in their operands for a run.
  absl::Status Bind(absl::Span<TensorView> inputs,
                    absl::Span<OutputBuffer> outputs);
  // Takes the results of that run, once all else in it has succeeded.
  absl::Status Advance(absl::Span<OutputBuffer> outputs);

  // Lets those that grow move now, one at a time, and not all in the run that
  // takes them to this extent.
  absl::Status Reserve(int64_t extent);

  // Back to the first values.
  absl::Status Reset();
  // Keeps the first `length` positions along an axis.
  absl::Status Cut(size_t input, int64_t axis, int64_t length);
  absl::Status Set(size_t input, const TensorView& value);
  // Without data.
  absl::StatusOr<TensorView> Describe(size_t input) const;
  // After Describe, which tells the size.
  absl::Status Read(size_t input, void* data) {
    return by_input_[input]->Read(data);
  }

 private:
  struct Pair {
    size_t input;
    size_t output;
    Tensor first;
  };

  absl::StatusOr<State*> Find(size_t input) const;
  absl::Status SelectAllNext();

  Runner& runner_;
  std::vector<Pair> pairs_;
  std::vector<std::unique_ptr<State>> by_input_;
  std::vector<bool> keeps_output_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_STATES_H_
