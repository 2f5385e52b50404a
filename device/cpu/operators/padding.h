#ifndef NNRT_DEVICE_CPU_OPERATORS_PADDING_H_
#define NNRT_DEVICE_CPU_OPERATORS_PADDING_H_

#include <cstdint>

#include "device/cpu/planner.h"
#include "device/reference/filler.h"
#include "ops/nn/window.h"

namespace nnrt::cpu {

// Writes `input` into the dense `padded`, starting at the index `before`, and
// `fill` everywhere else.
void EmitPadding(Planner& planner, const Strided& input, const Dims& before,
                 const reference::Filler& fill, const Strided& padded);

// The same, with the input's mirror image around it. That is no wider than the
// input, and leaves out the edge unless `repeats_edge`.
void EmitMirroring(Planner& planner, const Strided& input, const Dims& before,
                   bool repeats_edge, const Strided& padded);

// An NHWC image with dense channels and zeros around it, as large as `shape`.
Strided ReadPadded(Planner& planner, TensorId image, int64_t top, int64_t left,
                   const Shape& shape);

// The outputs among `all` whose taps are all inside.
Range OutputsInside(const WindowAxis& axis, Range all);

// Those for which this one tap is inside.
Range OutputsWithTap(WindowAxis axis, int64_t tap);

// Of all the windows' taps.
double ShareInside(const WindowAxis& axis);

// Whether a fifth or more of the windows' taps lie in the padding, in wide
// stretches, while each axis has a tap that never does.
bool HasMuchPadding(const Window& window);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_PADDING_H_
