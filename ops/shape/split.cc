#include "ops/shape/split.h"

#include <algorithm>

#include "graph/budget.h"
#include "graph/limits.h"

namespace nnrt {

namespace {

struct Piece {
  int64_t start = 0;
  int64_t size = kDynamic;
};

absl::StatusOr<Piece> EvenPiece(int64_t extent, int count, int index) {
  if (extent == kDynamic) return Piece();
  const int64_t size = CeilDiv(extent, count);
  if (size * (count - 1) > extent) {
    return InvalidError("an axis of ", extent, " does not split into ", count,
                        " pieces");
  }
  return Piece{size * index, std::min(size, extent - size * index)};
}

absl::StatusOr<Piece> ListedPiece(int64_t extent,
                                  absl::Span<const int64_t> sizes, int index) {
  constexpr int64_t kRest = -1;
  // Each piece reads the whole list.
  constexpr size_t kMostSizes = 1 << 14;
  NNRT_RETURN_IF_ERROR(
      CheckCount("sizes in a Split", sizes.size(), kMostSizes));
  int64_t total = 0;
  int rests = 0;
  for (const int64_t size : sizes) {
    NNRT_RETURN_IF_ERROR(CheckInRange("sizes", size, kRest, kMaxElements));
    rests += size == kRest ? 1 : 0;
    total += std::max<int64_t>(size, 0);
  }
  if (rests > 1) {
    return InvalidError("'sizes': expected at most one -1, found ",
                        ToString(sizes));
  }
  if (extent == kDynamic) return Piece{.size = sizes[index]};
  if (total > extent || (total < extent && rests == 0)) {
    return InvalidError("'sizes': expected a sum of ", extent, ", found ",
                        ToString(sizes));
  }
  Piece piece = {.size = 0};
  for (const int64_t size : sizes.first(index + 1)) {
    piece = {piece.start + piece.size, size == kRest ? extent - total : size};
  }
  return piece;
}

}  // namespace

absl::StatusOr<View> SplitBuilder::Describe(const OpView& op,
                                            int output) const {
  const Shape& x = op.shape(0);
  const std::vector<int64_t>& sizes = attrs().sizes;
  const int count = op.num_outputs();
  NNRT_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis("axis", attrs().axis, x.rank()));
  if (attrs().output_count != 0 && attrs().output_count != count) {
    return InvalidError("'output_count': expected ", count,
                        ", the number of outputs, found ",
                        attrs().output_count);
  }
  if (!sizes.empty() && std::ssize(sizes) != count) {
    return InvalidError("'sizes': expected ", count,
                        " values, one per output, found ", sizes.size());
  }
  NNRT_ASSIGN_OR_RETURN(const Piece piece,
                        sizes.empty() ? EvenPiece(x[axis], count, output)
                                      : ListedPiece(x[axis], sizes, output));
  View view = View::Of(x);
  view.selection.start[axis] = piece.start;
  view.shape[axis] = piece.size;
  return view;
}

absl::StatusOr<View> UnstackBuilder::Describe(const OpView& op,
                                              int output) const {
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int axis,
                        NormalizeAxis("axis", attrs().axis, x.rank()));
  if (!MayEqual(x[axis], op.num_outputs())) {
    return op.ShapeError(
        0, absl::StrCat("extent ", op.num_outputs(), " on axis ", axis,
                        ", one per output"));
  }
  const bool keeps_axis = op.declared(output).shape.rank() == x.rank();
  View view = {.selection = {.start = Dims(x.rank())}};
  view.selection.start[axis] = output;
  for (int i = 0; i < x.rank(); ++i) {
    if (i != axis || keeps_axis) view.AddAxis(i == axis ? 1 : x[i], i, 1);
  }
  return view;
}

}  // namespace nnrt
