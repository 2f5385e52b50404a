#ifndef NNRT_FRAMEWORKS_RUNTIME_STATES_H_
#define NNRT_FRAMEWORKS_RUNTIME_STATES_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "frameworks/runtime/compiled_model.h"

namespace nnrt {

// The outputs of one Runner that are its next run's inputs. Each is named by
// its input. A call that fails leaves all as they were.
class States {
 public:
  explicit States(Runner& runner) : runner_(runner) {}

  absl::Status Keep(size_t input, size_t output, const TensorView& first);
  bool empty() const { return states_.empty(); }
  bool KeepsInput(size_t input) const;
  bool KeepsOutput(size_t output) const;

  // Fills in their operands for a run.
  absl::Status Bind(absl::Span<TensorView> inputs,
                    absl::Span<OutputBuffer> outputs);
  // Takes the results of that run, once all else in it has succeeded.
  absl::Status Advance(absl::Span<OutputBuffer> outputs);

  // Back to the first values.
  absl::Status Reset();
  // Keeps the first `length` positions along an axis.
  absl::Status Cut(size_t input, int64_t axis, int64_t length);
  absl::Status Set(size_t input, const TensorView& value);
  // Without data.
  absl::StatusOr<TensorView> Describe(size_t input);
  // After Describe, which tells the size.
  void Read(size_t input, void* data);

 private:
  struct Value {
    Shape shape;
    Buffer memory;
    Room room;
  };
  struct State {
    size_t input;
    size_t output;
    DataType type;
    std::optional<int> growth_axis;
    Value first;
    Value now;
    // Where the next result goes, unless it grows in place.
    Buffer spare;
    // Holds what a call has prepared until nothing can fail.
    Value next;

    TensorView View(const Value& value) const {
      return {type, value.shape, const_cast<std::byte*>(value.memory.data())};
    }
  };

  static absl::StatusOr<Value> Copy(const TensorView& value, Room from,
                                    Room to);
  absl::StatusOr<State*> Find(size_t input);

  Runner& runner_;
  std::vector<State> states_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_STATES_H_
