#include "ops/shape/slice.h"

#include <algorithm>
#include <bit>
#include <limits>

#include "graph/limits.h"
#include "ops/shape/extents.h"

namespace nnrt {

namespace {

using Limits = std::numeric_limits<int64_t>;

struct Range {
  int64_t start = 0;
  int64_t step = 0;
  int64_t count = kDynamic;
};

// Python's begin:end:step over `extent` elements.
Range ClampRange(int64_t begin, int64_t end, int64_t step, int64_t extent) {
  if (extent == kDynamic) return {};
  const auto clamp = [&](int64_t index) {
    const int64_t low = step < 0 ? -1 : 0;
    return std::clamp(index < 0 ? index + extent : index, low, low + extent);
  };
  // A longer step takes one element too, and could overflow a stride.
  step = std::clamp(step, -extent - 1, extent + 1);
  const int64_t span =
      step > 0 ? clamp(end) - clamp(begin) : clamp(begin) - clamp(end);
  if (span <= 0) return {.count = 0};
  return {clamp(begin), step, CeilDiv(span, std::abs(step))};
}

// Checks that the inputs from 1 on are lists of one length, and gives it.
absl::StatusOr<int64_t> CommonLength(const OpView& op) {
  int64_t common = kDynamic;
  for (int i = 1; i < op.num_inputs(); ++i) {
    if (!op.has_input(i)) continue;
    NNRT_ASSIGN_OR_RETURN(const int64_t length, op.ListLength(i));
    if (!MayEqual(length, common)) {
      return op.ShapeError(i, absl::StrCat("a list of ", common));
    }
    common = std::max(common, length);
  }
  return common;
}

bool IsKnown(const OpView& op, int input) {
  return !op.has_input(input) || op.input(input).data != nullptr;
}

absl::Status CheckSteps(const OpView& op, int input) {
  if (!op.has_input(input)) return absl::OkStatus();
  const Dims steps = op.KnownInts(input).value_or(Dims());
  if (std::count(steps.begin(), steps.end(), 0) == 0) return absl::OkStatus();
  return op.InputError(input, "no step of 0", ToString(steps));
}

// The axes that `length` entries apply to: those listed, or else the first.
absl::StatusOr<Dims> EntryAxes(absl::Span<const int64_t> listed, int64_t length,
                               int rank) {
  if (!listed.empty() && std::ssize(listed) != length) {
    return InvalidError("'axes': expected ", length,
                        " values, one per entry, found ", ToString(listed));
  }
  if (length > rank) {
    return InvalidError("expected at most one entry for each of ", rank,
                        " axes, found ", length);
  }
  Dims axes;
  for (int entry = 0; entry < length; ++entry) {
    NNRT_ASSIGN_OR_RETURN(
        const int axis,
        NormalizeAxis("axes", listed.empty() ? entry : listed[entry], rank));
    if (std::count(axes.begin(), axes.end(), axis) != 0) {
      return InvalidError("'axes': expected distinct axes, found ",
                          ToString(listed));
    }
    axes.push_back(axis);
  }
  return axes;
}

absl::StatusOr<Shape> CropWindow(const OpView& op) {
  const int rank = op.shape(0).rank();
  const TensorView& window = op.input(1);
  if (window.shape.rank() != 1 || !MayEqual(window.size(), rank)) {
    if (window.shape.rank() == rank) return window.shape;
    return op.ShapeError(
        1, absl::StrCat("a list of ", rank, " extents, or rank ", rank));
  }
  if (window.data == nullptr) return Shape::Dynamic(rank);
  for (int axis = 0; axis < rank; ++axis) {
    if (window.Real(axis) != static_cast<double>(window.Int(axis))) {
      return op.InputError(1, "whole numbers", absl::StrCat(window.Real(axis)));
    }
  }
  return ShapeFromInput(op, 1);
}

absl::StatusOr<View> BroadcastView(const Shape& x, const Shape& target) {
  const std::optional<Shape> shape = Broadcast(x, target);
  if (!shape) {
    return InvalidError("'shape': expected a shape that broadcasts with ",
                        x.ToString(), ", found ", target.ToString());
  }
  if (!shape->has_rank()) return View{*shape};
  View view = {.selection = {.start = Dims(x.rank())}};
  for (int axis = 0; axis < shape->rank(); ++axis) {
    const int source = axis - (shape->rank() - x.rank());
    view.AddAxis((*shape)[axis], source, source >= 0 && x[source] != 1 ? 1 : 0);
  }
  return view;
}

}  // namespace

View View::Of(const Shape& input) {
  View view = {.selection = {.start = Dims(input.rank())}};
  for (int axis = 0; axis < input.rank(); ++axis) {
    view.AddAxis(input[axis], axis, 1);
  }
  return view;
}

void View::AddAxis(int64_t extent, int source, int64_t step) {
  shape.dims().push_back(extent);
  selection.axes.push_back({source, step});
}

absl::Status ViewBuilder::Infer(const OpView& op) const {
  for (int i = 0; i < op.num_outputs(); ++i) {
    NNRT_ASSIGN_OR_RETURN(View view, Describe(op, i));
    op.output(i).shape = std::move(view.shape);
  }
  return absl::OkStatus();
}

absl::StatusOr<Selection> ViewBuilder::Select(const OpView& op,
                                              int output) const {
  NNRT_ASSIGN_OR_RETURN(View view, Describe(op, output));
  // A scalar may be declared as [1], and the other way round.
  view.selection.axes.resize(op.output(output).shape.rank());
  return std::move(view.selection);
}

absl::StatusOr<View> TransposeBuilder::Describe(const OpView& op,
                                                int /*output*/) const {
  const Shape& x = op.shape(0);
  NNRT_RETURN_IF_ERROR(op.CheckShape(1, {x.rank()}));
  const std::optional<Dims> perm = op.KnownInts(1);
  if (!perm) return View{Shape::Dynamic(x.rank())};
  const absl::StatusOr<uint32_t> seen = AxisMask("perm", *perm, x.rank());
  if (!seen.ok() || std::popcount(*seen) != x.rank()) {
    return op.InputError(1,
                         absl::StrCat("a permutation of ", x.rank(), " axes"),
                         ToString(*perm));
  }
  View view = {.selection = {.start = Dims(x.rank())}};
  for (const int64_t entry : *perm) {
    const auto axis = static_cast<int>(entry < 0 ? entry + x.rank() : entry);
    view.AddAxis(x[axis], axis, 1);
  }
  return view;
}

absl::StatusOr<View> SliceBuilder::Describe(const OpView& op,
                                            int /*output*/) const {
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int64_t length, CommonLength(op));
  if (length == kDynamic) return View{Shape::Dynamic(x.rank())};
  NNRT_ASSIGN_OR_RETURN(const Dims axes,
                        EntryAxes(attrs().axes, length, x.rank()));
  View view = View::Of(x);
  for (int entry = 0; entry < length; ++entry) {
    const int64_t axis = axes[entry];
    const int64_t most = LongestExtent(x[axis]);
    const int64_t begin = IsKnown(op, 1) ? op.input(1).Int(entry) : 0;
    const int64_t size = IsKnown(op, 2) ? op.input(2).Int(entry) : kDynamic;
    NNRT_RETURN_IF_ERROR(CheckInRange("begin", begin, 0, most));
    NNRT_RETURN_IF_ERROR(CheckInRange("size", size, -1, most - begin));
    const bool takes_rest = size == -1 && IsKnown(op, 1) && IsKnown(op, 2);
    view.selection.start[axis] = begin;
    view.shape[axis] = takes_rest ? GrowExtent(x[axis], -begin) : size;
  }
  return view;
}

absl::StatusOr<View> CropBuilder::Describe(const OpView& op,
                                           int /*output*/) const {
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int first,
                        NormalizeAxis("axis", attrs().axis, x.rank()));
  View view = View::Of(x);
  NNRT_ASSIGN_OR_RETURN(view.shape, CropWindow(op));
  const std::vector<int64_t>& offsets = attrs().offsets;
  const int64_t count = std::ssize(offsets);
  Dims& start = view.selection.start;
  if (count == 1) {
    std::fill(start.begin() + first, start.end(), offsets[0]);
  } else if (count == 0 || count == x.rank() - first || count == x.rank()) {
    std::copy(offsets.begin(), offsets.end(), start.end() - count);
  } else {
    return InvalidError("'offsets': expected 1, ", x.rank() - first, " or ",
                        x.rank(), " values, found ", ToString(offsets));
  }
  for (int axis = 0; axis < x.rank(); ++axis) {
    const int64_t room =
        LongestExtent(x[axis]) - std::max<int64_t>(view.shape[axis], 0);
    if (start[axis] < 0 || start[axis] > room) {
      return InvalidError("a window of ", view.shape.ToString(), " at ",
                          ToString(start), " does not lie inside ",
                          x.ToString());
    }
  }
  return view;
}

absl::Status StridedSliceBuilder::AddEntry(const OpView& op, int entry,
                                           int axis, View& view) const {
  const int64_t extent = op.shape(0)[axis];
  const bool shrinks = HasAxis(attrs().shrink_axis_mask, entry);
  if (!IsKnown(op, 1) || !IsKnown(op, 2) || !IsKnown(op, 3)) {
    if (!shrinks) view.AddAxis(kDynamic, axis, 0);
    return absl::OkStatus();
  }
  const int64_t step = op.input(3).Int(entry);
  int64_t begin = op.input(1).Int(entry);
  int64_t end = op.input(2).Int(entry);
  if (shrinks) {
    if (extent == kDynamic) return absl::OkStatus();
    view.selection.start[axis] = begin < 0 ? begin + extent : begin;
    return CheckInRange("begin", begin, -extent, extent - 1);
  }
  if (HasAxis(attrs().begin_mask, entry)) begin = step > 0 ? 0 : Limits::max();
  if (HasAxis(attrs().end_mask, entry)) {
    end = step > 0 ? Limits::max() : Limits::min();
  }
  const Range range = ClampRange(begin, end, step, extent);
  view.selection.start[axis] = range.start;
  view.AddAxis(range.count, axis, range.step);
  return absl::OkStatus();
}

absl::StatusOr<View> StridedSliceBuilder::Describe(const OpView& op,
                                                   int /*output*/) const {
  NNRT_ASSIGN_OR_RETURN(const int64_t length, CommonLength(op));
  NNRT_RETURN_IF_ERROR(CheckSteps(op, 3));
  if (length == kDynamic) return View{Shape::UnknownRank()};
  const Shape& x = op.shape(0);
  const uint64_t entries = (uint64_t{1} << length) - 1;
  const uint64_t new_axes = attrs().new_axis_mask & entries;
  const uint64_t ellipses = attrs().ellipsis_mask & entries & ~new_axes;
  if (std::popcount(ellipses) > 1) {
    return InvalidError("'ellipsis_mask': expected at most one bit, found ",
                        attrs().ellipsis_mask);
  }
  // The axes that no entry names: the ellipsis takes them, or else the end.
  const int spare = x.rank() - std::popcount(entries & ~new_axes & ~ellipses);
  if (spare < 0) {
    return op.ShapeError(
        1, absl::StrCat("at most one entry for each of ", x.rank(), " axes"));
  }
  View view = {.selection = {.start = Dims(x.rank())}};
  int axis = 0;
  const auto keep_until = [&](int end) {
    for (; axis < end; ++axis) view.AddAxis(x[axis], axis, 1);
  };
  for (int entry = 0; entry < length; ++entry) {
    if (HasAxis(new_axes, entry)) {
      view.AddAxis(1, 0, 0);
    } else if (HasAxis(ellipses, entry)) {
      keep_until(axis + spare);
    } else {
      NNRT_RETURN_IF_ERROR(AddEntry(op, entry, axis++, view));
    }
  }
  keep_until(x.rank());
  return view;
}

absl::StatusOr<View> SliceAxesBuilder::Describe(const OpView& op,
                                                int /*output*/) const {
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int64_t length, CommonLength(op));
  NNRT_RETURN_IF_ERROR(CheckSteps(op, 4));
  if (length == kDynamic || !IsKnown(op, 3)) {
    return View{Shape::Dynamic(x.rank())};
  }
  NNRT_ASSIGN_OR_RETURN(const Dims axes,
                        EntryAxes(op.has_input(3) ? op.input(3).Ints() : Dims(),
                                  length, x.rank()));
  View view = View::Of(x);
  for (int entry = 0; entry < length; ++entry) {
    const int64_t axis = axes[entry];
    Range range;
    if (IsKnown(op, 1) && IsKnown(op, 2) && IsKnown(op, 4)) {
      const int64_t step = op.has_input(4) ? op.input(4).Int(entry) : 1;
      // Unlike Python, ONNX starts at element 0 even when it walks backwards.
      const int64_t start = std::max(op.input(1).Int(entry), -x[axis]);
      range = ClampRange(start, op.input(2).Int(entry), step, x[axis]);
    }
    view.shape[axis] = range.count;
    view.selection.start[axis] = range.start;
    view.selection.axes[axis].step = range.step;
  }
  return view;
}

absl::StatusOr<View> ExpandBuilder::Describe(const OpView& op,
                                             int /*output*/) const {
  NNRT_ASSIGN_OR_RETURN(const Shape target, ShapeFromInput(op, 1));
  return BroadcastView(op.shape(0), target);
}

absl::StatusOr<View> BroadcastToBuilder::Describe(const OpView& op,
                                                  int /*output*/) const {
  Shape target(absl::MakeConstSpan(attrs().shape));
  for (int axis = 0; axis < target.rank(); ++axis) {
    const bool is_new = axis < target.rank() - op.shape(0).rank();
    NNRT_RETURN_IF_ERROR(
        CheckInRange("shape", target[axis], is_new ? 0 : -1, kMaxElements));
    if (target[axis] == -1) target[axis] = 1;
  }
  return BroadcastView(op.shape(0), target);
}

}  // namespace nnrt
