// Resize, one axis at a time. Whatever lies inside that axis is a contiguous
// row, so any layout works, and channels last works best.
#include "ops/nn/resample.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "device/reference/blend.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"
#include "graph/limits.h"

namespace nnrt::reference {

namespace {

using enum ResizeBuilder::Input;

// Where the outputs of one axis lie among its inputs.
class Mapping {
 public:
  Mapping(const KernelContext& op, const ResizeAxis& axis, int entry)
      : attrs_(&op.attrs<ResizeAttrs>()),
        axis_(axis),
        rounded_scale_(IsFloat(op.input(kTarget).type)) {
    if (!crops()) return;
    start_ = op.input(kRegion).Real(entry);
    end_ = op.input(kRegion).Real(op.input(kTarget).size() + entry);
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
    switch (attrs_->coordinates) {
      case ResizeCoordinates::kHalfPixelSymmetric:
        return in / 2 * (1 - static_cast<double>(axis_.output) / length) +
               Unscaled(x + 0.5) - 0.5;
      case ResizeCoordinates::kPytorchHalfPixel:
        return single ? 0 : Unscaled(x + 0.5) - 0.5;
      case ResizeCoordinates::kAlignCorners:
        return single ? 0 : x * (in - 1) / (length - 1);
      case ResizeCoordinates::kAsymmetric:
        return Unscaled(x);
      case ResizeCoordinates::kTfHalfPixel:
        return Unscaled(x + 0.5);
      case ResizeCoordinates::kCrop:
        return single ? (start_ + end_) * (in - 1) / 2
                      : start_ * (in - 1) +
                            x * (end_ - start_) * (in - 1) / (length - 1);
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

template <typename T>
void PickRows(absl::Span<const int64_t> sources, int64_t width, const T* from,
              T* to) {
  if (width == 1) {
    for (const int64_t source : sources) *to++ = from[source];
    return;
  }
  for (const int64_t source : sources) {
    to = std::copy_n(from + source * width, width, to);
  }
}

template <typename T>
absl::Status ResizeOneAxis(const KernelContext& op, const Mapping& mapping,
                           const Shape& shape, const T* from, T* to) {
  const AroundAxis split(shape, mapping.axis().axis);
  const int64_t outputs = mapping.axis().output;
  const int64_t taps = mapping.taps();
  const int64_t width = split.inner;
  NNRT_ASSIGN_OR_RETURN(const auto sources,
                        op.Scratch<int64_t>(outputs * taps));
  NNRT_ASSIGN_OR_RETURN(const auto weights, op.Scratch<T>(outputs * taps));
  Pace pace(op);
  for (int64_t out = 0; out < outputs; ++out) {
    NNRT_RETURN_IF_ERROR(pace.Step(taps));
    if (taps == 1) {
      sources[out] = mapping.Nearest(out);
    } else if constexpr (std::is_floating_point_v<T>) {
      mapping.Weigh(out, &sources[out * taps], &weights[out * taps]);
    }
  }
  for (int64_t block = 0; block < split.outer;
       ++block, from += split.extent * width, to += outputs * width) {
    if (taps == 1) {
      NNRT_RETURN_IF_ERROR(pace.Step(outputs * width));
      PickRows<T>(sources, width, from, to);
    } else if constexpr (std::is_floating_point_v<T>) {
      for (int64_t out = 0; out < outputs; ++out) {
        NNRT_RETURN_IF_ERROR(pace.Step(taps * width));
        const int64_t* rows = &sources[out * taps];
        Blend(
            taps, &weights[out * taps],
            [=](int64_t tap) { return from + rows[tap] * width; }, width,
            to + out * width);
      }
    }
  }
  return absl::OkStatus();
}

template <typename T>
void FillOutside(const KernelContext& op, const Mapping& mapping) {
  T value;
  ConvertElements(DataType::kFloat32, &op.attrs<ResizeAttrs>().outside_value,
                  DataTypeOf<T>(), &value, 1);
  const AroundAxis split(op.output().shape, mapping.axis().axis);
  for (int64_t out = 0; out < split.extent; ++out) {
    if (!mapping.IsOutside(out)) continue;
    for (int64_t block = 0; block < split.outer; ++block) {
      std::fill_n(op.Out<T>() + (block * split.extent + out) * split.inner,
                  split.inner, value);
    }
  }
}

// Axes that shrink go first, so that there is less for the others to do. Those
// that grow go from the inside out, so that the largest pass has the longest
// rows.
int Turn(const Mapping& mapping) {
  const ResizeAxis& axis = mapping.axis();
  return axis.output <= axis.input ? axis.axis : 2 * kMaxRank - axis.axis;
}

absl::Status Resize(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  NNRT_ASSIGN_OR_RETURN(const ResizeAxes axes, ResizeGeometry(op));
  absl::InlinedVector<Mapping, 4> passes;
  for (int i = 0; i < std::ssize(axes); ++i) {
    const Mapping mapping(op, axes[i], i);
    if (mapping.IsIdentity()) continue;
    const auto later = std::find_if(
        passes.begin(), passes.end(),
        [&](const Mapping& other) { return Turn(other) > Turn(mapping); });
    passes.insert(later, mapping);
  }
  if (passes.empty()) {
    std::memcpy(op.output().data, op.input(kX).data, op.output().bytes());
  }
  return ForNumbers(op.input(kX).type, [&]<typename T>() {
    Shape shape = op.shape(kX);
    const T* from = op.In<T>(kX);
    for (const Mapping& mapping : passes) {
      Shape next = shape;
      next[mapping.axis().axis] = mapping.axis().output;
      T* to = op.Out<T>();
      if (&mapping != &passes.back()) {
        NNRT_ASSIGN_OR_RETURN(const auto scratch,
                              op.Scratch<T>(next.NumElements()));
        to = scratch.data();
      }
      NNRT_RETURN_IF_ERROR(ResizeOneAxis(op, mapping, shape, from, to));
      shape = next;
      from = to;
    }
    for (const Mapping& mapping : passes) {
      if (mapping.crops()) FillOutside<T>(op, mapping);
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {{kOpResize, Domain::kMath, Resize}};

}  // namespace

Kernels ResampleKernels() { return kKernels; }

}  // namespace nnrt::reference
