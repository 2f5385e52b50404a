// The geometry of Resize, which works on one axis at a time.
#ifndef NNRT_DEVICE_REFERENCE_RESIZE_MAPPING_H_
#define NNRT_DEVICE_REFERENCE_RESIZE_MAPPING_H_

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "device/reference/blend.h"
#include "ops/nn/resample.h"

namespace nnrt::reference {

// Where the outputs of one axis lie among its inputs.
class ResizeMapping {
 public:
  ResizeMapping(const OpView& op, const ResizeAxis& axis, int entry)
      : attrs_(&AttrsOf<ResizeAttrs>(op.node())),
        axis_(axis),
        rounded_scale_(IsFloat(op.input(ResizeBuilder::kTarget).type)) {
    if (!crops()) return;
    start_ = op.input(ResizeBuilder::kRegion).Real(entry);
    end_ = op.input(ResizeBuilder::kRegion)
               .Real(op.input(ResizeBuilder::kTarget).size() + entry);
  }

  const ResizeAxis& axis() const { return axis_; }
  bool crops() const { return attrs_->coordinates == ResizeCoordinates::kCrop; }
  bool IsIdentity() const {
    return axis_.scale() == 1 && axis_.input == axis_.output && start_ == 0 &&
           end_ == 1;
  }
  bool IsOutside(int64_t out) const {
    const double position = Position(out);
    return crops() &&
           !(position >= 0 && position <= static_cast<double>(axis_.input - 1));
  }

  double Position(int64_t out) const {
    const auto x = static_cast<double>(out);
    const auto in = static_cast<double>(axis_.input);
    // Not a whole number, if a scale gave it.
    const double length = in * axis_.numerator / axis_.denominator;
    const bool single = axis_.output == 1;
    const auto gaps = static_cast<double>(axis_.output - 1);
    switch (attrs_->coordinates) {
      case ResizeCoordinates::kHalfPixelSymmetric:
        return in / 2 * (1 - static_cast<double>(axis_.output) / length) +
               Unscaled(x + 0.5) - 0.5;
      case ResizeCoordinates::kPytorchHalfPixel:
        return single ? 0 : Unscaled(x + 0.5) - 0.5;
      case ResizeCoordinates::kAlignCorners:
        return single ? 0 : x * (in - 1) / gaps;
      case ResizeCoordinates::kAsymmetric:
        return Unscaled(x);
      case ResizeCoordinates::kTfHalfPixel:
        return Unscaled(x + 0.5);
      case ResizeCoordinates::kCrop:
        return single
                   ? (start_ + end_) * (in - 1) / 2
                   : start_ * (in - 1) + x * (end_ - start_) * (in - 1) / gaps;
      default:
        return Unscaled(x + 0.5) - 0.5;
    }
  }

  int64_t Nearest(int64_t out) const {
    const double position = Position(out);
    switch (attrs_->nearest) {
      case NearestRule::kHalfDown:
        return Clamped(std::ceil(position - 0.5));
      case NearestRule::kHalfUp:
        return Clamped(std::floor(position + 0.5));
      case NearestRule::kFloor:
        return Clamped(std::floor(position));
      case NearestRule::kCeil:
        return Clamped(std::ceil(position));
      default:
        return Clamped(axis_.scale() < 1 ? std::ceil(position)
                                         : std::floor(position));
    }
  }

  int64_t taps() const {
    if (attrs_->mode == Interpolation::kNearest) return 1;
    const double radius = attrs_->mode == Interpolation::kLinear ? 1 : 2;
    return 2 * static_cast<int64_t>(std::ceil(radius / sharpness()));
  }

  // Fills taps() inputs of one output, and their weights.
  template <typename T>
  void Weigh(int64_t out, int64_t* sources, T* weights) const {
    const double position = Position(out);
    const int64_t count = taps();
    const double first =
        std::floor(position) + 1 - static_cast<double>(count) / 2;
    double total = 0;
    for (int64_t tap = 0; tap < count; ++tap) {
      const double index = first + static_cast<double>(tap);
      const double distance = (index - position) * sharpness();
      sources[tap] = Clamped(index);
      double weight = attrs_->mode == Interpolation::kLinear
                          ? LinearWeight(distance)
                          : CubicWeight(distance, attrs_->cubic_coefficient);
      if (attrs_->exclude_outside &&
          static_cast<double>(sources[tap]) != index) {
        weight = 0;
      }
      weights[tap] = static_cast<T>(weight);
      total += weight;
    }
    if (total == 0) return;
    for (int64_t tap = 0; tap < count; ++tap) {
      weights[tap] = static_cast<T>(weights[tap] / total);
    }
  }

 private:
  double Unscaled(double x) const {
    const double exact = x * axis_.denominator / axis_.numerator;
    // A scale is only as precise as a float: 3 / 0.6 must not fall short of 5.
    const bool snaps = rounded_scale_ &&
                       attrs_->mode == Interpolation::kNearest &&
                       exact < 0x1p22;
    return snaps ? static_cast<float>(exact) : exact;
  }
  int64_t Clamped(double index) const {
    return index > 0 ? static_cast<int64_t>(std::min(
                           index, static_cast<double>(axis_.input - 1)))
                     : 0;
  }
  // Below 1, the filter widens to cover the inputs that would be skipped.
  double sharpness() const {
    return attrs_->antialias ? std::min(axis_.scale(), 1.0) : 1;
  }

  const ResizeAttrs* attrs_;
  ResizeAxis axis_;
  bool rounded_scale_;
  double start_ = 0;
  double end_ = 1;
};

using ResizePasses = absl::InlinedVector<ResizeMapping, 4>;

// The axes that change, in the order that takes the least work. The node's
// target and region have values.
absl::StatusOr<ResizePasses> PlanResize(const OpView& op);

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_RESIZE_MAPPING_H_
