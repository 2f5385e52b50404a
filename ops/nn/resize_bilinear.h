// OpenHarmony's resizing of NHWC images. ONNX's is in resample.h.
#ifndef NNRT_OPS_NN_RESIZE_BILINEAR_H_
#define NNRT_OPS_NN_RESIZE_BILINEAR_H_

#include "ops/op_builder.h"

namespace nnrt {

// Where output `o` of `out` lies among `in` inputs.
enum class Coordinates : int8_t {
  kAsymmetric,    // o * in / out
  kAlignCorners,  // o * (in - 1) / (out - 1)
  kHalfPixel,     // (o + 0.5) * in / out - 0.5
};

struct ResizeBilinearAttrs {
  // 0 stands for the extent that the output declares.
  int64_t height = 0;
  int64_t width = 0;
  bool preserve_aspect_ratio = false;
  Coordinates coordinates = Coordinates::kAsymmetric;
  int64_t exclude_outside = 0;  // No effect: no tap lies outside the image.
};
class ResizeBilinearBuilder final
    : public Builder<ResizeBilinearBuilder, ResizeBilinearAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_RESIZE_BILINEAR,
      .name = "ResizeBilinear",
      .summary =
          "Interpolates x [N, H, W, C] at asymmetric (0), corner-aligned (1) "
          "or half-pixel (2) coordinates.",
      .inputs = {In("x", kReals)},
      .outputs = {Out("y")},
      .params = {
          Param<&Attrs::height>("height", OH_NN_RESIZE_BILINEAR_NEW_HEIGHT),
          Param<&Attrs::width>("width", OH_NN_RESIZE_BILINEAR_NEW_WIDTH),
          Param<&Attrs::preserve_aspect_ratio>(
              "preserve_aspect_ratio",
              OH_NN_RESIZE_BILINEAR_PRESERVE_ASPECT_RATIO),
          Param<&Attrs::coordinates>(
              "coordinates", OH_NN_RESIZE_BILINEAR_COORDINATE_TRANSFORM_MODE),
          Param<&Attrs::exclude_outside>(
              "exclude_outside", OH_NN_RESIZE_BILINEAR_EXCLUDE_OUTSIDE)}};

  absl::Status Infer(const OpView& op) const override;
};

// The two inputs that an output of an inferred ResizeBilinear lies between on
// one axis.
struct Neighbours {
  Neighbours(const OpView& op, int axis, int64_t index);

  double Blend(double at_low, double at_high) const {
    return (1 - fraction) * at_low + fraction * at_high;
  }

  int64_t low;
  int64_t high;
  double fraction;
};

using ResizeOps = OpList<ResizeBilinearBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_RESIZE_BILINEAR_H_
