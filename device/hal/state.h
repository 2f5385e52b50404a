// An output that an Execution keeps, wherever suits its device, as the input of
// its next run.
#ifndef NNRT_DEVICE_HAL_STATE_H_
#define NNRT_DEVICE_HAL_STATE_H_

#include <array>
#include <cstdint>
#include <optional>

#include "graph/tensor.h"

namespace nnrt {

// Fails unless the axis has at least that length.
absl::Status CutShape(Shape& shape, int64_t axis, int64_t length);

// It has two slots. Its value is in one, and every change fills the other, so
// nothing is lost until the owner selects that. It is destroyed before its
// Execution.
class State {
 public:
  virtual ~State() = default;

  int slot() const { return slot_; }
  int next_slot() const { return 1 - slot_; }
  // Fails for one that holds no value.
  absl::Status Select(int64_t slot);

  // The value, without data.
  TensorView Describe() const { return {type_, *shapes_[slot_]}; }
  virtual absl::Status Read(void* to) = 0;
  // A hint that it will grow to this extent. The next slot may lose its value.
  virtual absl::Status Reserve(int64_t /*extent*/) { return absl::OkStatus(); }

  // These fill the next slot. Cut keeps the first positions along an axis.
  absl::Status Write(const TensorView& value);
  absl::Status Cut(int64_t axis, int64_t length);
  // So does a run, with its operands bound before and its result taken after.
  void Bind(TensorView& input, OutputBuffer& output);
  absl::Status Take(OutputBuffer& result);

 protected:
  // Slot 0 has `first`.
  explicit State(const TensorView& first)
      : type_(first.type), shapes_{first.shape} {}

 private:
  virtual absl::Status Store(const TensorView& value) = 0;
  virtual absl::Status StorePart(const TensorView& like, int axis) = 0;
  virtual void Place(TensorView& input, OutputBuffer& output) = 0;
  virtual absl::Status StoreResult(OutputBuffer& /*result*/) {
    return absl::OkStatus();
  }
  absl::Status Filled(const Shape& shape, absl::Status outcome);

  DataType type_;
  std::array<std::optional<Shape>, 2> shapes_;
  int slot_ = 0;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_STATE_H_
