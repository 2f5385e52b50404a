#ifndef NNRT_DEVICE_GPU_OPERATORS_LINES_H_
#define NNRT_DEVICE_GPU_OPERATORS_LINES_H_

#include "device/gpu/operators/tail.h"

namespace nnrt::gpu {

// Reduces x over the axes that have their bit set, by kSum or kLarger.
void EmitReduction(Planner& planner, int32_t function, const Strided& x,
                   uint32_t axes, const Tail& tail);

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_OPERATORS_LINES_H_
