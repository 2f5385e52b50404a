#include "ops/nn/window.h"

#include <algorithm>

#include "graph/buffer.h"
#include "graph/limits.h"
#include "ops/op_view.h"

namespace nnrt {

namespace {

absl::Status Slide(const WindowSpec& spec, const char* name, WindowAxis& axis) {
  axis.output = kDynamic;
  if (axis.input == kDynamic || axis.kernel == kDynamic) {
    return absl::OkStatus();
  }
  if (spec.pad_mode == PadMode::kSame) {
    axis.output = CeilDiv(axis.input, axis.stride);
    const int64_t total = std::max<int64_t>(
        (axis.output - 1) * axis.stride + axis.extent() - axis.input, 0);
    axis.before = (total + (spec.same_lower ? 1 : 0)) / 2;
    axis.after = total - axis.before;
    return absl::OkStatus();
  }
  const int64_t padded = axis.before + axis.input + axis.after;
  const int64_t reach = spec.overhang == Overhang::kDrop ? 0 : axis.stride - 1;
  if (padded + reach < axis.extent()) {
    return InvalidError("the window's ", name, ", ", axis.extent(),
                        ", is more than the padded input's, ", padded);
  }
  axis.output = (padded + reach - axis.extent()) / axis.stride + 1;
  if (spec.overhang == Overhang::kKeepIfStartsInside &&
      axis.Position(axis.output - 1, 0) >= axis.input) {
    --axis.output;
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckWindowList(absl::string_view name,
                             absl::Span<const int64_t> list, size_t size,
                             int64_t min) {
  if (!list.empty() && list.size() != size) {
    return InvalidError("'", name, "': expected ", size, " values, found ",
                        ToString(list));
  }
  for (const int64_t value : list) {
    NNRT_RETURN_IF_ERROR(CheckInRange(name, value, min, kMaxWindowValue));
  }
  return absl::OkStatus();
}

absl::StatusOr<Window> ReadWindow(const WindowSpec& spec, const Shape& nhwc) {
  if (spec.kernel.size() != 2) {
    return InvalidError("'kernel': expected 2 values, found ",
                        ToString(spec.kernel));
  }
  NNRT_RETURN_IF_ERROR(CheckWindowList("strides", spec.strides, 2, 1));
  NNRT_RETURN_IF_ERROR(CheckWindowList("dilations", spec.dilations, 2, 1));
  NNRT_RETURN_IF_ERROR(CheckWindowList("pads", spec.pads, 4, 0));
  Window window;
  for (const size_t i : {0, 1}) {
    WindowAxis& axis = i == 0 ? window.y : window.x;
    axis.input = nhwc.dims()[1 + i];
    axis.kernel = spec.kernel[i];
    if (axis.kernel != kDynamic) {
      NNRT_RETURN_IF_ERROR(
          CheckInRange("kernel", axis.kernel, 1, kMaxWindowValue));
    }
    if (!spec.strides.empty()) axis.stride = spec.strides[i];
    if (!spec.dilations.empty()) axis.dilation = spec.dilations[i];
    if (!spec.pads.empty()) {
      axis.before = spec.pads[2 * i];
      axis.after = spec.pads[2 * i + 1];
    }
  }
  return window;
}

absl::StatusOr<Window> SlideWindow(const WindowSpec& spec, const Shape& nhwc) {
  NNRT_ASSIGN_OR_RETURN(Window window, ReadWindow(spec, nhwc));
  NNRT_RETURN_IF_ERROR(Slide(spec, "height", window.y));
  NNRT_RETURN_IF_ERROR(Slide(spec, "width", window.x));
  return window;
}

}  // namespace nnrt
