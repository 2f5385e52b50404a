// Operators that read a tensor between its elements, as ONNX defines them.
#ifndef NNRT_OPS_NN_RESAMPLE_H_
#define NNRT_OPS_NN_RESAMPLE_H_

#include <vector>

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

enum class Interpolation : int8_t { kNearest, kLinear, kCubic };

enum class ResizeCoordinates : int8_t {
  kHalfPixel,
  kHalfPixelSymmetric,
  kPytorchHalfPixel,
  kAlignCorners,
  kAsymmetric,
  kTfHalfPixel,
  kCrop,
};

enum class NearestRule : int8_t {
  kHalfDown,
  kHalfUp,
  kFloor,
  kCeil,
  kCeilIfShrinking,  // And otherwise kFloor.
};

enum class AspectPolicy : int8_t { kStretch, kNotLarger, kNotSmaller };

inline constexpr float kDefaultCubicCoefficient = -0.75F;

struct ResizeAttrs {
  std::vector<int64_t> axes;  // Those that the lists follow; empty means all.
  Interpolation mode = Interpolation::kNearest;
  ResizeCoordinates coordinates = ResizeCoordinates::kHalfPixel;
  NearestRule nearest = NearestRule::kHalfDown;
  AspectPolicy aspect = AspectPolicy::kStretch;
  float cubic_coefficient = kDefaultCubicCoefficient;
  float outside_value = 0;  // For kCrop.
  bool exclude_outside = false;
  bool antialias = false;
};

class ResizeBuilder final : public Builder<ResizeBuilder, ResizeAttrs> {
 public:
  enum Input : uint8_t { kX, kTarget, kRegion };

  static constexpr Signature kSignature = {
      .type = kOpResize,
      .name = "Resize",
      .summary =
          "ONNX's Resize: nearest (mode 0), linear (1) or cubic (2). `target` "
          "has a scale for each of `axes` if it holds floats, and else a size.",
      .inputs = {In("x"), In("target", kFloats | kIndices),
                 In("region", kFloats).Optional()},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::axes>("axes"),
                 Extension<&Attrs::mode>("mode").UpTo(2),
                 Extension<&Attrs::coordinates>("coordinates").UpTo(6),
                 Extension<&Attrs::nearest>("nearest").UpTo(4),
                 Extension<&Attrs::aspect>("aspect").UpTo(2),
                 Extension<&Attrs::cubic_coefficient>("cubic_coefficient"),
                 Extension<&Attrs::outside_value>("outside_value"),
                 Extension<&Attrs::exclude_outside>("exclude_outside"),
                 Extension<&Attrs::antialias>("antialias")}};

  absl::Status Infer(const OpView& op) const override;
};

// What Resize does to one axis.
struct ResizeAxis {
  int axis = 0;
  int64_t input = 0;
  int64_t output = 0;
  // The scale as a fraction, so that a position half way between two inputs
  // comes out exactly.
  double numerator = 1;
  double denominator = 1;

  double scale() const { return numerator / denominator; }
};

using ResizeAxes = absl::InlinedVector<ResizeAxis, 5>;

// One for each entry of the target. An output that is not known is kDynamic.
absl::StatusOr<ResizeAxes> ResizeGeometry(const OpView& op);

enum class GridPadding : int8_t { kZeros, kBorder, kReflection };

// What -1 and 1 stand for: the outer edges of the first and last pixels, or
// their centres. With kPixels the grid holds indices instead.
enum class GridUnits : int8_t { kEdges, kCenters, kPixels };

struct GridSampleAttrs {
  Interpolation mode = Interpolation::kLinear;
  GridPadding padding = GridPadding::kZeros;
  GridUnits units = GridUnits::kEdges;
};

class GridSampleBuilder final
    : public Builder<GridSampleBuilder, GridSampleAttrs> {
 public:
  static constexpr int kMaxAxes = 3;

  static constexpr Signature kSignature = {
      .type = kOpGridSample,
      .name = "GridSample",
      .summary =
          "Reads x [N, .., C], which has R axes in between, at the points of "
          "grid [N, .., R]. A point lists the innermost axis first.",
      .inputs = {In("x", kFloats), In("grid", kFloats)},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::mode>("mode").UpTo(2),
                 Extension<&Attrs::padding>("padding").UpTo(2),
                 Extension<&Attrs::units>("units").UpTo(2)}};

  absl::Status Infer(const OpView& op) const override;
};

struct RoiAlignAttrs {
  int64_t height = 1;
  int64_t width = 1;
  int64_t samples = 0;  // Along each side of a bin; 0 means one per pixel.
  float scale = 1;
  bool half_pixel = true;
  bool largest = false;
};

class RoiAlignBuilder final : public Builder<RoiAlignBuilder, RoiAlignAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpRoiAlign,
      .name = "RoiAlign",
      .summary =
          "Pools the boxes [R, 4], each (x1, y1, x2, y2) in one of the images "
          "of x [N, H, W, C], to [R, height, width, C].",
      .inputs = {In("x", kFloats), In("boxes", kFloats).TypeOf(0),
                 In("images", kIndices)},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::height>("height"),
                 Extension<&Attrs::width>("width"),
                 Extension<&Attrs::samples>("samples"),
                 Extension<&Attrs::scale>("scale"),
                 Extension<&Attrs::half_pixel>("half_pixel"),
                 Extension<&Attrs::largest>("largest")}};

  absl::Status Infer(const OpView& op) const override;
};

using ResampleOps = OpList<ResizeBuilder, GridSampleBuilder, RoiAlignBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_RESAMPLE_H_
