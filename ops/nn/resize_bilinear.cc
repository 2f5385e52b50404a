#include "ops/nn/resize_bilinear.h"

#include <algorithm>
#include <cmath>

#include "graph/limits.h"

namespace nnrt {

namespace {

double SourcePosition(Coordinates coordinates, double index, double in,
                      double out) {
  if (coordinates == Coordinates::kAsymmetric) return index * in / out;
  if (coordinates == Coordinates::kAlignCorners) {
    return out == 1 ? 0 : index * (in - 1) / (out - 1);
  }
  return std::max((index + 0.5) * in / out - 0.5, 0.0);
}

absl::StatusOr<int64_t> TargetExtent(const OpView& op, const char* name,
                                     int64_t given, int axis) {
  if (given != 0) {
    NNRT_RETURN_IF_ERROR(CheckInRange(name, given, 1, kMaxElements));
    return given;
  }
  const Shape& declared = op.declared().shape;
  if (declared.rank() == 4 && declared[axis] > 0) return declared[axis];
  return InvalidError("parameter '", name,
                      "' is missing, and the output does not declare it");
}

// The largest size with the proportions of `x` that fits in `target`.
void KeepProportions(const Shape& x, Shape& target) {
  if (x.Product(1, 3) == kDynamic) {
    target[1] = target[2] = kDynamic;
    return;
  }
  const auto real = [](int64_t extent) { return static_cast<double>(extent); };
  const int tight =
      real(target[1]) * real(x[2]) <= real(target[2]) * real(x[1]) ? 1 : 2;
  const int loose = 3 - tight;
  target[loose] = std::max<int64_t>(
      std::llround(real(x[loose]) * real(target[tight]) / real(x[tight])), 1);
}

}  // namespace

Neighbours::Neighbours(const OpView& op, int axis, int64_t index) {
  const int64_t extent = op.shape(0)[axis];
  const double position =
      SourcePosition(AttrsOf<ResizeBilinearAttrs>(op.node()).coordinates,
                     static_cast<double>(index), static_cast<double>(extent),
                     static_cast<double>(op.output().shape[axis]));
  low = std::min(static_cast<int64_t>(position), extent - 1);
  high = std::min(low + 1, extent - 1);
  fraction = position - static_cast<double>(low);
}

absl::Status ResizeBilinearBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(op.CheckRank(0, 4));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("coordinates", static_cast<int>(attrs().coordinates), 0, 2));
  const Shape& x = op.shape(0);
  if (x[1] == 0 || x[2] == 0) {
    return op.ShapeError(0, "an image that has pixels");
  }
  Shape shape = x;
  NNRT_ASSIGN_OR_RETURN(shape[1],
                        TargetExtent(op, "height", attrs().height, 1));
  NNRT_ASSIGN_OR_RETURN(shape[2], TargetExtent(op, "width", attrs().width, 2));
  if (attrs().preserve_aspect_ratio && attrs().height != 0 &&
      attrs().width != 0) {
    KeepProportions(x, shape);
  }
  return op.Yield(std::move(shape));
}

}  // namespace nnrt
