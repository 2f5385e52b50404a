#include "ops/nn/pool.h"

#include <algorithm>

#include "frameworks/import/onnx/windows.h"
#include "graph/limits.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/index.h"

namespace nnrt::onnx {

namespace {

PatchAttrs ReadPool(NodeReader& node) {
  std::vector<int64_t> kernel = node.Ints("kernel_shape");
  absl::Status status =
      CheckWindowList("kernel_shape", kernel, kernel.size(), 1);
  if (kernel.empty() || kernel.size() > kMaxRank - 2) {
    status =
        InvalidError("'kernel_shape': expected 1 to ", kMaxRank - 2, " values");
  }
  if (!status.ok()) {
    node.graph().Fail(status);
    kernel = {1};
  }
  PatchAttrs patch = ReadPatch(node, static_cast<int>(kernel.size()));
  patch.kernel = std::move(kernel);
  return patch;
}

// The extensions are set only where they make a difference, so that the node
// stays a standard one.
PoolAttrs StandardPool(const PatchAttrs& patch, const Term& image) {
  PoolAttrs attrs = {.kernel = InPlane(patch.kernel, 1)};
  SetPlane(patch, attrs);
  if (attrs.dilations == std::vector<int64_t>{1, 1}) attrs.dilations.clear();
  attrs.count_pads =
      patch.count_pads && attrs.pads != std::vector<int64_t>(4, 0);
  if (!patch.ceil) return attrs;
  attrs.round_mode = RoundMode::kCeil;
  const absl::StatusOr<Window> window =
      PoolWindow(attrs, {1, image.dim(1), image.dim(2), 1});
  const auto ends_outside = [](const WindowAxis& axis) {
    return axis.output == kDynamic
               ? axis.after + axis.stride > axis.extent()
               : axis.Position(axis.output - 1, 0) >= axis.input;
  };
  attrs.starts_inside =
      window.ok() && (ends_outside(window->y) || ends_outside(window->x));
  return attrs;
}

template <PoolKind kKind>
Term PoolImage(const PatchAttrs& patch, const Term& image) {
  const PoolAttrs attrs = StandardPool(patch, image);
  return kKind == PoolKind::kMax ? image.Apply<MaxPoolBuilder>(attrs)
                                 : image.Apply<AvgPoolBuilder>(attrs);
}

// Of [N, D, H, W, C]: first along the depth, with each slice as one pixel, and
// then over the slices.
template <PoolKind kKind>
Term PoolVolume(const PatchAttrs& patch, const Term& x) {
  PatchAttrs depth = patch;
  depth.kernel = {patch.kernel[0], 1};
  depth.strides = {patch.strides[0], 1};
  depth.dilations = {patch.dilations[0], 1};
  depth.pads = {patch.pads[0], 0, patch.pads[3], 0};
  const Term thinner = PoolImage<kKind>(depth, x.Merge(2, 5).Unsqueeze(2));
  Terms extents = x.Extents(0, 5);
  extents[1] = thinner.Extent(1);
  const Term volume = thinner.Reshape(extents);
  const auto keeps = [&](int axis) {
    return patch.kernel[axis] == 1 && patch.strides[axis] == 1 &&
           patch.pads[axis] == 0 && patch.pads[3 + axis] == 0;
  };
  if (keeps(1) && keeps(2)) return volume;
  const Term slices = PoolImage<kKind>(patch, volume.Merge(0, 2));
  extents[2] = slices.Extent(1);
  extents[3] = slices.Extent(2);
  return slices.Reshape(extents);
}

template <PoolKind kKind>
TensorIds Pool(NodeReader& node) {
  PatchAttrs patch = ReadPool(node);
  patch.kind = kKind;
  patch.ceil = node.Flag("ceil_mode");
  if (kKind == PoolKind::kMax) patch.column_major = node.Flag("storage_order");
  if (kKind == PoolKind::kAverage) {
    patch.count_pads = node.Flag("count_include_pad");
  }
  if (kKind == PoolKind::kNorm) patch.power = ReadCount(node, "p", 2);
  const int axes = static_cast<int>(patch.kernel.size());
  const Term x = node.Operand(0, axes + 2);
  if (axes <= 3 && kKind != PoolKind::kNorm && node.output_count() == 1) {
    const Term last = ToChannelsLast(x, axes);
    const Term y =
        axes < 3 ? PoolImage<kKind>(patch, last)
                 : PoolVolume<kKind>(
                       patch, kKind == PoolKind::kMax ? last : last.Widened())
                       .Cast(x.type());
    return {ToChannelsFirst(y, axes)};
  }
  const bool bytes =
      x.type() == DataType::kInt8 || x.type() == DataType::kUint8;
  TensorIds outputs = node.graph().Add(PoolNDBuilder::Make(patch),
                                       {bytes ? x.Cast(DataType::kFloat32) : x},
                                       std::vector<DataType>(2));
  outputs[0] = node.graph().Cast(outputs[0], x.type());
  if (kKind != PoolKind::kMax) outputs.pop_back();
  return outputs;
}

template <typename PoolOp, typename ReduceOp>
TensorId GlobalPool(NodeReader& node) {
  const int rank = node.Rank(0);
  const Term x = node.Operand(0);
  if (rank == 4) {
    return ToChannelsFirst(
        ToChannelsLast(x, 2).Apply<PoolOp>(PoolAttrs{.global = true}), 2);
  }
  return x.Apply<ReduceOp>({node.graph().Ints(AxisRange(2, rank))},
                           {.keep_dims = true});
}

TensorId GlobalLpPool(NodeReader& node) {
  const Term x = node.Operand(0);
  const Term size = x.Widened().Apply<AbsBuilder>();
  const auto power = static_cast<double>(ReadCount(node, "p", 2));
  return size.With<PowBuilder>(size.Like(power))
      .Sum(AxisRange(2, node.Rank(0)), true)
      .With<PowBuilder>(size.Like(1 / power))
      .Cast(x.type());
}

TensorId MaxUnpool(NodeReader& node) {
  const PatchAttrs patch = ReadPool(node);
  const int axes = static_cast<int>(patch.kernel.size());
  const int rank = axes + 2;
  const Term x = node.Operand(0, rank);
  Terms extents = x.Extents(0, rank);
  Term size = extents[0] * extents[1];
  for (int i = 0; i < axes; ++i) {
    extents[2 + i] =
        node.Has(2)
            ? node.Operand(2).Reshape({x.Int(rank)}).At(0, 2 + i)
            : (extents[2 + i] - 1.0) * x.Int(patch.strides[i]) +
                  x.Int(patch.kernel[i] - patch.pads[i] - patch.pads[axes + i]);
    size = size * extents[2 + i];
  }
  return node.Operand(1, rank)
      .Merge(0, rank)
      .Unsqueeze(1)
      .Apply<SparseToDenseBuilder>({x.Merge(0, rank), size.Unsqueeze(0)}, {})
      .Reshape(extents);
}

constexpr Converter kConverters[] = {
    {"AveragePool", Pool<PoolKind::kAverage>},
    {"GlobalAveragePool", One<GlobalPool<AvgPoolBuilder, ReduceMeanBuilder>>},
    {"GlobalLpPool", One<GlobalLpPool>},
    {"GlobalMaxPool", One<GlobalPool<MaxPoolBuilder, ReduceMaxBuilder>>},
    {"LpPool", Pool<PoolKind::kNorm>},
    {"MaxPool", Pool<PoolKind::kMax>},
    {"MaxUnpool", One<MaxUnpool>},
};

}  // namespace

Converters PoolConverters() { return kConverters; }

}  // namespace nnrt::onnx
