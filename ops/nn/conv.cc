#include "ops/nn/conv.h"

#include <algorithm>

#include "graph/limits.h"

namespace nnrt {

namespace {

absl::Status Spread(const WindowSpec& spec, int64_t output_pad,
                    WindowAxis& axis) {
  NNRT_RETURN_IF_ERROR(CheckInRange("output_pads", output_pad, 0,
                                    std::max(axis.stride, axis.dilation) - 1));
  axis.output = kDynamic;
  if (axis.input == kDynamic || axis.kernel == kDynamic) {
    return absl::OkStatus();
  }
  const int64_t full = (axis.input - 1) * axis.stride + axis.extent();
  if (spec.pad_mode == PadMode::kSame) {
    const int64_t excess = full - (axis.input * axis.stride + output_pad);
    axis.before = std::max<int64_t>(excess + (spec.same_lower ? 1 : 0), 0) / 2;
    axis.after = excess + output_pad - axis.before;
  } else if (spec.pad_mode) {
    axis.before = axis.after = 0;
  }
  axis.output =
      axis.input == 0 ? 0 : full + output_pad - axis.before - axis.after;
  if (axis.output > 0 || axis.input == 0) return absl::OkStatus();
  return InvalidError("'pads': expected less than ", full + output_pad,
                      " in all on an axis, found ", ToString(spec.pads));
}

absl::StatusOr<Window> SpreadWindow(const WindowSpec& spec,
                                    absl::Span<const int64_t> output_pads,
                                    const Shape& nhwc) {
  if (output_pads.size() > 2) {
    return InvalidError("'output_pads': expected 1 or 2 values, found ",
                        ToString(output_pads));
  }
  NNRT_ASSIGN_OR_RETURN(Window window, ReadWindow(spec, nhwc));
  const bool none = output_pads.empty();
  NNRT_RETURN_IF_ERROR(Spread(spec, none ? 0 : output_pads.front(), window.y));
  NNRT_RETURN_IF_ERROR(Spread(spec, none ? 0 : output_pads.back(), window.x));
  return window;
}

}  // namespace

absl::StatusOr<Window> ConvWindow(const OpView& op) {
  const auto& attrs = AttrsOf<ConvAttrs>(op.node());
  const int64_t kernel[] = {op.shape(1)[1], op.shape(1)[2]};
  const WindowSpec spec = {kernel,     attrs.strides,  attrs.dilations,
                           attrs.pads, attrs.pad_mode, attrs.same_lower};
  return op.node().type() == OH_NN_OPS_CONV2D_TRANSPOSE
             ? SpreadWindow(spec, attrs.output_pads, op.shape(0))
             : SlideWindow(spec, op.shape(0));
}

int64_t ConvGroups(const OpView& op) {
  return op.node().type() == OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE
             ? op.shape(0).back()
             : AttrsOf<ConvAttrs>(op.node()).groups;
}

bool SplitsIntoPhases(const ConvAttrs& attrs, const Shape& weights) {
  return weights.rank() == 4 &&
         std::ranges::all_of(attrs.dilations,
                             [](int64_t step) { return step == 1; }) &&
         (attrs.strides.empty() ||
          (attrs.strides.size() == 2 && attrs.strides[0] <= weights[1] &&
           attrs.strides[1] <= weights[2]));
}

absl::Status ConvBuilderBase::Check(const Operands& operands) const {
  return operands.CheckRank(1, 4);
}

absl::Status DepthwiseConv2DNativeBuilder::Check(
    const Operands& operands) const {
  NNRT_RETURN_IF_ERROR(operands.CheckRank(0, 4));
  return ConvBuilderBase::Check(operands);
}

absl::Status ConvBuilderBase::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(
      CheckTypes(op, AttrsOf<ConvAttrs>(op.node()).half_weights));
  NNRT_RETURN_IF_ERROR(op.CheckRank(0, 4));
  NNRT_RETURN_IF_ERROR(op.CheckRank(1, 4));
  const int64_t channels = op.shape(0).back();
  const int64_t filters = op.shape(1)[0];
  const int64_t groups = ConvGroups(op);
  if (groups != kDynamic || type() != OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE) {
    NNRT_RETURN_IF_ERROR(CheckInRange("groups", groups, 1, kMaxWindowValue));
    if (channels != kDynamic && channels % groups != 0) {
      return op.InputError(
          0, absl::StrCat("channels that divide into ", groups, " groups"),
          absl::StrCat(channels));
    }
    if (filters != kDynamic && filters % groups != 0) {
      return op.InputError(
          1, absl::StrCat("filters that divide into ", groups, " groups"),
          absl::StrCat(filters));
    }
    if (channels != kDynamic &&
        !MayEqual(op.shape(1).back(), channels / groups)) {
      // A file has a layout of its own, and a graph's author needs to know
      // ours.
      if (op.graph().metadata != nullptr || !op.node().name.empty()) {
        return op.InputError(0,
                             absl::StrCat(op.shape(1).back() * groups,
                                          " channel(s), as the weights have"),
                             absl::StrCat(channels));
      }
      return op.ShapeError(
          1,
          absl::StrCat("[out, height, width, ", channels / groups,
                       "] (OHWI) for the NHWC input ", op.shape(0).ToString()));
    }
  }
  NNRT_RETURN_IF_ERROR(op.CheckShape(2, {filters}));
  NNRT_ASSIGN_OR_RETURN(const Window window, ConvWindow(op));
  return op.Yield({op.shape(0)[0], window.y.output, window.x.output, filters});
}

}  // namespace nnrt
