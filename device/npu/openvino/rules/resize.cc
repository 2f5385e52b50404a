// Nearest and linear resizing. OpenVINO's Interpolate takes the usual cases.
// It finds positions in floats and from whole sizes, so the others read their
// neighbours by indices that are worked out here.
#include <algorithm>
#include <cmath>
#include <vector>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

// In the order of Resize's attributes.
enum class Coordinates {
  kHalfPixel,
  kSymmetric,
  kPytorch,
  kCorners,
  kAsymmetric,
  kTensorFlow,
  kCrop
};
enum class Rounding { kHalfDown, kHalfUp, kFloor, kCeil, kCeilIfShrinking };

// What happens to one axis. The scale is numerator / denominator.
struct Stretch {
  int axis;
  int64_t output;
  double numerator;
  double denominator;
  Coordinates coordinates;
  // A scale that is a float puts positions on floats too.
  bool snaps = false;

  double Position(int64_t index, int64_t input) const {
    const auto x = static_cast<double>(index);
    const auto extent = static_cast<double>(input);
    const double length = extent * numerator / denominator;
    const auto unscaled = [&](double at) {
      const double exact = at * denominator / numerator;
      return snaps && exact < 0x1p22 ? static_cast<float>(exact) : exact;
    };
    switch (coordinates) {
      case Coordinates::kSymmetric:
        return extent / 2 * (1 - static_cast<double>(output) / length) +
               unscaled(x + 0.5) - 0.5;
      case Coordinates::kPytorch:
        return output == 1 ? 0 : unscaled(x + 0.5) - 0.5;
      case Coordinates::kCorners:
        return output == 1 ? 0 : x * (extent - 1) / (length - 1);
      case Coordinates::kAsymmetric:
        return unscaled(x);
      case Coordinates::kTensorFlow:
        return unscaled(x + 0.5);
      default:
        return unscaled(x + 0.5) - 0.5;
    }
  }
};

int64_t Inside(double index, int64_t extent) {
  return static_cast<int64_t>(
      std::clamp(index, 0.0, static_cast<double>(extent - 1)));
}

// Resizes the height or the width of an image.
Value Interpolate(const Value& image, const Stretch& stretch, const char* mode,
                  const char* coordinates) {
  return ChannelsLast(Make(
      "Interpolate",
      {ChannelsFirst(image), List({stretch.output}), List({stretch.axis + 1})},
      {{"mode", mode},
       {"shape_calculation_mode", "sizes"},
       {"coordinate_transformation_mode", coordinates},
       {"nearest_mode", "floor"}}));
}

// A power of two, so that Interpolate's positions are exact.
bool DoublesImage(const Value& x, const Stretch& stretch) {
  const int64_t factor = stretch.output / x.dims[stretch.axis];
  return x.rank() == 4 && (stretch.axis == 1 || stretch.axis == 2) &&
         IsFloat(x.type) && factor > 1 && (factor & (factor - 1)) == 0 &&
         stretch.numerator == static_cast<double>(factor) * stretch.denominator;
}

Value Nearest(const Value& x, const Stretch& stretch, Rounding rounding) {
  const int64_t input = x.dims[stretch.axis];
  if (rounding == Rounding::kCeilIfShrinking) {
    rounding = stretch.numerator < stretch.denominator ? Rounding::kCeil
                                                       : Rounding::kFloor;
  }
  Dims sources;
  bool repeats = DoublesImage(x, stretch);
  for (int64_t i = 0; i < stretch.output; ++i) {
    const double at = stretch.Position(i, input);
    const double choices[] = {std::ceil(at - 0.5), std::floor(at + 0.5),
                              std::floor(at), std::ceil(at)};
    sources.push_back(Inside(choices[static_cast<int>(rounding)], input));
    repeats = repeats && sources.back() == i * input / stretch.output;
  }
  return repeats ? Interpolate(x, stretch, "nearest", "asymmetric")
                 : Take(x, stretch.axis, sources);
}

Value Linear(const Value& x, const Stretch& stretch) {
  const int64_t input = x.dims[stretch.axis];
  if (DoublesImage(x, stretch) &&
      stretch.coordinates <= Coordinates::kPytorch) {
    return Interpolate(x, stretch, "linear_onnx", "half_pixel");
  }
  Dims low;
  Dims high;
  std::vector<double> fractions;
  for (int64_t i = 0; i < stretch.output; ++i) {
    const double at = stretch.Position(i, input);
    low.push_back(Inside(std::floor(at), input));
    high.push_back(Inside(std::ceil(at), input));
    fractions.push_back(at - std::floor(at));
  }
  if (low == high) return Take(x, stretch.axis, low);
  const Value weights = AlongAxis(Constant(x.type, {stretch.output}, fractions),
                                  stretch.axis, x.rank());
  return Map("Add", {Map("Multiply",
                         {Take(x, stretch.axis, low), Affine(weights, -1, 1)}),
                     Map("Multiply", {Take(x, stretch.axis, high), weights})});
}

Results ResizeBilinear(const Op& op) {
  constexpr Coordinates kModes[] = {
      Coordinates::kAsymmetric, Coordinates::kCorners, Coordinates::kHalfPixel};
  Value y = op[0];
  for (const int axis : {1, 2}) {
    const int64_t output = op.dims()[axis];
    y = Linear(
        y, {axis, output, static_cast<double>(output),
            static_cast<double>(y.dims[axis]), kModes[op.Int("coordinates")]});
  }
  return y;
}

Results Resize(const Op& op) {
  const auto coordinates = static_cast<Coordinates>(op.Int("coordinates"));
  const bool nearest = op.Int("mode") == 0;
  if (op.Int("mode") > 1) Refuse("cubic resizing is not translated");
  if (coordinates == Coordinates::kCrop) {
    Refuse("OpenVINO does not crop as it resizes");
  }
  Value y = op[0];
  if (!nearest && !IsFloat(y.type)) {
    Refuse("only real numbers are interpolated");
  }
  const Dims axes =
      op.Ints("axes").empty() ? Sequence(0, y.rank()) : op.Ints("axes");
  const bool scales = IsFloat(op[1].type);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = Axis(axes[i], y.rank());
    const auto input = static_cast<double>(y.dims[axis]);
    const double target = op.stored(1).Real(static_cast<int64_t>(i));
    const Stretch stretch = {axis,        op.dims()[axis],
                             target,      scales ? 1 : input,
                             coordinates, scales && nearest};
    if (input == 0 || (stretch.numerator == stretch.denominator)) continue;
    y = nearest ? Nearest(y, stretch, static_cast<Rounding>(op.Int("nearest")))
                : Linear(y, stretch);
  }
  // Scales that change no extent make a copy.
  return y.dims == op[0].dims ? op[0] : y;
}

constexpr Rule kResizers[] = {
    {"Resize", Domain::kAny,
     "axes mode coordinates nearest cubic_coefficient outside_value "
     "exclude_outside",
     Resize, Known(1)},
    {"ResizeBilinear", Domain::kReals,
     "height width coordinates exclude_outside", ResizeBilinear},
};

}  // namespace

Rules ResizeRules() { return kResizers; }

}  // namespace nnrt::openvino
