// Operators that permute, cut or pad the axes of a tensor.
#include <algorithm>
#include <bit>
#include <cstdlib>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

// The axes that `count` entries apply to: those listed, or else the first.
Dims EntryAxes(const Dims& listed, size_t count, int rank) {
  Dims axes =
      listed.empty() ? Sequence(0, static_cast<int64_t>(count)) : listed;
  Require(axes.size() == count && Axes(axes, rank).size() == count, "expected ",
          count, " distinct axes, found ", ToString(axes));
  for (int64_t& axis : axes) axis = Axis(axis, rank);
  return axes;
}

// A known operand that has as many entries as input 1.
Dims Entries(const Op& op, size_t input) {
  Dims values = op[input].Ints();
  Require(op[input].size() == op[1].size(), "input ", input, ": expected ",
          op[1].size(), " entries, found ", ToString(values));
  return values;
}

Value Cut(const Value& x, int64_t axis, int64_t start, int64_t count) {
  Require(start >= 0 && count >= 0 && count <= x.dims[axis] - start, count,
          " elements from ", start, " do not lie inside axis ", axis, " of ",
          ToString(x.dims));
  return Slice(x, static_cast<int>(axis), start, count);
}

// Python's begin:end:step.
Value Stride(const Value& x, int64_t axis, int64_t begin, int64_t end,
             int64_t step) {
  Require(step != 0, "expected no step of 0");
  const int64_t extent = x.dims[axis];
  const auto inside = [&](int64_t index) {
    const int64_t low = step < 0 ? -1 : 0;
    return std::clamp(index < 0 ? index + extent : index, low, low + extent);
  };
  step = std::clamp(step, -extent - 1, extent + 1);
  const int64_t count =
      (inside(end) - inside(begin) + step + (step > 0 ? -1 : 1)) / step;
  return Slice(x, static_cast<int>(axis), inside(begin),
               std::max<int64_t>(count, 0), step);
}

Results Permute(const Op& op) {
  Require(op[1].size() == op[0].rank(), "expected a permutation of ",
          op[0].rank(), " axes");
  return Transpose(op[0], EntryAxes(op[1].Ints(), op[0].rank(), op[0].rank()));
}

Results SliceSizes(const Op& op) {
  const Dims begin = op[1].Ints();
  const Dims sizes = Entries(op, 2);
  const Dims axes = EntryAxes(op.Ints("axes"), begin.size(), op[0].rank());
  Value y = op[0];
  for (size_t i = 0; i < axes.size(); ++i) {
    const int64_t rest = y.dims[axes[i]] - std::max<int64_t>(begin[i], 0);
    y = Cut(y, axes[i], begin[i], sizes[i] == -1 ? rest : sizes[i]);
  }
  return y;
}

Results SliceAxes(const Op& op) {
  const Dims starts = op[1].Ints();
  const Dims ends = Entries(op, 2);
  const Dims axes = EntryAxes(op.has_input(3) ? op[3].Ints() : Dims(),
                              starts.size(), op[0].rank());
  const Dims steps = op.has_input(4) ? Entries(op, 4) : Dims(starts.size(), 1);
  Value y = op[0];
  for (size_t i = 0; i < axes.size(); ++i) {
    y = Stride(y, axes[i], std::max(starts[i], -y.dims[axes[i]]), ends[i],
               steps[i]);
  }
  return y;
}

Results StridedSlice(const Op& op) {
  const Dims begin = op[1].Ints();
  const Dims end = Entries(op, 2);
  const Dims steps = Entries(op, 3);
  const int count = static_cast<int>(begin.size());
  Require(count < 64, "expected fewer entries, found ", count);
  const auto has = [&](const char* mask, int entry) {
    return (op.Int(mask) >> entry & 1) != 0;
  };
  const uint64_t unnamed = op.Int("new_axis_mask") | op.Int("ellipsis_mask");
  // The axes that no entry names go to the ellipsis, or else to the end.
  int spare =
      op[0].rank() - std::popcount(((uint64_t{1} << count) - 1) & ~unnamed);
  Require(spare >= 0, "expected at most one entry for each of ", op[0].rank(),
          " axes");
  Value y = op[0];
  Dims dims;
  int axis = 0;
  const auto keep_spare = [&] {
    for (; spare > 0; --spare) dims.push_back(y.dims[axis++]);
  };
  for (int i = 0; i < count; ++i) {
    if (has("new_axis_mask", i)) {
      dims.push_back(1);
    } else if (has("ellipsis_mask", i)) {
      keep_spare();
    } else if (has("shrink_axis_mask", i)) {
      y = Cut(y, axis, begin[i] + (begin[i] < 0 ? y.dims[axis] : 0), 1);
      ++axis;
    } else {
      const bool forward = steps[i] > 0;
      y = Stride(y, axis,
                 !has("begin_mask", i) ? begin[i]
                 : forward             ? 0
                                       : INT64_MAX,
                 !has("end_mask", i) ? end[i]
                 : forward           ? INT64_MAX
                                     : INT64_MIN,
                 steps[i]);
      dims.push_back(y.dims[axis++]);
    }
  }
  keep_spare();
  return Reshape(y, dims);
}

Results Split(const Op& op) {
  const int axis = Axis(op.Int("axis"), op[0].rank());
  const int64_t extent = op[0].dims[axis];
  const int pieces = op.output_count();
  Dims sizes = op.Ints("sizes");
  if (sizes.empty()) {
    sizes.assign(pieces, (extent + pieces - 1) / pieces);
    sizes.back() = -1;
  }
  int64_t rest = extent;
  for (const int64_t size : sizes) rest -= std::max<int64_t>(size, 0);
  Results results;
  int64_t start = 0;
  for (const int64_t size : sizes) {
    results.push_back(Cut(op[0], axis, start, size == -1 ? rest : size));
    start += results.back().dims[axis];
  }
  Require(start == extent, "the sizes ", ToString(sizes), " do not add up to ",
          extent);
  return results;
}

Results Unstack(const Op& op) {
  const Value& x = op[0];
  const int axis = Axis(op.Int("axis"), x.rank());
  Require(x.dims[axis] == op.output_count(), "expected extent ",
          op.output_count(), " on axis ", axis, ", found ", ToString(x.dims));
  Dims dims = x.dims;
  dims.erase(dims.begin() + axis);
  Results results;
  for (int i = 0; i < op.output_count(); ++i) {
    const Value piece = Slice(x, axis, i, 1);
    results.push_back(op.declared_output(i).dims.size() == x.dims.size()
                          ? piece
                          : Reshape(piece, dims));
  }
  return results;
}

enum class Border { kConstant, kReflect, kEdge, kWrap, kSymmetric };

Value Extend(const Value& x, int axis, int64_t before, int64_t after,
             Border border) {
  const int64_t extent = x.dims[axis];
  if (before == 0 && after == 0) return x;
  Require(extent > 0, "axis ", axis, " has no element to repeat");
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
  for (const Dims* margins : {&before, &after}) {
    for (const int64_t margin : *margins) CountOf({margin});
  }
  if (border == Border::kConstant) return Pad(x, before, after, filler);
  for (int axis = 0; axis < x.rank(); ++axis) {
    x = Extend(x, axis, before[axis], after[axis], border);
  }
  return x;
}

Results PadPairs(const Op& op) {
  constexpr Border kModes[] = {Border::kConstant, Border::kReflect,
                               Border::kSymmetric};
  const Border border = kModes[Axis(op.Int("mode"), std::size(kModes))];
  const Value& x = op[0];
  const Dims pairs = op[1].Ints();
  Require(std::ssize(pairs) == 2 * x.rank(), "expected ", 2 * x.rank(),
          " paddings, found ", ToString(pairs));
  Dims before;
  Dims after;
  for (int axis = 0; axis < x.rank(); ++axis) {
    before.push_back(pairs[2 * axis]);
    after.push_back(pairs[2 * axis + 1]);
    const int64_t most = std::max<int64_t>(
        x.dims[axis] - (border == Border::kReflect ? 1 : 0), 0);
    Require(border == Border::kConstant ||
                (op.Flag("periodic") && x.dims[axis] > 0) ||
                std::max(before[axis], after[axis]) <= most,
            "the paddings ", ToString(pairs), " are too wide to mirror ",
            ToString(x.dims));
  }
  return Surround(x, before, after, border,
                  Scalar(x.type, Saturate(op.Real("value"), x.type)));
}

Results PadAxes(const Op& op) {
  Value x = op[0];
  const Dims pads = op[1].Ints();
  const size_t count = op.has_input(3) ? op[3].size() : x.rank();
  const Dims axes =
      EntryAxes(op.has_input(3) ? op[3].Ints() : Dims(), count, x.rank());
  Require(pads.size() == 2 * count, "expected ", 2 * count, " pads, found ",
          ToString(pads));
  Dims before(x.rank());
  Dims after(x.rank());
  for (size_t i = 0; i < count; ++i) {
    const int64_t extent = x.dims[axes[i]];
    const int64_t first = std::clamp<int64_t>(pads[i], INT32_MIN, INT32_MAX);
    const int64_t last =
        std::clamp<int64_t>(pads[count + i], INT32_MIN, INT32_MAX);
    // A negative pad crops, even into the other side's padding.
    const int64_t start = std::clamp<int64_t>(-first, 0, extent);
    const int64_t kept =
        std::max<int64_t>(extent - start + std::min<int64_t>(last, 0), 0);
    const int64_t total = CountOf({first + extent + last});
    x = Cut(x, axes[i], start, kept);
    before[axes[i]] = std::clamp<int64_t>(first, 0, total);
    after[axes[i]] = total - kept - before[axes[i]];
  }
  return Surround(x, before, after, static_cast<Border>(op.Int("mode")),
                  op.has_input(2) ? op.Single(2) : Scalar(x.type, 0));
}

using enum Domain;

constexpr Rule kViews[] = {
    {"Pad", kAny, "value mode periodic", PadPairs, Known(1)},
    {"PadAxes", kAny, "mode", PadAxes, Known(1, 3)},
    {"Slice", kAny, "axes", SliceSizes, Known(1, 2)},
    {"SliceAxes", kAny, "", SliceAxes, Known(1, 2, 3, 4)},
    {"Split", kAny, "axis output_count sizes", Split},
    {"StridedSlice", kAny,
     "begin_mask end_mask ellipsis_mask new_axis_mask shrink_axis_mask",
     StridedSlice, Known(1, 2, 3)},
    {"Transpose", kAny, "", Permute, Known(1)},
    {"Unstack", kAny, "axis", Unstack},
};

}  // namespace

Rules ViewRules() { return kViews; }

}  // namespace nnrt::openvino
