#include "ops/nn/resample.h"

#include <algorithm>
#include <cmath>

#include "graph/limits.h"

namespace nnrt {

namespace {

// Too large a result is left for the check of every shape to refuse.
int64_t ToExtent(double value) {
  return static_cast<int64_t>(std::min(value, 2.0 * kMaxElements));
}

absl::Status ReadScale(const OpView& op, int entry, ResizeAxis& axis) {
  const double scale = op.input(ResizeBuilder::kTarget).Real(entry);
  if (!std::isfinite(scale) || scale <= 0) {
    return op.InputError(ResizeBuilder::kTarget, "scales above 0",
                         absl::StrCat(scale));
  }
  axis.numerator = scale;
  if (axis.input == kDynamic) return absl::OkStatus();
  // Rounding to the precision of the scale keeps 10 * 0.7 from being under 7.
  const double product = scale * static_cast<double>(axis.input);
  axis.output = ToExtent(product < kMaxWindowValue ? static_cast<float>(product)
                                                   : product);
  return absl::OkStatus();
}

absl::Status ReadSize(const OpView& op, int entry, ResizeAxis& axis) {
  axis.output = op.input(ResizeBuilder::kTarget).Int(entry);
  axis.numerator = static_cast<double>(axis.output);
  axis.denominator = static_cast<double>(std::max<int64_t>(axis.input, 1));
  return CheckInRange("target", axis.output, 0,
                      axis.input == 0 ? 0 : kMaxElements);
}

void KeepProportions(AspectPolicy policy, ResizeAxes& axes) {
  if (policy == AspectPolicy::kStretch || axes.empty()) return;
  const bool known = std::none_of(
      axes.begin(), axes.end(),
      [](const ResizeAxis& axis) { return axis.input == kDynamic; });
  const auto [least, most] = std::minmax_element(
      axes.begin(), axes.end(), [](const ResizeAxis& a, const ResizeAxis& b) {
        return a.scale() < b.scale();
      });
  const ResizeAxis chosen = policy == AspectPolicy::kNotLarger ? *least : *most;
  for (ResizeAxis& axis : axes) {
    axis.numerator = chosen.numerator;
    axis.denominator = chosen.denominator;
    const double exact =
        static_cast<double>(axis.input) * axis.numerator / axis.denominator;
    axis.output = known ? ToExtent(std::round(exact)) : kDynamic;
  }
}

absl::Status CheckHasPixels(const OpView& op) {
  const Shape& x = op.shape(0);
  return x.Product(1, x.rank() - 1) == 0
             ? op.ShapeError(0, "an image that has pixels")
             : absl::OkStatus();
}

}  // namespace

absl::StatusOr<ResizeAxes> ResizeGeometry(const OpView& op) {
  const auto& attrs = AttrsOf<ResizeAttrs>(op.node());
  const Shape& x = op.shape(0);
  const TensorView& target = op.input(ResizeBuilder::kTarget);
  const int64_t count = attrs.axes.empty() ? x.rank() : std::ssize(attrs.axes);
  NNRT_RETURN_IF_ERROR(op.CheckShape(ResizeBuilder::kTarget, {count}));
  ResizeAxes axes;
  uint32_t seen = 0;
  for (int i = 0; i < count; ++i) {
    NNRT_ASSIGN_OR_RETURN(
        const int index,
        NormalizeAxis("axes", attrs.axes.empty() ? i : attrs.axes[i],
                      x.rank()));
    if (HasAxis(seen, index)) return InvalidError("'axes' names an axis twice");
    seen |= 1U << index;
    axes.push_back({index, x[index], kDynamic});
    if (target.data == nullptr) continue;
    NNRT_RETURN_IF_ERROR(IsFloat(target.type) ? ReadScale(op, i, axes.back())
                                              : ReadSize(op, i, axes.back()));
  }
  if (target.data != nullptr && !IsFloat(target.type)) {
    KeepProportions(attrs.aspect, axes);
  }
  return axes;
}

absl::Status ResizeBuilder::Infer(const OpView& op) const {
  if (attrs().mode != Interpolation::kNearest &&
      !kReals.Accepts(op.input(kX))) {
    return op.InputError(kX, "real numbers to interpolate",
                         Name(op.input(kX).type));
  }
  NNRT_ASSIGN_OR_RETURN(const ResizeAxes axes, ResizeGeometry(op));
  if (attrs().coordinates == ResizeCoordinates::kCrop) {
    if (!op.has_input(kRegion)) {
      return InvalidError("input 'region' is missing");
    }
    NNRT_RETURN_IF_ERROR(op.CheckShape(kRegion, {2 * std::ssize(axes)}));
  }
  Shape shape = op.shape(kX);
  for (const ResizeAxis& axis : axes) shape[axis.axis] = axis.output;
  return op.Yield(std::move(shape));
}

absl::Status GridSampleBuilder::Infer(const OpView& op) const {
  const Shape& x = op.shape(0);
  if (x.rank() < 3 || x.rank() > kMaxAxes + 2) {
    return op.ShapeError(0, absl::StrCat("rank 3 to ", kMaxAxes + 2));
  }
  NNRT_RETURN_IF_ERROR(CheckHasPixels(op));
  Shape grid = Shape::Dynamic(x.rank());
  grid[0] = x[0];
  grid.dims().back() = x.rank() - 2;
  NNRT_RETURN_IF_ERROR(op.CheckShape(1, grid));
  return op.Yield(op.shape(1).Slice(0, x.rank() - 1).Append({x.back()}));
}

absl::Status RoiAlignBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckRank(0, 4));
  NNRT_RETURN_IF_ERROR(CheckHasPixels(op));
  NNRT_RETURN_IF_ERROR(op.CheckShape(1, {kDynamic, 4}));
  NNRT_RETURN_IF_ERROR(op.CheckShape(2, {op.shape(1)[0]}));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("height", attrs().height, 1, kMaxWindowValue));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("width", attrs().width, 1, kMaxWindowValue));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("samples", attrs().samples, 0, kMaxWindowValue));
  return op.Yield(
      {op.shape(1)[0], attrs().height, attrs().width, op.shape(0).back()});
}

}  // namespace nnrt
