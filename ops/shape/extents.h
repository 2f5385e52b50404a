// Arithmetic on extents that may be dynamic, and shapes that are inputs.
#ifndef NNRT_OPS_SHAPE_EXTENTS_H_
#define NNRT_OPS_SHAPE_EXTENTS_H_

#include <cstdint>

#include "graph/limits.h"
#include "ops/op_view.h"

namespace nnrt {

// The shape whose extents are an input's elements, as far as they are known.
absl::StatusOr<Shape> ShapeFromInput(const OpView& op, int input);

// Saturates on overflow.
inline int64_t ScaleExtent(int64_t extent, int64_t factor) {
  return Shape{extent, factor}.NumElements();
}

constexpr int64_t GrowExtent(int64_t extent, int64_t amount) {
  return extent == kDynamic ? kDynamic : extent + amount;
}

constexpr int64_t LongestExtent(int64_t extent) {
  return extent == kDynamic ? kMaxElements : extent;
}

constexpr bool MayDivide(int64_t extent, int64_t divisor) {
  return extent == kDynamic || extent % divisor == 0;
}

constexpr int64_t DivideExtent(int64_t extent, int64_t divisor) {
  return extent == kDynamic ? kDynamic : extent / divisor;
}

// Gives output 0 the shape of input 0 with a new axis, whose position in the
// result is `axis`.
absl::Status YieldWithAxis(const OpView& op, int64_t axis, int64_t extent);

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_EXTENTS_H_
