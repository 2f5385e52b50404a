#include "device/plan/strided.h"

#include <algorithm>

namespace nnrt {

bool Strided::IsDense() const {
  int64_t expected = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    if (shape[axis] != 1 && strides[axis] != expected) {
      return shape.NumElements() == 0;
    }
    expected *= shape[axis];
  }
  return true;
}

std::optional<Strided> Strided::Reshaped(const Shape& to) const {
  if (IsDense()) return Dense(ref, type, to);
  Dims extents = shape.dims();
  Dims steps = strides;
  Coalesce(extents, {&steps}, 0);
  // Each new axis must divide the old one that it is cut from.
  Strided result = {ref, type, to, Dims(to.rank(), 1)};
  for (int axis = to.rank() - 1; axis >= 0; --axis) {
    if (to[axis] == 1) continue;
    if (extents.back() % to[axis] != 0) return std::nullopt;
    result.strides[axis] = steps.back();
    steps.back() *= to[axis];
    extents.back() /= to[axis];
    if (extents.back() == 1) {
      extents.pop_back();
      steps.pop_back();
    }
  }
  return result;
}

Dims Strided::StridesAs(const Shape& wider) const {
  // One element may have any rank.
  return shape.NumElements() == 1
             ? Dims(wider.rank())
             : BroadcastStrides(shape, strides, wider.rank());
}

Strided BroadcastTo(const Strided& value, const Shape& wider) {
  return {value.ref, value.type, wider, value.StridesAs(wider)};
}

Strided Permuted(const Strided& value, const Dims& order) {
  Strided permuted = {value.ref, value.type};
  for (const int64_t axis : order) {
    permuted.shape.dims().push_back(value.shape[axis]);
    permuted.strides.push_back(value.strides[axis]);
  }
  return permuted;
}

Strided SliceOf(Strided value, int axis, int64_t start, int64_t extent) {
  value.ref = value.At(start * value.strides[axis]);
  value.shape[axis] = extent;
  return value;
}

void Coalesce(Dims& extents, absl::Span<Dims* const> strides, int min_rank) {
  size_t rank = 0;
  for (size_t axis = 0; axis < extents.size(); ++axis) {
    const int64_t extent = extents[axis];
    if (extent == 1) continue;
    const bool joins =
        rank > 0 &&
        std::all_of(strides.begin(), strides.end(), [&](const Dims* list) {
          return (*list)[rank - 1] == (*list)[axis] * extent;
        });
    if (!joins) extents[rank++] = 1;
    extents[rank - 1] *= extent;
    for (Dims* list : strides) (*list)[rank - 1] = (*list)[axis];
  }
  const size_t padding = std::max<size_t>(min_rank, rank) - rank;
  extents.resize(rank);
  extents.insert(extents.begin(), padding, 1);
  for (Dims* list : strides) {
    list->resize(rank);
    list->insert(list->begin(), padding, 0);
  }
}

}  // namespace nnrt
