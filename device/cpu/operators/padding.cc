#include "device/cpu/operators/padding.h"

#include <algorithm>

namespace nnrt::cpu {

namespace {

// Fills what lies outside the interior, for the axes from `axis` on.
void FillBorder(const Strided& padded, const Dims& before,
                const Shape& interior, int axis, int last_axis, float fill,
                float* at) {
  const int64_t stride = padded.strides[axis];
  const int64_t end = before[axis] + interior[axis];
  std::fill_n(at, before[axis] * stride, fill);
  std::fill(at + end * stride, at + padded.shape[axis] * stride, fill);
  for (int64_t i = before[axis]; i < end && axis < last_axis; ++i) {
    FillBorder(padded, before, interior, axis + 1, last_axis, fill,
               at + i * stride);
  }
}

}  // namespace

void EmitPadding(Planner& planner, const Strided& input, const Dims& before,
                 float fill, const Strided& padded) {
  int last_axis = -1;
  int64_t start = 0;
  for (int axis = 0; axis < padded.shape.rank(); ++axis) {
    if (padded.shape[axis] != input.shape[axis]) last_axis = axis;
    start += before[axis] * padded.strides[axis];
  }
  if (last_axis >= 0) {
    planner.Emit("pad", [=, interior = input.shape](const Frame& frame) {
      FillBorder(padded, before, interior, 0, last_axis, fill,
                 frame.Get(padded.ref));
      return absl::OkStatus();
    });
  }
  if (input.shape.NumElements() == 0) return;
  planner.Emit("pad", CopyTask(planner.target(), input,
                               {padded.At(start), input.type, input.shape,
                                padded.strides}));
}

Strided ReadPadded(Planner& planner, TensorId image, int64_t top, int64_t left,
                   const Shape& shape) {
  Strided input = planner.Read(image);
  if (shape == input.shape && input.HasDenseRows()) return input;
  Strided padded = Strided::Dense(
      planner.Scratch(shape.NumElements() * sizeof(float)), input.type, shape);
  EmitPadding(planner, input, {0, top, left, 0}, 0, padded);
  return padded;
}

}  // namespace nnrt::cpu
