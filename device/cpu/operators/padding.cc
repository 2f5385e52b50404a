#include "device/cpu/operators/padding.h"

#include <algorithm>
#include <numeric>

namespace nnrt::cpu {

namespace {

// Fills what lies outside the interior, for the axes from `axis` on.
void FillBorder(const Strided& padded, const Dims& before,
                const Shape& interior, int axis, int last_axis,
                const reference::Filler& fill, std::byte* at) {
  const int64_t stride = padded.strides[axis];
  const int64_t step = stride * static_cast<int64_t>(SizeOf(padded.type));
  const int64_t end = before[axis] + interior[axis];
  fill.Fill(at, before[axis] * stride);
  fill.Fill(at + end * step, (padded.shape[axis] - end) * stride);
  for (int64_t i = before[axis]; i < end && axis < last_axis; ++i) {
    FillBorder(padded, before, interior, axis + 1, last_axis, fill,
               at + i * step);
  }
}

// Copies the input, and gives its place.
Strided EmitInterior(Planner& planner, const Strided& input, const Dims& before,
                     const Strided& padded) {
  const int64_t start = std::inner_product(before.begin(), before.end(),
                                           padded.strides.begin(), int64_t{0});
  Strided interior = {padded.At(start), input.type, input.shape,
                      padded.strides};
  if (input.shape.NumElements() > 0) {
    planner.Emit("pad", CopyTask(planner.target(), input, interior));
  }
  return interior;
}

}  // namespace

void EmitPadding(Planner& planner, const Strided& input, const Dims& before,
                 const reference::Filler& fill, const Strided& padded) {
  int last_axis = padded.shape.rank() - 1;
  while (last_axis >= 0 && padded.shape[last_axis] == input.shape[last_axis]) {
    --last_axis;
  }
  if (last_axis >= 0) {
    planner.Emit("pad", [=, interior = input.shape](const Frame& frame) {
      auto* const to = frame.Get<std::byte>(padded.ref);
      // Short borders, as of channels, take longer one by one.
      constexpr int64_t kShort = 64;
      if (padded.shape[last_axis] * padded.strides[last_axis] <= kShort &&
          padded.IsDense()) {
        fill.Fill(to, padded.shape.NumElements());
      } else {
        FillBorder(padded, before, interior, 0, last_axis, fill, to);
      }
      return absl::OkStatus();
    });
  }
  EmitInterior(planner, input, before, padded);
}

void EmitMirroring(Planner& planner, const Strided& input, const Dims& before,
                   bool repeats_edge, const Strided& padded) {
  const int64_t skip = repeats_edge ? 0 : 1;
  // It grows by one axis at a time.
  Strided done = EmitInterior(planner, input, before, padded);
  for (int axis = padded.shape.rank() - 1; axis >= 0; --axis) {
    const int64_t stride = padded.strides[axis];
    const auto mirror = [&](int64_t source, int64_t target, int64_t count) {
      if (count == 0) return;
      Strided from = done;
      from.shape[axis] = count;
      Strided to = from;
      from.ref = done.At(source * stride);
      from.strides[axis] = -stride;
      to.ref = done.At(target * stride);
      planner.Emit("pad", CopyTask(planner.target(), from, to));
    };
    const int64_t extent = input.shape[axis];
    mirror(before[axis] - 1 + skip, -before[axis], before[axis]);
    mirror(extent - 1 - skip, extent,
           padded.shape[axis] - extent - before[axis]);
    done.ref = done.At(-before[axis] * stride);
    done.shape[axis] = padded.shape[axis];
  }
}

Strided ReadPadded(Planner& planner, TensorId image, int64_t top, int64_t left,
                   const Shape& shape) {
  Strided input = planner.Read(image);
  if (shape == input.shape && input.HasDenseRows()) return input;
  Strided padded = Strided::Dense(
      planner.Scratch(shape.NumElements() * sizeof(float)), input.type, shape);
  EmitPadding(planner, input, {0, top, left, 0},
              reference::Filler(0, {input.type}), padded);
  return padded;
}

Range OutputsInside(const WindowAxis& axis, Range all) {
  const auto reaching = [&](int64_t tap, int64_t position) {
    const int64_t distance =
        std::max<int64_t>(position - axis.Position(0, tap), 0);
    return std::clamp(
        axis.stride == 1 ? distance : CeilDiv(distance, axis.stride), all.begin,
        all.end);
  };
  const int64_t begin = reaching(0, 0);
  return {begin, std::max(begin, reaching(axis.kernel - 1, axis.input))};
}

Range OutputsWithTap(WindowAxis axis, int64_t tap) {
  axis.before -= tap * axis.dilation;
  axis.kernel = 1;
  return OutputsInside(axis, {0, axis.output});
}

double ShareInside(const WindowAxis& axis) {
  int64_t inside = 0;
  for (int64_t tap = 0; tap < axis.kernel; ++tap) {
    inside += OutputsWithTap(axis, tap).size();
  }
  return static_cast<double>(inside) / axis.kernel / axis.output;
}

bool HasMuchPadding(const Window& window) {
  constexpr int64_t kLeastDilation = 3;
  if (std::max(window.y.dilation, window.x.dilation) < kLeastDilation) {
    return false;
  }
  for (const WindowAxis& axis : {window.y, window.x}) {
    if (axis.TapsInside(0).begin >= axis.TapsInside(axis.output - 1).end) {
      return false;
    }
  }
  return ShareInside(window.y) * ShareInside(window.x) <= 0.8;
}

}  // namespace nnrt::cpu
