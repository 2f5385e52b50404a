#ifndef NNRT_DEVICE_GPU_OPERATORS_ELEMENTWISE_H_
#define NNRT_DEVICE_GPU_OPERATORS_ELEMENTWISE_H_

#include "absl/types/span.h"
#include "device/gpu/operators/tail.h"

namespace nnrt::gpu {

// `tail` gives the node's first output. This adds the elementwise nodes that
// follow, as far as they fit, and places the last one's result.
void Complete(Planner& planner, const OpView& op, Tail& tail);

// Both have as many elements, which are floats.
void EmitTail(Planner& planner, const Strided& x, const Tail& tail);

// For the functions of shaders/scalar.comp. A choice's condition comes third.
void EmitScalar(Planner& planner, int32_t function,
                absl::Span<const Strided> operands, const Strided& y);

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_OPERATORS_ELEMENTWISE_H_
