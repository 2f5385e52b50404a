#include "ops/shape/slice.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <numeric>

#include "graph/limits.h"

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

absl::StatusOr<int64_t> ReadStep(const OpView& op, int input, int entry) {
  const int64_t step = op.has_input(input) ? op.input(input).Int(entry) : 1;
  if (step != 0) return step;
  return op.InputError(input, "no step of 0", ToString(op.input(input).Ints()));
}

}  // namespace

View View::Of(const Shape& input) {
  View view = {.selection = {.start = Dims(input.rank())}};
  for (int axis = 0; axis < input.rank(); ++axis)
    view.AddAxis(input[axis], axis, 1);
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

absl::Status StridedSliceBuilder::AddEntry(const OpView& op, int entry,
                                           int axis, View& view) const {
  const int64_t extent = op.shape(0)[axis];
  const bool shrinks = HasAxis(attrs().shrink_axis_mask, entry);
  if (!IsKnown(op, 1) || !IsKnown(op, 2) || !IsKnown(op, 3)) {
    if (!shrinks) view.AddAxis(kDynamic, axis, 0);
    return absl::OkStatus();
  }
  NNRT_ASSIGN_OR_RETURN(const int64_t step, ReadStep(op, 3, entry));
  int64_t begin = op.input(1).Int(entry);
  int64_t end = op.input(2).Int(entry);
  if (shrinks) {
    if (extent == kDynamic) return absl::OkStatus();
    view.selection.start[axis] = begin < 0 ? begin + extent : begin;
    return CheckInRange("begin", begin, -extent, extent - 1);
  }
  if (HasAxis(attrs().begin_mask, entry)) begin = step > 0 ? 0 : Limits::max();
  if (HasAxis(attrs().end_mask, entry))
    end = step > 0 ? Limits::max() : Limits::min();
  const Range range = ClampRange(begin, end, step, extent);
  view.selection.start[axis] = range.start;
  view.AddAxis(range.count, axis, range.step);
  return absl::OkStatus();
}

absl::StatusOr<View> StridedSliceBuilder::Describe(const OpView& op,
                                                   int /*output*/) const {
  NNRT_ASSIGN_OR_RETURN(const int64_t length, CommonLength(op));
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
  if (length == kDynamic || !IsKnown(op, 3))
    return View{Shape::Dynamic(x.rank())};
  View view = View::Of(x);
  uint32_t seen = 0;
  for (int entry = 0; entry < length; ++entry) {
    NNRT_ASSIGN_OR_RETURN(
        const int axis,
        NormalizeAxis("axes", op.has_input(3) ? op.input(3).Int(entry) : entry,
                      x.rank()));
    if (HasAxis(seen, axis)) {
      return op.InputError(3, "distinct axes", ToString(op.input(3).Ints()));
    }
    seen |= 1U << axis;
    Range range;
    if (IsKnown(op, 1) && IsKnown(op, 2) && IsKnown(op, 4)) {
      NNRT_ASSIGN_OR_RETURN(const int64_t step, ReadStep(op, 4, entry));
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
  const Shape& x = op.shape(0);
  NNRT_ASSIGN_OR_RETURN(const int64_t length, op.ListLength(1));
  if (length == kDynamic) return View{Shape::UnknownRank()};
  const std::optional<Dims> known = op.KnownInts(1);
  const Shape target(known.value_or(Dims(length, kDynamic)));
  const std::optional<Shape> shape = Broadcast(x, target);
  if (!shape || (known && !target.IsStatic())) {
    return op.InputError(1, "a shape that broadcasts with " + x.ToString(),
                         ToString(target.dims()));
  }
  View view = {.selection = {.start = Dims(x.rank())}};
  for (int axis = 0; axis < shape->rank(); ++axis) {
    const int source = axis - (shape->rank() - x.rank());
    view.AddAxis((*shape)[axis], source, source >= 0 && x[source] != 1 ? 1 : 0);
  }
  return view;
}

}  // namespace nnrt
