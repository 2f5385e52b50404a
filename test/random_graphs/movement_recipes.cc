// Operators that move, pick or reduce elements.
#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "frameworks/writer/graph_writer.h"
#include "test/random_graphs/generator.h"

namespace nnrt::random_graphs {

namespace {

Dims Shuffled(Generator& g, Dims list) {
  for (int64_t i = std::ssize(list); i-- > 1;) {
    std::swap(list[i], list[g.Between(0, i)]);
  }
  return list;
}

Dims SomeOrder(Generator& g, int rank) {
  Dims axes(rank);
  std::iota(axes.begin(), axes.end(), 0);
  return Shuffled(g, axes);
}

// An axis of `x`, which has one, counted from 0.
int64_t PlainAxis(Generator& g, TensorId x) {
  return g.Between(0, g.shape(x).rank() - 1);
}

TensorId OneResult(Generator& g, const TensorIds& results) {
  return results.empty() ? kNoTensor
                         : results[g.Between(0, std::ssize(results) - 1)];
}

TensorId Transpose(Generator& g, TensorId x) {
  const int rank = g.shape(x).rank();
  return g.Op("Transpose",
              {x, g.List(g.OneOf({ChannelsFirst(rank), ChannelsFirst(rank),
                                  ChannelsLast(rank), SomeOrder(g, rank)}))});
}

TensorId Reshape(Generator& g, TensorId x) {
  Dims dims = Shuffled(g, g.shape(x).dims());
  switch (g.Between(0, 5)) {
    case 0:
      return g.Op("Flatten", {x}, {{"axis", g.Axis(x)}});
    case 1:
      return dims.size() > 4 ? x
                             : g.Op("Unsqueeze", {x}, {{"axis", g.Axis(x)}});
    case 2:
      return g.Op("Squeeze", {x}, {{"axes", Dims{g.Axis(x)}}});
    case 3: {
      // As exporters compute a shape.
      const TensorId extents = g.Op("Shape", {x}, {}, DataType::kInt64);
      const TensorId order = g.List(SomeOrder(g, g.shape(x).rank()));
      return g.Op("Reshape",
                  {x, g.Op("Gather", {extents, order, g.List({0})})});
    }
    default:
      if (!dims.empty() && g.Chance(0.5)) dims[0] = -1;
      return g.Op("Reshape", {x, g.List(dims)});
  }
}

TensorId Slice(Generator& g, TensorId x) {
  Dims begins;
  Dims ends;
  Dims steps;
  Dims sizes;
  const Shape shape = g.shape(x);
  for (const int64_t dim : shape.dims()) {
    const bool whole = dim == 0 || g.Chance(0.6);
    begins.push_back(whole ? 0 : g.Between(0, dim - 1));
    ends.push_back(whole ? dim : g.Between(begins.back() + 1, dim));
    steps.push_back(whole ? 1 : g.Between(1, 3));
    sizes.push_back(ends.back() - begins.back());
  }
  if (g.Chance(0.3)) return g.Op("Slice", {x, g.List(begins), g.List(sizes)});
  if (g.Chance(0.3)) {
    return g.Op("SliceAxes", {x, g.List({-1}), g.List({-1000}),
                              g.List({g.Axis(x)}), g.List({-g.Between(1, 2)})});
  }
  return g.Op("StridedSlice", {x, g.List(begins), g.List(ends), g.List(steps)});
}

TensorId Split(Generator& g, TensorId x) {
  const int64_t count = g.Between(2, 3);
  return OneResult(
      g,
      g.Add(MakeNode("Split", {{"axis", g.Axis(x)}, {"output_count", count}}),
            {x}, std::vector<Tensor>(count)));
}

TensorId Concat(Generator& g, TensorId x) {
  if (g.shape(x).rank() == 0 || g.Chance(0.1)) {
    const TensorId other = g.Operand(x, g.shape(x));
    return g.Op("Stack", {x, other}, {{"axis", g.Axis(x)}});
  }
  const int64_t axis = g.Chance(0.4) ? g.shape(x).rank() - 1 : PlainAxis(g, x);
  Dims pieces = {x};
  for (int64_t count = g.Between(1, 2); count > 0; --count) {
    Shape shape = g.shape(x);
    if (g.Chance(0.4)) shape[axis] = g.Extent(9);
    pieces.push_back(g.Operand(x, shape));
  }
  pieces = Shuffled(g, pieces);
  return g.Op("Concat", TensorIds(pieces.begin(), pieces.end()),
              {{"axis", axis}});
}

TensorId Repeat(Generator& g, TensorId x) {
  Dims counts;
  Dims extents = g.shape(x).dims();
  for (int64_t& dim : extents) {
    counts.push_back(g.OneOf({1, 1, 1, 2, 3}));
    if (dim == 1) dim = counts.back();
  }
  if (g.Chance(0.4)) return g.Op("Tile", {x, g.List(counts)});
  return g.Chance(0.5) ? g.Op("Expand", {x, g.List(extents)})
                       : g.Op("BroadcastTo", {x}, {{"shape", extents}});
}

TensorId Pad(Generator& g, TensorId x) {
  const int64_t rank = g.shape(x).rank();
  const bool may_crop = g.Chance(0.4);
  std::vector<double> pads(2 * rank);
  for (double& pad : pads) pad = g.OneOf({0, 0, 0, 0, 1, 2, may_crop ? -1 : 0});
  if (may_crop) {
    return g.Op("PadAxes", {x, g.List(Dims(pads.begin(), pads.end()))},
                {{"mode", g.Between(0, 3)}});
  }
  const TensorId list =
      g.Constant({.type = DataType::kInt32, .shape = {rank, 2}}, pads);
  return g.Op("Pad", {x, list},
              {{"mode", g.Between(0, 2)}, {"value", g.OneOf({0, 0, 1})}});
}

TensorId Blocks(Generator& g, TensorId x) {
  if (g.Chance(0.5)) return g.Op("SpaceToDepth", {x}, {{"block_size", 2}});
  return g.Op("DepthToSpace", {x},
              {{"block_size", 2}, {"mode", g.Between(0, 1)}});
}

TensorId Gather(Generator& g, TensorId x) {
  if (g.shape(x).rank() == 0) return kNoTensor;
  const int64_t axis = PlainAxis(g, x);
  Shape shape = g.shape(x);
  const int64_t extent = shape[axis];
  const auto indices = [&](DataType type, const Shape& of, int64_t low,
                           int64_t end) {
    return g.MaybeFed(g.Integers(type, of, low, end - 1), 0.5);
  };
  switch (g.Between(0, 5)) {
    case 0:
      shape[axis] = g.Extent(9);
      return g.Op("GatherElements",
                  {x, indices(DataType::kInt64, shape, -extent, extent)},
                  {{"axis", axis}});
    case 1:
      return g.Op("GatherND", {x, indices(DataType::kInt32, {g.Extent(9), 1}, 0,
                                          shape[0])});
    case 2:
      return g.Op(
          "ScatterElements",
          {x, indices(DataType::kInt64, shape, 0, extent), g.Operand(x, shape)},
          {{"axis", axis}, {"update", g.Between(0, 4)}});
    default: {
      const Shape of =
          g.OneOf({Shape(), Shape{g.Extent(20)}, Shape{2, g.Extent(4)}});
      return g.Op("Gather",
                  {x,
                   indices(g.OneOf({DataType::kInt32, DataType::kInt64}), of,
                           -extent, extent),
                   g.List({axis})});
    }
  }
}

TensorId Reduce(Generator& g, TensorId x) {
  Dims axes = SomeOrder(g, g.shape(x).rank());
  axes.resize(std::min(g.Between(1, 3), std::ssize(axes)));
  if (axes.size() == 2 && g.shape(x).rank() == 4 && g.Chance(0.5)) {
    axes = {1, 2};
  }
  const char* op =
      g.type(x) == DataType::kBool
          ? "ReduceAll"
          : g.OneOf({"ReduceMean", "ReduceMean", "ReduceSum", "ReduceSum",
                     "ReduceMax", "ReduceMin", "ReduceL2", "ReduceProd"});
  const TensorId list = g.List(axes);
  return g.Op(op, {x, list},
              {{"keep_dims", g.Chance(0.6)},
               {"reduce_to_end", g.Chance(0.05)},
               {"coeff", g.OneOf({0, 0, 2})}});
}

TensorId Search(Generator& g, TensorId x) {
  const DataType index = g.OneOf({DataType::kInt32, DataType::kInt64});
  switch (g.Between(0, 3)) {
    case 0:
      return g.Op("ArgMax", {x},
                  {{"axis", g.Axis(x)}, {"keep_dims", g.Chance(0.5)}}, index);
    case 1: {
      const TensorId count = g.List({g.Between(1, 3)});
      return OneResult(g, g.Add(MakeNode("TopK", {{"axis", g.Axis(x)}}),
                                {x, count}, {{}, {.type = index}}));
    }
    case 2: {
      const TensorId axis = g.List({g.Axis(x)});
      return g.Op("Cumulate", {x, axis},
                  {{"exclusive", g.Chance(0.3)}, {"reverse", g.Chance(0.3)}});
    }
    default: {
      // What follows has a shape that depends on data.
      const TensorId flat = g.WithRank(x, 1);
      const TensorId found =
          g.Op("NonZero", {g.Op("Greater", {flat, g.Operand(flat, {})})});
      return g.Op("Gather", {flat, found, g.List({0})});
    }
  }
}

constexpr Recipe kRecipes[] = {
    {Transpose, Recipe::kAny, 0, 12}, {Reshape, Recipe::kAny, 0, 7},
    {Slice, Recipe::kAny, 0, 5},      {Split, Recipe::kAny, 0, 2},
    {Concat, Recipe::kAny, 0, 6},     {Repeat, Recipe::kAny, 0, 3},
    {Pad, Recipe::kAny, 0, 4},        {Blocks, Recipe::kAny, 4, 1},
    {Gather, Recipe::kAny, 0, 5},     {Reduce, Recipe::kAny, 0, 7},
    {Search, Recipe::kAny, 0, 4}};

}  // namespace

absl::Span<const Recipe> MovementRecipes() { return kRecipes; }

}  // namespace nnrt::random_graphs
