// Operators that reshape, join, repeat or make tensors.
#include "device/npu/openvino/algebra.h"
#include "device/npu/openvino/rule.h"

namespace nnrt::openvino {

namespace {

Results Reshaped(const Op& op) { return Reshape(op[0], op.dims()); }

Results Join(const Op& op) {
  return Concat(op.inputs(), Axis(op.Int("axis"), op[0].rank()));
}

Results Stack(const Op& op) {
  const int axis = Axis(op.Int("axis"), op[0].rank() + 1);
  Dims dims = op[0].dims;
  dims.insert(dims.begin() + axis, 1);
  Values parts;
  for (const Value& x : op.inputs()) parts.push_back(Reshape(x, dims));
  return Concat(parts, axis);
}

Results Tile(const Op& op) {
  Dims repeats = op.dims();
  const int rank = static_cast<int>(repeats.size());
  if (op[0].size() == op.output().size()) return Reshaped(op);
  const Value x = AlongAxis(op[0], rank - op[0].rank(), rank);
  for (int axis = 0; axis < rank; ++axis) repeats[axis] /= x.dims[axis];
  return Make("Tile", {x, List(repeats)});
}

// DepthToSpace and SpaceToDepth.
Value MoveDepth(const Op& op, const char* operation, bool to_space) {
  const Value& x = op[0];
  const int64_t block = op.Int("block_size");
  const bool is_nhwc = (op.dims()[1] > x.dims[1]) == to_space;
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
  const Dims block = op.Ints("block_shape");
  const Dims pads = Margins(op, "paddings");
  const Value x = Pad(op[0], {0, pads[0], pads[2], 0}, {0, pads[1], pads[3], 0},
                      Scalar(op[0].type, 0));
  const Dims small = {x.dims[1] / block[0], x.dims[2] / block[1]};
  const Value cells = Reshape(
      x, {x.dims[0], small[0], block[0], small[1], block[1], x.dims[3]});
  return Reshape(Transpose(cells, {2, 4, 0, 1, 3, 5}),
                 {x.dims[0] * CountOf(block), small[0], small[1], x.dims[3]});
}

Results BatchToSpace(const Op& op) {
  const Dims block = op.Ints("block_shape");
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

Results Fill(const Op& op) { return Broadcast(op.Single(0), op.dims()); }

Results ConstantOfShape(const Op& op) {
  const TensorView& y = op.output();
  const DataType type =
      y.quantization != nullptr || y.type == DataType::kFloat16
          ? DataType::kFloat32
          : y.type;
  return Broadcast(Scalar(type, Saturate(op.Real("value"), type)), op.dims());
}

using enum Domain;

constexpr Rule kShapes[] = {
    {"BatchToSpaceND", kAny, "block_shape crops", BatchToSpace},
    {"Concat", kAny, "axis", Join},
    {"ConstantOfShape", kAny, "type_code value", ConstantOfShape, Known(0)},
    {"DepthToSpace", kAny, "block_size mode", DepthToSpace},
    {"ExpandDims", kAny, "", Reshaped, Known(1)},
    {"Fill", kAny, "", Fill, Known(1)},
    {"Flatten", kAny, "axis", Reshaped},
    {"Progression", kStored, "", nullptr, Known(0, 1, 2)},
    {"Range", kStored, "start limit delta", nullptr},
    {"Assert", kAny, "summarize", nullptr, Known(0, 1)},
    {"Rank", kStored, "", nullptr},
    {"Reshape", kAny, "allow_zero", Reshaped, Known(1)},
    {"Shape", kStored, "", nullptr},
    {"SpaceToBatchND", kAny, "block_shape paddings", SpaceToBatch},
    {"SpaceToDepth", kAny, "block_size", SpaceToDepth},
    {"Squeeze", kAny, "axes strict", Reshaped},
    {"SqueezeAxes", kAny, "", Reshaped, Known(1)},
    {"Stack", kAny, "axis", Stack},
    {"Tile", kAny, "axes", Tile, Known(1)},
    {"Unsqueeze", kAny, "axis", Reshaped},
    {"UnsqueezeAxes", kAny, "", Reshaped, Known(1)},
};

}  // namespace

Rules ShapeRules() { return kShapes; }

}  // namespace nnrt::openvino
