#include "frameworks/import/onnx/windows.h"

namespace nnrt::onnx {

int ReadKernelAxes(NodeReader& node) {
  const std::vector<int64_t> kernel = node.Ints("kernel_shape");
  const Shape shape = node.graph().shape(node.In(1));
  const int axes = shape.has_rank() || kernel.empty()
                       ? node.Rank(1) - 2
                       : static_cast<int>(kernel.size());
  if (axes < 1 || axes > 3) {
    node.Unsupported("a window of ", axes, " dimensions");
    return 1;
  }
  if (shape.has_rank() && !kernel.empty() &&
      !Merge(Shape(absl::MakeConstSpan(kernel)), shape.Slice(2, axes + 2))) {
    node.Invalid("'kernel_shape' does not fit the weights ", shape.ToString());
  }
  return axes;
}

PatchAttrs ReadPatch(NodeReader& node, int axes) {
  const auto list = [&](const char* name, int size, int64_t least) {
    std::vector<int64_t> values = node.Ints(name);
    const absl::Status status = CheckWindowList(name, values, size, least);
    if (!status.ok()) node.graph().Fail(status);
    if (!status.ok() || values.empty()) values.assign(size, least);
    return values;
  };
  PatchAttrs patch = {.strides = list("strides", axes, 1),
                      .dilations = list("dilations", axes, 1),
                      .pads = list("pads", 2 * axes, 0)};
  enum Mode : uint8_t { kListed, kBlank, kValid, kUpper, kLower };
  const auto mode = node.Choice<Mode>(
      "auto_pad", {"NOTSET", "", "VALID", "SAME_UPPER", "SAME_LOWER"});
  if (mode >= kValid) patch.pads.assign(patch.pads.size(), 0);
  if (mode >= kUpper) patch.pad_mode = PadMode::kSame;
  patch.same_lower = mode == kLower;
  return patch;
}

Term ToChannelsLast(const Term& x, int axes) {
  const Term moved = x.Transpose(ChannelsLast(axes + 2));
  return axes == 1 ? moved.Unsqueeze(1) : moved;
}

Term ToChannelsFirst(const Term& y, int axes) {
  return (axes == 1 ? y.Squeeze(1) : y).Transpose(ChannelsFirst(axes + 2));
}

std::vector<int64_t> InPlane(absl::Span<const int64_t> list, int64_t height) {
  return {list.size() > 1 ? list[list.size() - 2] : height, list.back()};
}

}  // namespace nnrt::onnx
