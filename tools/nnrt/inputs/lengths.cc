#include "tools/nnrt/inputs/lengths.h"

#include <utility>

#include "graph/limits.h"
#include "ops/op_view.h"
#include "tools/nnrt/io/array.h"

namespace nnrt::cli {

absl::StatusOr<Lengths> Lengths::Make(const CompiledModel& model,
                                      std::vector<Tensor> first,
                                      int64_t count) {
  NNRT_RETURN_IF_ERROR(CheckInRange("--vary", count, 1, kMaxElements));
  Lengths lengths;
  lengths.first_ = std::move(first);
  lengths.count_ = count;
  bool varies = false;
  for (size_t i = 0; i < lengths.first_.size(); ++i) {
    Tensor& input = lengths.first_[i];
    const TensorView given = input.View();
    lengths.views_.push_back(given);
    lengths.declared_.push_back(model.inputs()[i].shape);
    const Shape longest = lengths.ShapeAt(i, count - 1);
    if (longest == input.shape) continue;
    varies = true;
    NNRT_RETURN_IF_ERROR(model.CheckInput(i, {input.type, longest}));
    NNRT_ASSIGN_OR_RETURN(
        const Tensor repeated,
        MakeArray(input.type, longest, [&](const TensorView& view) {
          const size_t period = given.bytes();
          for (size_t at = 0, bytes = view.bytes(); at < bytes; ++at) {
            view.As<uint8_t>()[at] =
                period > 0 ? given.As<uint8_t>()[at % period] : 0;
          }
        }));
    input.data = repeated.data;
    lengths.views_.back() = input.View();
  }
  if (varies || count == 1) return lengths;
  return InvalidError(
      "--vary needs an input with a dynamic axis after its first");
}

Shape Lengths::ShapeAt(size_t input, int64_t step) const {
  Shape shape = first_[input].shape;
  for (int axis = 1; axis < declared_[input].rank(); ++axis) {
    if (declared_[input][axis] == kDynamic) shape[axis] += step;
  }
  return shape;
}

const std::vector<TensorView>& Lengths::Next() {
  for (size_t i = 0; i < views_.size(); ++i) {
    views_[i].shape = ShapeAt(i, runs_ % count_);
  }
  ++runs_;
  return views_;
}

}  // namespace nnrt::cli
