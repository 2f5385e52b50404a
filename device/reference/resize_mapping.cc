#include "device/reference/resize_mapping.h"

#include <algorithm>

#include "graph/limits.h"

namespace nnrt::reference {

namespace {

// Axes that shrink go first, so that there is less for the others to do. Those
// that grow go from the inside out, so that the largest pass has the longest
// rows.
int Turn(const ResizeMapping& mapping) {
  const ResizeAxis& axis = mapping.axis();
  return axis.output <= axis.input ? axis.axis : 2 * kMaxRank - axis.axis;
}

}  // namespace

absl::StatusOr<ResizePasses> PlanResize(const OpView& op) {
  NNRT_ASSIGN_OR_RETURN(const ResizeAxes axes, ResizeGeometry(op));
  ResizePasses passes;
  // PyTorch and ONNX Runtime copy, if the scales are too near 1 to change an
  // extent.
  const auto& attrs = AttrsOf<ResizeAttrs>(op.node());
  if (attrs.mode != Interpolation::kCubic &&
      attrs.coordinates != ResizeCoordinates::kCrop &&
      std::ranges::all_of(axes, [](const ResizeAxis& axis) {
        return axis.input == axis.output;
      })) {
    return passes;
  }
  for (int i = 0; i < std::ssize(axes); ++i) {
    const ResizeMapping mapping(op, axes[i], i);
    if (!mapping.IsIdentity()) passes.push_back(mapping);
  }
  std::ranges::sort(passes, {}, Turn);
  return passes;
}

}  // namespace nnrt::reference
