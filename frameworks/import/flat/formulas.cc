#include "frameworks/import/flat/formulas.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "frameworks/writer/narrow_weights.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/matmul.h"
#include "ops/shape/axes.h"
#include "ops/shape/generate.h"
#include "ops/shape/index.h"
#include "ops/shape/pad.h"
#include "ops/shape/reshape.h"
#include "ops/shape/slice.h"
#include "ops/shape/unique.h"

namespace nnrt::flat {

namespace {

constexpr DataType kWide = DataType::kInt64;

Term Flat(const Term& x) { return {x.graph(), x.graph().Reshape(x, {-1})}; }

bool CheckBlocks(NodeReader& node, const Term& x, const Dims& blocks) {
  if (std::ssize(blocks) >= x.rank() ||
      std::ranges::any_of(blocks, [](int64_t block) { return block < 1; })) {
    node.Invalid("blocks of ", ToString(blocks), " do not suit ",
                 x.shape().ToString());
  }
  return node.graph().status().ok();
}

Term Margin(const Term& margins, int axis, int side) {
  return Flat(margins).Cast(kWide).Entry(2 * (axis - 1) + side);
}

// From [N, outer, block, outer, block.., rest..] to [block.., N, outer..].
Dims BlocksFirst(int count, int rank) {
  Dims perm;
  for (int i = 0; i < count; ++i) perm.push_back(2 * i + 2);
  perm.push_back(0);
  for (int i = 0; i < count; ++i) perm.push_back(2 * i + 1);
  for (int i = 2 * count + 1; i < rank + count; ++i) perm.push_back(i);
  return perm;
}

}  // namespace

Term BiasOr0(NodeReader& node, int input, int64_t count) {
  if (node.Has(input)) return node.In(input);
  return {node.graph(), node.graph().Filled(DataType::kFloat32, {count}, 0)};
}

Term Convolve(const Term& x, const Term& filters, const Term& bias,
              ConvAttrs attrs) {
  if (attrs.groups > 1 && filters.dim(3) == 1 && attrs.groups == x.dim(3) &&
      !attrs.half_weights) {
    attrs.groups = 1;
    return x.Apply<DepthwiseConv2DNativeBuilder>({filters, bias}, attrs);
  }
  return x.Apply<Conv2DBuilder>({filters, bias}, std::move(attrs));
}

Term Convolve(NodeReader& node, ConvAttrs attrs) {
  const Term stored = node.Stored(1);
  attrs.half_weights = stored.type() == DataType::kFloat16 &&
                       node.graph().IsConstant(stored) && stored.dim(3) > 1 &&
                       stored.shape().NumElements() >= kLeastNarrowWeights;
  const Term x = node.In(0, 4);
  const Term filters = attrs.half_weights ? stored : node.In(1, 4);
  return Convolve(x, filters, BiasOr0(node, 2, filters.dim(0)),
                  std::move(attrs));
}

Term PlusBias(NodeReader& node, const Term& x) {
  return node.Has(2) ? x + node.In(2) : x;
}

Term Dense(NodeReader& node, const Term& x, const Term& weights) {
  TensorIds operands = {weights};
  if (node.Has(2)) operands.push_back(node.In(2));
  return x.Apply<FullConnectionBuilder>(operands, {});
}

Term PickNearest(Term x, const Term& size, bool corners, bool half_pixel) {
  const Term one = x.Int(1);
  const auto span = [&](const Term& extent) {
    return (corners ? (extent - one).With<MaximumBuilder>(one) : extent)
        .Cast(DataType::kFloat32);
  };
  for (const int axis : {2, 1}) {
    const Term out = size.Cast(kWide).Entry(axis - 1);
    const Term in = x.Extent(axis);
    const Term places =
        (out.Iota().Cast(DataType::kFloat32) + (half_pixel ? 0.5 : 0)) *
        (span(in) / span(out));
    x = x.Take(axis, (places + (corners ? 0.5 : 0))
                         .Cast(kWide)
                         .With<MinimumBuilder>(in - one));
  }
  return x;
}

Term Reversed(Term x, absl::Span<const int64_t> axes) {
  for (const int64_t axis : axes) {
    if (x.graph().status().ok()) x = x.Reversed(axis);
  }
  return x;
}

Term PadWith(const Term& x, const Term& pads, const Term& value) {
  const std::optional<double> known = x.graph().KnownScalar(value);
  if (known && static_cast<float>(*known) == *known) {
    return x.Apply<PadBuilder>({pads}, {static_cast<float>(*known)});
  }
  return x.Apply<PadAxesBuilder>({Flat(pads.Transpose({1, 0})), value}, {});
}

Term Sign(const Term& x) {
  const Term zero = x.Like(0);
  return IsLess(zero, x).Cast(x.type()) - IsLess(x, zero).Cast(x.type());
}

Term GatherInBatches(const Term& x, const Term& indices, int axis, int batch) {
  if (batch == 0) return x.Take(axis, indices);
  // As [batches, outer, axis, inner].
  const Term whole =
      x.Merge(axis + 1, x.rank()).Merge(batch, axis).Merge(0, batch);
  const Term picks =
      indices.Merge(batch, indices.rank()).Merge(0, batch).Cast(kWide);
  Terms extents = whole.Extents();
  if (extents.size() != 4) return whole;
  extents[2] = picks.Extent(1);
  const Term picked = whole.Apply<GatherElementsBuilder>(
      {picks.Unsqueeze(1).Unsqueeze(3).Expand(extents)}, {2});
  extents = x.Extents(0, axis);
  for (const Terms& more : {indices.Extents(batch, indices.rank()),
                            x.Extents(axis + 1, x.rank())}) {
    extents.insert(extents.end(), more.begin(), more.end());
  }
  return picked.Reshape(extents);
}

Term ReverseSequences(NodeReader& node, int64_t step_axis, int64_t batch_axis) {
  const Term x = node.Ranked(0);
  const int axis = node.Axis(step_axis, x.rank());
  const Term steps = x.Positions(axis);
  const Term lengths = node.In(1, 1).Cast(kWide).Along(
      node.Axis(batch_axis, x.rank()), x.rank());
  const Term sources =
      Where(IsLess(steps, lengths), lengths - steps - 1, steps);
  return x.Apply<GatherElementsBuilder>({sources.Expand(x.Extents())}, {axis});
}

Term JoinSegments(NodeReader& node, const Term& count, Update update) {
  const Term segments = node.Ranked(1);
  const Term rows = node.Ranked(0).Merge(0, segments.rank());
  const double most = IsFloat(rows.type())
                          ? std::numeric_limits<float>::max()
                          : double{std::numeric_limits<int32_t>::max()} + 1;
  const double start = update == Update::kMultiply  ? 1
                       : update == Update::kMaximum ? -most
                       : update == Update::kMinimum ? most
                                                    : 0;
  // A negative segment is dropped, here by way of one more at the end.
  const Term last = count.Cast(kWide).Reshape({});
  const Term places = Flat(segments).Cast(kWide);
  Terms extents = rows.Extents(1, rows.rank());
  extents.insert(extents.begin(), last + 1);
  return rows.Filled(extents, start)
      .Apply<ScatterSlicesBuilder>(
          {Where(IsLess(places, last.Int(0)), last, places).Unsqueeze(1), rows},
          {update})
      .Slice(0, 0, -1);
}

Term SpaceToBatch(NodeReader& node, const Dims& blocks, const Term& margins) {
  Term x = node.Ranked(0);
  if (!CheckBlocks(node, x, blocks)) return x;
  const int count = static_cast<int>(blocks.size());
  const Dims perm = BlocksFirst(count, x.rank());
  for (int axis = 1; axis <= count; ++axis) {
    x = x.Pad(axis, Margin(margins, axis, 0), Margin(margins, axis, 1),
              node.AsIn(0));
  }
  Terms extents = x.Extents();
  for (int axis = count; axis > 0; --axis) {
    const Term block = x.Int(blocks[axis - 1]);
    extents[axis] = extents[axis] / block;
    extents.insert(extents.begin() + axis + 1, block);
  }
  return x.Reshape(extents).Transpose(perm).Merge(0, count + 1);
}

Term BatchToSpace(NodeReader& node, const Dims& blocks, const Term& margins) {
  Term x = node.Ranked(0);
  if (!CheckBlocks(node, x, blocks)) return x;
  const int count = static_cast<int>(blocks.size());
  const Dims perm = BlocksFirst(count, x.rank());
  Dims back(perm.size());
  for (int i = 0; i < std::ssize(perm); ++i) back[perm[i]] = i;
  for (int i = 0; i < count; ++i) x = x.Split(i, x.Int(blocks[i]));
  x = x.Transpose(back);
  for (int axis = 1; axis <= count; ++axis) {
    x = x.Merge(axis, axis + 2);
    x = x.Slice(axis, Margin(margins, axis, 0),
                x.Extent(axis) - Margin(margins, axis, 1), x.Int(1));
  }
  return x;
}

Term AddN(NodeReader& node) {
  Term sum = node.In(0);
  for (int i = 1; i < node.input_count(); ++i) sum = sum + node.In(i);
  return sum;
}

Term FloorMod(NodeReader& node) {
  return node.In(0).Apply<ModBuilder>({node.In(1)}, {.floored = true});
}

Term FloorDiv(NodeReader& node) {
  const Term a = node.In(0);
  const Term b = node.In(1);
  return IsFloat(a.type()) ? (a / b).Apply<FloorBuilder>()
                           : (a - FloorMod(node)) / b;
}

Term ZerosLike(NodeReader& node) {
  const Term x = node.In(0);
  return x.Like(0).With<FillBuilder>(x.ExtentList());
}

Term TrueIndices(NodeReader& node) {
  return node.In(0).Apply<NonZeroBuilder>().Transpose({1, 0});
}

Term SparseToDense(NodeReader& node) {
  Term places = node.Ranked(0).Cast(kWide);
  if (places.rank() < 2) places = Flat(places).Unsqueeze(1);
  const Term values = node.In(2);
  const Term others = node.Has(3) ? node.In(3) : values.Like(0);
  return others.With<FillBuilder>(node.In(1))
      .Apply<ScatterSlicesBuilder>({places, values.Expand({places.Extent(0)})},
                                   {});
}

TensorIds Unique(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const Term x = node.In(0, 1);
  const TensorIds groups = graph.Add(UniqueBuilder::Make({.sorted = false}),
                                     {x}, {kWide, kWide, kWide});
  const DataType type =
      node.Output(std::min(node.output_count() - 1, 1)).tensor.type;
  return {x.Take(0, {graph, groups[0]}),
          graph.Cast(groups[1], type == kWide ? kWide : DataType::kInt32)};
}

}  // namespace nnrt::flat
