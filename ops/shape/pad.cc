#include "ops/shape/pad.h"

#include <algorithm>
#include <bit>

#include "graph/limits.h"
#include "ops/shape/extents.h"

namespace nnrt {

namespace {

int64_t MostPadding(const PadAttrs& attrs, int64_t extent) {
  if (attrs.mode == Border::kConstant || extent == kDynamic ||
      (attrs.periodic && extent > 0)) {
    return kMaxElements;
  }
  return attrs.mode == Border::kReflect ? std::max<int64_t>(extent - 1, 0)
                                        : extent;
}

bool AreDistinctAxes(absl::Span<const int64_t> axes, int rank) {
  uint32_t seen = 0;
  for (const int64_t axis : axes) {
    if (axis >= 0 && axis < rank) seen |= 1U << axis;
  }
  return std::popcount(seen) == std::ssize(axes);
}

}  // namespace

absl::Status PadBuilder::Infer(const OpView& op) const {
  NNRT_RETURN_IF_ERROR(
      CheckInRange("mode", static_cast<int>(attrs().mode), 0, 2));
  Shape shape = op.shape(0);
  const int64_t rank = shape.rank();
  const TensorView& paddings = op.input(1);
  NNRT_RETURN_IF_ERROR(op.CheckShape(
      1, paddings.shape.rank() == 1 ? Shape{2 * rank} : Shape{rank, 2}));
  if (paddings.data == nullptr) return op.Yield(Shape::Dynamic(shape.rank()));
  for (int64_t i = 0; i < 2 * rank; ++i) {
    const int64_t most = MostPadding(attrs(), op.shape(0)[i / 2]);
    NNRT_RETURN_IF_ERROR(CheckInRange("paddings", paddings.Int(i), 0, most));
    shape[i / 2] = GrowExtent(shape[i / 2], paddings.Int(i));
  }
  return op.Yield(std::move(shape));
}

absl::Status TileBuilder::Infer(const OpView& op) const {
  NNRT_ASSIGN_OR_RETURN(const Shape multiples, ShapeFromInput(op, 1));
  if (!multiples.has_rank()) return op.Yield(Shape::UnknownRank());
  const Shape& x = op.shape(0);
  const int rank = std::max(x.rank(), multiples.rank());
  // Apps that follow OpenHarmony's header put the multiples here a second time.
  const std::vector<int64_t>& axes = attrs().axes;
  const bool listed = !axes.empty() && std::ssize(axes) == multiples.rank() &&
                      AreDistinctAxes(axes, rank);
  if (!listed && multiples.rank() < rank) {
    return op.ShapeError(1,
                         absl::StrCat("an entry for each of ", rank, " axes"));
  }
  Shape shape(Dims(rank - x.rank(), 1));
  shape.Append(x);
  for (int i = 0; i < multiples.rank(); ++i) {
    int64_t& extent = shape[listed ? axes[i] : i];
    extent = ScaleExtent(extent, multiples[i]);
  }
  return op.Yield(std::move(shape));
}

}  // namespace nnrt
