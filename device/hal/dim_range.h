#ifndef NNRT_DEVICE_HAL_DIM_RANGE_H_
#define NNRT_DEVICE_HAL_DIM_RANGE_H_

#include <cstdint>
#include <limits>

#include "device/hal/device.h"

namespace nnrt {

// The bounds that a shape itself sets.
inline DimRange RangeOf(const Shape& shape) {
  DimRange range;
  for (const int64_t dim : shape.dims()) {
    range.min.push_back(dim == kDynamic ? 0 : dim);
    range.max.push_back(dim == kDynamic ? std::numeric_limits<int32_t>::max()
                                        : dim);
  }
  return range;
}

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_DIM_RANGE_H_
