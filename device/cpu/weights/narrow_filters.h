#ifndef NNRT_DEVICE_CPU_WEIGHTS_NARROW_FILTERS_H_
#define NNRT_DEVICE_CPU_WEIGHTS_NARROW_FILTERS_H_

#include <optional>

#include "device/cpu/weights/packed_matrix.h"
#include "device/cpu/weights/packer.h"

namespace nnrt::cpu {

// A convolution's weights of float16 or of quantised bytes. None for any other.
std::optional<Coding> CodingOfFilters(const TensorView& weights);

// One PackedMatrix with that coding for each group.
Packing NarrowFilterPacking(const Target& target, const TensorView& weights,
                            int64_t groups);

// `packing`, which takes floats, for such weights. They are wide only while it
// runs.
Packing Widening(const TensorView& weights, Packing packing);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_WEIGHTS_NARROW_FILTERS_H_
