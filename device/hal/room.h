#ifndef NNRT_DEVICE_HAL_ROOM_H_
#define NNRT_DEVICE_HAL_ROOM_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "graph/tensor.h"

namespace nnrt {

// The layout of a tensor that can grow in place: that of a dense one whose
// `axis` has this extent. An extent of 0 means that it is dense itself.
struct Room {
  int axis = 0;
  int64_t extent = 0;

  bool operator==(const Room&) const = default;
  bool is_dense() const { return extent == 0; }
  Shape Around(Shape shape) const {
    if (!is_dense()) shape[axis] = extent;
    return shape;
  }
};

// Visits the runs of `value`'s bytes that are contiguous in both layouts, which
// differ on one axis at most.
void ForEachRun(
    const TensorView& value, Room from, Room to,
    absl::FunctionRef<void(size_t from_offset, size_t to_offset, size_t bytes)>
        visit);

void CopyBetween(const TensorView& value, Room from, void* data, Room to);

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_ROOM_H_
