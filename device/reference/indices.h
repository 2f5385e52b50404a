// Indices that a run brings, checked and turned into offsets.
#ifndef NNRT_DEVICE_REFERENCE_INDICES_H_
#define NNRT_DEVICE_REFERENCE_INDICES_H_

#include <cstdint>

#include "absl/types/span.h"
#include "device/reference/kernel.h"

namespace nnrt::reference {

// In elements, and in the kernel's scratch memory.
using Offsets = absl::StatusOr<absl::Span<int64_t>>;

enum class NegativeIndex : uint8_t { kFails, kCountsFromEnd };

// "'indices' (tensor 1): expected indices in [-2, 1], found 2".
absl::Status IndexError(const OpView& op, int input, int64_t index,
                        int64_t least, int64_t extent);

// Where the slices of a tensor of `shape` start that an input's tuples of
// `length` indices name.
Offsets SliceOffsets(const KernelContext& op, int input, int length,
                     const Shape& shape, NegativeIndex negative);

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_INDICES_H_
