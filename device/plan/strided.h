// Tensors whose elements lie at fixed distances: transposes, slices and
// broadcasts of dense ones.
#ifndef NNRT_DEVICE_PLAN_STRIDED_H_
#define NNRT_DEVICE_PLAN_STRIDED_H_

#include <optional>

#include "device/plan/stage_plan.h"

namespace nnrt {

struct Strided {
  Ref ref;
  DataType type = DataType::kFloat32;
  Shape shape;
  Dims strides;

  static Strided Dense(Ref ref, DataType type, const Shape& shape) {
    return {ref, type, shape, DenseStrides(shape)};
  }

  bool IsDense() const;
  // Whether the elements along the last axis are neighbours.
  bool HasDenseRows() const {
    return shape.rank() == 0 || shape.back() == 1 || strides.back() == 1;
  }
  Ref At(int64_t elements) const {
    return {ref.storage,
            ref.bytes + elements * static_cast<int64_t>(SizeOf(type))};
  }

  // The same elements in the same order, if strides can say that.
  std::optional<Strided> Reshaped(const Shape& to) const;
  Dims StridesAs(const Shape& wider) const;
};

Strided BroadcastTo(const Strided& value, const Shape& wider);
// Axis `i` of the result is axis order[i].
Strided Permuted(const Strided& value, const Dims& order);
Strided SliceOf(Strided value, int axis, int64_t start, int64_t extent);

// Drops axes of extent 1 and joins neighbours that every list of strides steps
// through evenly, then adds leading axes until there are `min_rank`.
void Coalesce(Dims& extents, absl::Span<Dims* const> strides, int min_rank);

// The offset of the row-major `position` among the first `rank` axes.
inline int64_t OffsetOf(int64_t position, const Dims& extents,
                        const Dims& strides, size_t rank) {
  int64_t offset = 0;
  for (size_t axis = rank; axis-- > 0 && position != 0;
       position /= extents[axis]) {
    offset += position % extents[axis] * strides[axis];
  }
  return offset;
}

}  // namespace nnrt

#endif  // NNRT_DEVICE_PLAN_STRIDED_H_
