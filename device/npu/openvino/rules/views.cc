// Operators that permute, cut, repeat or pad the axes of a tensor.
#include <algorithm>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

// An output of any operator that only picks elements at fixed steps.
Value Pick(const Op& op, int output) {
  const Dims& dims = op.output(output).shape.dims();
  if (CountOf(dims) == 0) return Constant(op[0].type, dims, {});
  const Selection selection =
      Checked(BuilderOf(op.view().node()).Select(op.view(), output));
  Value y = op[0];
  Dims order;
  Dims unrepeated;
  for (size_t axis = 0; axis < dims.size(); ++axis) {
    const auto [source, step] = selection.axes[axis];
    unrepeated.push_back(step == 0 ? 1 : dims[axis]);
    if (step == 0) continue;
    y = Slice(y, source, selection.start[source], dims[axis], step);
    order.push_back(source);
  }
  const bool keeps_order = std::ranges::is_sorted(order);
  for (int source = 0; source < y.rank(); ++source) {
    if (std::ranges::count(order, source) > 0) continue;
    y = Slice(y, source, selection.start[source], 1);
    order.push_back(source);
  }
  return Broadcast(Reshape(keeps_order ? y : Transpose(y, order), unrepeated),
                   dims);
}

Results PickAll(const Op& op) {
  Results results;
  for (int i = 0; i < op.view().num_outputs(); ++i) {
    results.push_back(Pick(op, i));
  }
  return results;
}

enum class Border { kConstant, kReflect, kEdge, kWrap, kSymmetric };

Value Extend(const Value& x, int axis, int64_t before, int64_t after,
             Border border) {
  const int64_t extent = x.dims[axis];
  if (before == 0 && after == 0) return x;
  Dims sources = Sequence(-before, CountOf({before + extent + after}) - before);
  for (int64_t& source : sources) {
    if (border == Border::kEdge || extent == 1) {
      source = std::clamp<int64_t>(source, 0, extent - 1);
      continue;
    }
    const int64_t edges = border == Border::kSymmetric ? 1 : 0;
    const int64_t period =
        border == Border::kWrap ? extent : 2 * (extent - 1 + edges);
    const int64_t phase = (source % period + period) % period;
    source = phase < extent ? phase : period - phase - edges;
  }
  return Take(x, axis, sources);
}

Value Surround(Value x, const Dims& before, const Dims& after, Border border,
               const Value& filler) {
  if (border == Border::kConstant) return Pad(x, before, after, filler);
  for (int axis = 0; axis < x.rank(); ++axis) {
    x = Extend(x, axis, before[axis], after[axis], border);
  }
  return x;
}

Results PadPairs(const Op& op) {
  constexpr Border kModes[] = {Border::kConstant, Border::kReflect,
                               Border::kSymmetric};
  const Border border = kModes[op.Int("mode")];
  const Value& x = op[0];
  const Dims pairs = op[1].Ints();
  Dims before;
  Dims after;
  for (int axis = 0; axis < x.rank(); ++axis) {
    before.push_back(pairs[2 * axis]);
    after.push_back(pairs[2 * axis + 1]);
  }
  return Surround(x, before, after, border,
                  Scalar(x.type, Saturate(op.Real("value"), x.type)));
}

Results PadAxes(const Op& op) {
  Value x = op[0];
  const Dims pads = op[1].Ints();
  const Dims axes = op.has_input(3) ? op[3].Ints() : Sequence(0, x.rank());
  Dims before(x.rank());
  Dims after(x.rank());
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = Axis(axes[i], x.rank());
    const int64_t extent = x.dims[axis];
    const int64_t first = std::clamp<int64_t>(pads[i], INT32_MIN, INT32_MAX);
    const int64_t last =
        std::clamp<int64_t>(pads[axes.size() + i], INT32_MIN, 0);
    // A negative pad crops, even into the other side's padding.
    const int64_t start = std::clamp<int64_t>(-first, 0, extent);
    const int64_t kept = std::max<int64_t>(extent - start + last, 0);
    const int64_t total = op.output().shape[axis];
    x = Slice(x, axis, start, kept);
    before[axis] = std::clamp<int64_t>(first, 0, total);
    after[axis] = total - kept - before[axis];
  }
  return Surround(x, before, after, static_cast<Border>(op.Int("mode")),
                  op.has_input(2) ? op.Single(2) : Scalar(x.type, 0));
}

using enum Domain;

constexpr Rule kViews[] = {
    {"BroadcastTo", kAny, "shape", PickAll},
    {"Expand", kAny, "", PickAll, Known(1)},
    {"Pad", kAny, "value mode periodic", PadPairs, Known(1)},
    {"PadAxes", kAny, "mode", PadAxes, Known(1, 3)},
    {"Slice", kAny, "axes", PickAll, Known(1, 2)},
    {"SliceAxes", kAny, "", PickAll, Known(1, 2, 3, 4)},
    {"Split", kAny, "axis output_count sizes", PickAll},
    {"StridedSlice", kAny,
     "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask",
     PickAll, Known(1, 2, 3)},
    {"Transpose", kAny, "", PickAll, Known(1)},
    {"Unstack", kAny, "axis", PickAll},
};

}  // namespace

Rules ViewRules() { return kViews; }

}  // namespace nnrt::openvino
