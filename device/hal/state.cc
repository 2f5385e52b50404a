#include "device/hal/state.h"

namespace nnrt {

absl::Status CutShape(Shape& shape, int64_t axis, int64_t length) {
  if (axis < 0 || axis >= shape.rank() || length < 0 ||
      length > shape.dims()[axis]) {
    return InvalidError("cannot cut ", shape.ToString(), " to ", length,
                        " along axis ", axis);
  }
  shape.dims()[axis] = length;
  return absl::OkStatus();
}

absl::Status State::Select(int64_t slot) {
  if ((slot != 0 && slot != 1) || !shapes_[slot]) {
    return InvalidError("slot ", slot, " of the state holds no value");
  }
  slot_ = static_cast<int>(slot);
  return absl::OkStatus();
}

absl::Status State::Filled(const Shape& shape, absl::Status outcome) {
  shapes_[next_slot()] = outcome.ok() ? std::optional(shape) : std::nullopt;
  return outcome;
}

absl::Status State::Write(const TensorView& value) {
  return Filled(value.shape, Store(value));
}

absl::Status State::Cut(int64_t axis, int64_t length) {
  TensorView part = Describe();
  NNRT_RETURN_IF_ERROR(CutShape(part.shape, axis, length));
  return Filled(part.shape, StorePart(part, static_cast<int>(axis)));
}

void State::Bind(TensorView& input, OutputBuffer& output) {
  shapes_[next_slot()].reset();
  input = Describe();
  output.Offer(nullptr, 0);
  Place(input, output);
}

absl::Status State::Take(OutputBuffer& result) {
  return Filled(result.view().shape, StoreResult(result));
}

}  // namespace nnrt
