// Operators that resample or rearrange images, and pick boxes in them.
#include <cmath>

#include "frameworks/import/onnx/windows.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/resample.h"
#include "ops/nn/resize_bilinear.h"
#include "ops/nn/suppression.h"
#include "ops/shape/extents.h"

namespace nnrt::onnx {

namespace {

// GridSample spelt the names with "bi" before opset 20, as old exporters did.
Interpolation ReadInterpolation(NodeReader& node, Interpolation fallback) {
  if (!node.HasAttribute("mode")) return fallback;
  constexpr int kModes = 3;
  return static_cast<Interpolation>(
      node.Choice<int>("mode", {"nearest", "linear", "cubic", "nearest",
                                "bilinear", "bicubic"}) %
      kModes);
}

// The standard operator's attributes, if it does just what the Resize does that
// gave the image `y`.
std::optional<ResizeBilinearAttrs> AsBilinear(const ResizeAttrs& attrs,
                                              const Term& x, const Term& y,
                                              const Term& target) {
  if (attrs.mode != Interpolation::kLinear || attrs.antialias ||
      attrs.aspect != AspectPolicy::kStretch || !x.graph().IsConstant(target) ||
      y.dim(1) < 1 || y.dim(2) < 1) {
    return std::nullopt;
  }
  const TensorView values = x.graph().tensor(target).View();
  for (int i = 0; i < std::ssize(attrs.axes); ++i) {
    const auto axis = static_cast<int>(attrs.axes[i]);
    const bool scales = IsFloat(values.type);
    const auto extent = static_cast<double>(x.dim(axis));
    // The standard operator takes its scales from the sizes.
    const bool fits = axis == 1 || axis == 2
                          ? !scales || values.Real(i) * extent ==
                                           static_cast<double>(y.dim(axis))
                          : values.Real(i) == (scales ? 1 : extent);
    if (!fits) return std::nullopt;
  }
  ResizeBilinearAttrs standard = {.height = y.dim(1),
                                  .width = y.dim(2),
                                  .coordinates = Coordinates::kHalfPixel};
  switch (attrs.coordinates) {
    case ResizeCoordinates::kAsymmetric:
      standard.coordinates = Coordinates::kAsymmetric;
      return standard;
    case ResizeCoordinates::kAlignCorners:
      standard.coordinates = Coordinates::kAlignCorners;
      return standard;
    case ResizeCoordinates::kPytorchHalfPixel:
      return y.dim(1) > 1 && y.dim(2) > 1 ? std::optional(standard)
                                          : std::nullopt;
    case ResizeCoordinates::kHalfPixel:
    case ResizeCoordinates::kHalfPixelSymmetric:
      return standard;
    default:
      return std::nullopt;
  }
}

Term ResizeImage(const Term& x, const Term& target, TensorId region,
                 ResizeAttrs attrs) {
  const Dims moved = ChannelsFirst(4);
  if (attrs.axes.empty()) attrs.axes = {0, 1, 2, 3};
  for (int64_t& axis : attrs.axes) {
    if (axis >= -4 && axis < 4) axis = moved[(axis + 4) % 4];
  }
  const Term image = ToChannelsLast(x, 2);
  const Term y = image.Apply<ResizeBuilder>({target, region}, attrs);
  const std::optional<ResizeBilinearAttrs> standard =
      AsBilinear(attrs, image, y, target);
  return ToChannelsFirst(
      standard ? image.Apply<ResizeBilinearBuilder>(*standard) : y, 2);
}

Term Resample(const Term& input, const Term& target, TensorId region,
              const ResizeAttrs& attrs) {
  const bool rounds =
      attrs.mode != Interpolation::kNearest && IsInteger(input.type());
  const Term x = rounds
                     ? input.Cast(SizeOf(input.type()) > 2 ? DataType::kFloat64
                                                           : DataType::kFloat32)
                     : input;
  const Term y = x.rank() == 4
                     ? ResizeImage(x, target, region, attrs)
                     : x.Apply<ResizeBuilder>({target, region}, attrs);
  return rounds ? y.Apply<RoundBuilder>().Cast(input.type()) : y;
}

// Also Resize in opset 10.
TensorId Upsample(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const std::vector<float> listed =
      node.opset() < 9 ? node.Floats("scales") : std::vector<float>();
  const TensorId scales =
      node.opset() < 9
          ? graph.Constant(DataType::kFloat32, {std::ssize(listed)},
                           DataType::kFloat32, listed.data())
          : node.In(1);
  if (!IsFloat(graph.type(scales))) {
    return node.Invalid("the scales must be floats");
  }
  return Resample(node.Operand(0), {graph, scales}, kNoTensor,
                  {.mode = ReadInterpolation(node, Interpolation::kNearest),
                   .coordinates = ResizeCoordinates::kAsymmetric,
                   .nearest = NearestRule::kCeilIfShrinking});
}

TensorId Resize(NodeReader& node) {
  if (node.opset() < 11) return Upsample(node);
  ResizeAttrs attrs = {
      .axes = node.Ints("axes"),
      .mode = ReadInterpolation(node, Interpolation::kNearest),
      .coordinates = node.Choice<ResizeCoordinates>(
          "coordinate_transformation_mode",
          {"half_pixel", "half_pixel_symmetric", "pytorch_half_pixel",
           "align_corners", "asymmetric", "tf_half_pixel_for_nn",
           "tf_crop_and_resize"}),
      .nearest = node.Choice<NearestRule>(
          "nearest_mode",
          {"round_prefer_floor", "round_prefer_ceil", "floor", "ceil"}),
      .aspect = node.Choice<AspectPolicy>(
          "keep_aspect_ratio_policy", {"stretch", "not_larger", "not_smaller"}),
      .cubic_coefficient =
          node.Float("cubic_coeff_a", kDefaultCubicCoefficient),
      .outside_value = node.Float("extrapolation_value", 0),
      .exclude_outside = node.Flag("exclude_outside"),
      .antialias = node.Flag("antialias")};
  // An empty tensor stands for one that is left out.
  const auto count = [&](int input) {
    return node.Has(input) ? node.Operand(input).shape().NumElements() : 0;
  };
  const int64_t scales = count(2);
  const bool sized = count(3) != 0;
  if (sized ? scales > 0 : scales == 0) {
    return node.Invalid("expected either 'scales' or 'sizes'");
  }
  const Term target = node.Operand(sized ? 3 : 2);
  if (IsFloat(target.type()) == sized) {
    return node.Invalid("'scales' must be floats, and 'sizes' integers");
  }
  const TensorId region = node.Optional(1);
  const bool crops = attrs.coordinates == ResizeCoordinates::kCrop;
  // Scales apply to the whole input, as in ONNX's shape inference and ONNX
  // Runtime, though the text applies them to the region.
  return Resample(node.Operand(0), target, crops ? region : kNoTensor, attrs);
}

TensorId BlockedUpsample(NodeReader& node) {
  const std::vector<int64_t> scales = node.Ints("scales");
  const Term x = node.Operand(0, 4);
  constexpr ResizeCoordinates kModes[] = {ResizeCoordinates::kAsymmetric,
                                          ResizeCoordinates::kHalfPixel,
                                          ResizeCoordinates::kAlignCorners};
  return Resample(
      x, Term(node.graph(), node.graph().Ints(scales)).Cast(DataType::kFloat32),
      kNoTensor,
      {.mode = node.Choice<int>("mode", {"nearest", "linear"}) == 0
                   ? Interpolation::kNearest
                   : Interpolation::kLinear,
       .coordinates = kModes[node.Choice<int>(
           "coordinate_transformation_mode",
           {"asymmetric", "half_pixel", "align_corners"})],
       .nearest = NearestRule::kFloor});
}

// This and SpaceToDepth are reshapes and a transpose in NHWC, so that the image
// keeps the layout of the convolutions around them.
TensorId DepthToSpace(NodeReader& node) {
  const Term x = ToChannelsLast(node.Operand(0, 4), 2);
  const int64_t size = ReadCount(node, "blocksize");
  const bool channel_first = node.Choice<int>("mode", {"DCR", "CRD"}) == 1;
  return ToChannelsFirst(x.DepthToSpace(size, channel_first), 2);
}

TensorId SpaceToDepth(NodeReader& node) {
  const Term x = ToChannelsLast(node.Operand(0, 4), 2);
  const int64_t size = ReadCount(node, "blocksize");
  const bool channel_first = node.Choice<bool>("mode", {"DCR", "CRD"});
  return ToChannelsFirst(x.SpaceToDepth(size, channel_first), 2);
}

TensorId GridSample(NodeReader& node) {
  const int rank = node.Rank(0);
  const Term input = node.Operand(0);
  const GridSampleAttrs attrs = {
      ReadInterpolation(node, Interpolation::kLinear),
      node.Choice<GridPadding>("padding_mode",
                               {"zeros", "border", "reflection"}),
      node.Flag("align_corners") ? GridUnits::kCenters : GridUnits::kEdges};
  const Term x = IsFloat(input.type()) ? input : input.Cast(DataType::kFloat64);
  return x.Transpose(ChannelsLast(rank))
      .Apply<GridSampleBuilder>({node.In(1)}, attrs)
      .Transpose(ChannelsFirst(rank))
      .Cast(input.type());
}

TensorId AffineGrid(NodeReader& node) {
  const Term input = node.Operand(0, 3);
  const Term theta = input.Widened();
  const Term size = node.Operand(1, 1);
  const int64_t axes = size.dim(0) != kDynamic ? size.dim(0) - 2 : theta.dim(1);
  if (axes == kDynamic) return node.Unsupported("a grid of unknown rank");
  if ((axes != 2 && axes != 3) ||
      !Merge(theta.shape(), {kDynamic, axes, axes + 1})) {
    return node.Invalid(
        "expected matrices of 2x3 or 3x4, and a size with 4 or 5 entries");
  }
  const bool corners = node.Flag("align_corners");
  const auto column = [&](int64_t index) {
    Term values = theta.At(2, index);
    for (int i = 0; i < axes; ++i) values = values.Unsqueeze(1);
    return values;
  };
  Term grid = column(axes);
  for (int axis = 0; axis < axes; ++axis) {
    const Term count = size.At(0, 2 + axis);
    const Term index = count.Iota().Cast(theta.type());
    const Term extent = count.Cast(theta.type());
    const Term gaps =
        Where(IsLess(extent, theta.Like(2)), theta.Like(1), extent - 1.0);
    // A lone element lies in the middle, as in PyTorch.
    Term position = (index * 2.0 + 1.0 - extent) / (corners ? gaps : extent);
    for (int i = axis; i < axes; ++i) position = position.Unsqueeze(1);
    grid = grid + position * column(axes - 1 - axis);
  }
  return grid.Cast(input.type());
}

TensorId RoiAlign(NodeReader& node) {
  const RoiAlignAttrs attrs = {
      .height = node.Int("output_height", 1),
      .width = node.Int("output_width", 1),
      .samples = node.Int("sampling_ratio", 0),
      .scale = node.Float("spatial_scale", 1),
      .half_pixel = node.opset() >= 16 &&
                    node.Choice<int>("coordinate_transformation_mode",
                                     {"half_pixel", "output_half_pixel"}) == 0,
      .largest = node.Choice<int>("mode", {"avg", "max"}) == 1};
  return ToChannelsFirst(
      ToChannelsLast(node.Operand(0, 4), 2)
          .Apply<RoiAlignBuilder>({node.In(1), node.In(2)}, attrs),
      2);
}

TensorId NonMaxSuppression(NodeReader& node) {
  return node.Operand(0, 3).Apply<NonMaxSuppressionBuilder>(
      {node.Operand(1, 3), node.Optional(2), node.Optional(3),
       node.Optional(4)},
      {node.Flag("center_point_box")});
}

constexpr Converter kConverters[] = {
    {"com.microsoft.nchwc.Upsample", One<BlockedUpsample>},
    {"AffineGrid", One<AffineGrid>},
    {"DepthToSpace", One<DepthToSpace>},
    {"GridSample", One<GridSample>},
    {"NonMaxSuppression", One<NonMaxSuppression>},
    {"Resize", One<Resize>},
    {"RoiAlign", One<RoiAlign>},
    {"SpaceToDepth", One<SpaceToDepth>},
    {"Upsample", One<Upsample>},
};

}  // namespace

Converters ImageConverters() { return kConverters; }

}  // namespace nnrt::onnx
