#include "ops/nn/conv.h"

#include "graph/limits.h"

namespace nnrt {

absl::StatusOr<Window> ConvWindow(const OpView& op) {
  const auto& attrs = AttrsOf<ConvAttrs>(op.node());
  const int64_t kernel[] = {op.shape(1)[1], op.shape(1)[2]};
  return SlideWindow({kernel, attrs.strides, attrs.dilations, attrs.pads,
                      attrs.pad_mode, attrs.same_lower},
                     op.shape(0));
}

int64_t ConvGroups(const OpView& op) {
  return op.node().type() == OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE
             ? op.shape(0).back()
             : AttrsOf<ConvAttrs>(op.node()).groups;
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
  NNRT_RETURN_IF_ERROR(CheckTypes(op));
  NNRT_RETURN_IF_ERROR(op.CheckRank(0, 4));
  NNRT_RETURN_IF_ERROR(op.CheckRank(1, 4));
  const int64_t channels = op.shape(0).back();
  const int64_t filters = op.shape(1)[0];
  const int64_t groups = ConvGroups(op);
  if (groups != kDynamic || type() == OH_NN_OPS_CONV2D) {
    NNRT_RETURN_IF_ERROR(CheckInRange("groups", groups, 1, kMaxWindowValue));
    if (channels != kDynamic && channels % groups != 0) {
      return op.ShapeError(
          0, absl::StrCat("channels that divide into ", groups, " groups"));
    }
    if (filters != kDynamic && filters % groups != 0) {
      return op.ShapeError(
          1, absl::StrCat("filters that divide into ", groups, " groups"));
    }
    if (channels != kDynamic &&
        !MayEqual(op.shape(1).back(), channels / groups)) {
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
