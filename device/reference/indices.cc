#include "device/reference/indices.h"

#include "device/reference/pace.h"

namespace nnrt::reference {

absl::Status IndexError(const OpView& op, int input, int64_t index,
                        int64_t least, int64_t extent) {
  return op.InputError(
      input, absl::StrCat("indices in [", least, ", ", extent - 1, "]"),
      absl::StrCat(index));
}

Offsets SliceOffsets(const KernelContext& op, int input, int length,
                     const Shape& shape, NegativeIndex negative) {
  const TensorView& indices = op.input(input);
  const Dims strides = DenseStrides(shape);
  NNRT_ASSIGN_OR_RETURN(const auto offsets,
                        op.Scratch<int64_t>(indices.size() / length));
  const bool wide = indices.type == DataType::kInt64;
  int64_t next = 0;
  Pace pace(op);
  for (int64_t& offset : offsets) {
    NNRT_RETURN_IF_ERROR(pace.Step(length));
    offset = 0;
    for (int axis = 0; axis < length; ++axis, ++next) {
      const int64_t index =
          wide ? indices.As<int64_t>()[next] : indices.As<int32_t>()[next];
      const int64_t extent = shape[axis];
      const int64_t least = negative == NegativeIndex::kFails ? 0 : -extent;
      if (index < least || index >= extent) {
        return IndexError(op, input, index, least, extent);
      }
      offset += (index < 0 ? index + extent : index) * strides[axis];
    }
  }
  return offsets;
}

}  // namespace nnrt::reference
