// Operators that reshape, join, repeat or make tensors.
#include <algorithm>
#include <cmath>
#include <vector>

#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/error.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

Results ReshapeTo(const Op& op) {
  Dims dims = op[1].Ints();
  for (size_t axis = 0; axis < dims.size() && !op.Flag("allow_zero"); ++axis) {
    if (dims[axis] == 0) dims[axis] = op[0].dims[Axis(axis, op[0].rank())];
  }
  const auto open = std::ranges::find(dims, -1);
  if (open == dims.end()) return Reshape(op[0], dims);
  *open = 1;
  // An empty axis that is copied says nothing about the open one.
  Dims from = op[0].dims;
  Dims to = dims;
  for (size_t axis = 0; axis < to.size() && !op.Flag("allow_zero"); ++axis) {
    if (to[axis] == 0) from[axis] = to[axis] = 1;
  }
  Require(CountOf(to) > 0, "the shape ", ToString(op[1].Ints()),
          " leaves -1 undecided");
  *open = CountOf(from) / CountOf(to);
  return Reshape(op[0], dims);
}

Results Flatten(const Op& op) {
  const Value& x = op[0];
  const int cut =
      op.Int("axis") == x.rank() ? x.rank() : Axis(op.Int("axis"), x.rank());
  if (op.declared_output().dims.size() == 1) return Reshape(x, {x.size()});
  return Reshape(
      x, {CountOf(Part(x.dims, 0, cut)), CountOf(Part(x.dims, cut, x.rank()))});
}

Dims DistinctAxes(const Dims& listed, int rank) {
  Dims axes = Axes(listed, rank);
  Require(axes.size() == listed.size(), "expected distinct axes, found ",
          ToString(listed));
  return axes;
}

Value DropAxes(const Value& x, const Dims& axes, bool strict) {
  Dims dims;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const bool listed = std::ranges::binary_search(axes, axis);
    Require(!strict || !listed || x.dims[axis] == 1,
            "expected extent 1 on axis ", axis, ", found ", ToString(x.dims));
    if (!listed || x.dims[axis] != 1) dims.push_back(x.dims[axis]);
  }
  return Reshape(x, dims);
}

Results Squeeze(const Op& op) {
  const int rank = op[0].rank();
  if (op.Ints("axes").empty()) return DropAxes(op[0], Sequence(0, rank), false);
  return DropAxes(op[0], Axes(op.Ints("axes"), rank), op.Flag("strict"));
}

Results SqueezeAxes(const Op& op) {
  return DropAxes(op[0], DistinctAxes(op[1].Ints(), op[0].rank()), true);
}

Value AddAxes(const Value& x, const Dims& listed) {
  Dims dims = x.dims;
  for (const int64_t axis :
       DistinctAxes(listed, x.rank() + std::ssize(listed))) {
    dims.insert(dims.begin() + axis, 1);
  }
  return Reshape(x, dims);
}

Results Unsqueeze(const Op& op) { return AddAxes(op[0], {op.Int("axis")}); }
Results ExpandDims(const Op& op) { return AddAxes(op[0], {op.Number(1)}); }
Results UnsqueezeAxes(const Op& op) { return AddAxes(op[0], op[1].Ints()); }

Results Join(const Op& op) {
  return Concat(op.inputs(), Axis(op.Int("axis"), op[0].rank()));
}

Results Stack(const Op& op) {
  Values parts;
  for (const Value& x : op.inputs()) {
    parts.push_back(AddAxes(x, {op.Int("axis")}));
  }
  return Concat(parts, Axis(op.Int("axis"), parts[0].rank()));
}

Results Expand(const Op& op) { return Broadcast(op[0], op[1].Ints()); }

Results BroadcastTo(const Op& op) {
  Dims dims = op.Ints("shape");
  std::ranges::replace(dims, -1, 1);
  return Broadcast(op[0], dims);
}

Results Tile(const Op& op) {
  Dims repeats = op[1].Ints();
  CountOf(repeats);
  const int rank = std::max<int>(op[0].rank(), std::ssize(repeats));
  const Dims& axes = op.Ints("axes");
  const auto is_new_axis = [&](int64_t axis) {
    return axis >= 0 && axis < rank && std::ranges::count(axes, axis) == 1;
  };
  if (!axes.empty() && axes.size() == repeats.size() &&
      std::ranges::all_of(axes, is_new_axis)) {
    Dims all(rank, 1);
    for (size_t i = 0; i < axes.size(); ++i) all[axes[i]] = repeats[i];
    repeats = all;
  }
  Require(std::ssize(repeats) == rank, "expected ", rank, " multiples, found ",
          ToString(repeats));
  return rank == 0 ? op[0] : Make("Tile", {op[0], List(repeats)});
}

// DepthToSpace and SpaceToDepth.
Value MoveDepth(const Op& op, const char* operation, bool to_space) {
  const Value& x = op[0];
  const int64_t block = op.Int("block_size");
  Require(x.rank() == 4, "expected rank 4, found ", ToString(x.dims));
  const auto suits = [&](int channels) {
    Dims dims = x.dims;
    for (int axis = 1; axis < 4; ++axis) {
      const int64_t factor = axis == channels ? block * block : block;
      const bool grows = (axis == channels) != to_space;
      if (!grows && dims[axis] % factor != 0) return false;
      dims[axis] = grows ? dims[axis] * factor : dims[axis] / factor;
    }
    return op.declared_output().Allows(dims);
  };
  const int32_t format = op.declared_input(0).format;
  const bool is_nhwc = format == OH_NN_FORMAT_NHWC ||
                       (format != OH_NN_FORMAT_NCHW && !suits(1) && suits(3));
  const Value y =
      Make(operation, {is_nhwc ? ChannelsFirst(x) : x},
           {{"block_size", block},
            {"mode", op.Flag("mode") ? "depth_first" : "blocks_first"}});
  return is_nhwc ? ChannelsLast(y) : y;
}

Results DepthToSpace(const Op& op) {
  return MoveDepth(op, "DepthToSpace", true);
}
Results SpaceToDepth(const Op& op) {
  return MoveDepth(op, "SpaceToDepth", false);
}

Dims Margins(const Op& op, const char* name) {
  return op.Ints(name).empty() ? Dims(4) : op.Ints(name);
}

Results SpaceToBatch(const Op& op) {
  const Dims& block = op.Ints("block_shape");
  const Dims pads = Margins(op, "paddings");
  Require(op[0].rank() == 4, "expected rank 4, found ", ToString(op[0].dims));
  const Value x = Pad(op[0], {0, pads[0], pads[2], 0}, {0, pads[1], pads[3], 0},
                      Scalar(op[0].type, 0));
  const Dims small = {x.dims[1] / block[0], x.dims[2] / block[1]};
  const Value cells = Reshape(
      x, {x.dims[0], small[0], block[0], small[1], block[1], x.dims[3]});
  return Reshape(Transpose(cells, {2, 4, 0, 1, 3, 5}),
                 {x.dims[0] * CountOf(block), small[0], small[1], x.dims[3]});
}

Results BatchToSpace(const Op& op) {
  const Dims& block = op.Ints("block_shape");
  const Dims crops = Margins(op, "crops");
  const Dims x = Part(op[0].dims, 0, 4);
  const int64_t images = x[0] / CountOf(block);
  const Value cells =
      Reshape(op[0], {block[0], block[1], images, x[1], x[2], x[3]});
  Value y = Reshape(Transpose(cells, {2, 3, 0, 4, 1, 5}),
                    {images, x[1] * block[0], x[2] * block[1], x[3]});
  y = Slice(y, 1, crops[0], y.dims[1] - crops[0] - crops[1]);
  return Slice(y, 2, crops[2], y.dims[2] - crops[2] - crops[3]);
}

Results Shape(const Op& op) {
  return Convert(List(op[0].dims), op.declared_output().type);
}

Results Rank(const Op& op) {
  return Scalar(op.declared_output().type, op[0].rank());
}

Results Fill(const Op& op) { return Broadcast(op.Single(0), op[1].Ints()); }

Results ConstantOfShape(const Op& op) {
  const Tensor& y = op.declared_output();
  const Type type =
      y.is_quantized() || y.type == OH_NN_FLOAT16 ? OH_NN_FLOAT32 : y.type;
  return Broadcast(Scalar(type, Saturate(op.Real("value"), type)),
                   op[0].Ints());
}

Value Count(int64_t start, int64_t limit, int64_t delta, Type type) {
  Require(delta != 0, "expected a step other than 0");
  const __int128_t span =
      __int128_t{limit} - start + delta + (delta > 0 ? -1 : 1);
  Dims values(CountOf({static_cast<int64_t>(
      std::clamp<__int128_t>(span / delta, 0, INT64_MAX))}));
  for (int64_t i = 0; i < std::ssize(values); ++i) {
    values[i] = static_cast<int64_t>(start + __int128_t{i} * delta);
  }
  return Convert(List(values), type);
}

Results Range(const Op& op) {
  return Count(op.Int("start"), op.Int("limit"), op.Int("delta"),
               op.declared_output().type);
}

Results Progression(const Op& op) {
  if (!IsFloat(op[0].type)) {
    return Count(op.Number(0), op.Number(1), op.Number(2), op[0].type);
  }
  const auto number = [&](size_t input) { return op.Single(input).Reals()[0]; };
  const double start = number(0);
  const double delta = number(2);
  const double steps = (number(1) - start) / delta;
  const double length = std::ceil(
      op[0].type == OH_NN_FLOAT64 ? steps : static_cast<float>(steps));
  Require(length <= INT32_MAX && delta != 0, "the range is too long");
  std::vector<double> values(static_cast<size_t>(std::max(length, 0.0)));
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = start + static_cast<double>(i) * delta;
  }
  return Constant(op[0].type, {std::ssize(values)}, values);
}

// As the importer uses it: to check shapes, which the host knows.
Results Assert(const Op& op) {
  if (op[0].type != OH_NN_BOOL || op[1].type != OH_NN_BOOL ||
      op.declared_output().type != OH_NN_BOOL || op[1].rank() != 0 ||
      !op.declared_output().dims.empty()) {
    Refuse("only a condition without data has a translation to OpenVINO");
  }
  Require(op.Number(0) != 0, "the condition is false");
  return op[1];
}

using enum Domain;

constexpr Rule kShapes[] = {
    {"BatchToSpaceND", kAny, "block_shape crops", BatchToSpace},
    {"BroadcastTo", kAny, "shape", BroadcastTo},
    {"Concat", kAny, "axis", Join},
    {"ConstantOfShape", kAny, "type_code value", ConstantOfShape, Known(0)},
    {"DepthToSpace", kAny, "block_size mode", DepthToSpace},
    {"Expand", kAny, "", Expand, Known(1)},
    {"ExpandDims", kAny, "", ExpandDims, Known(1)},
    {"Fill", kAny, "", Fill, Known(1)},
    {"Flatten", kAny, "axis", Flatten},
    {"Progression", kStored, "", Progression, Known(0, 1, 2)},
    {"Range", kStored, "start limit delta", Range, Known(), kReadsShapes},
    {"Assert", kAny, "summarize", Assert, Known(0, 1)},
    {"Rank", kStored, "", Rank, Known(), kReadsShapes},
    {"Reshape", kAny, "allow_zero", ReshapeTo, Known(1)},
    {"Shape", kStored, "", Shape, Known(), kReadsShapes},
    {"SpaceToBatchND", kAny, "block_shape paddings", SpaceToBatch},
    {"SpaceToDepth", kAny, "block_size", SpaceToDepth},
    {"Squeeze", kAny, "axes strict", Squeeze},
    {"SqueezeAxes", kAny, "", SqueezeAxes, Known(1)},
    {"Stack", kAny, "axis", Stack},
    {"Tile", kAny, "axes", Tile, Known(1)},
    {"Unsqueeze", kAny, "axis", Unsqueeze},
    {"UnsqueezeAxes", kAny, "", UnsqueezeAxes, Known(1)},
};

}  // namespace

Rules ShapeRules() { return kShapes; }

}  // namespace nnrt::openvino
