// The operators that move elements, or make them from shapes.
#include <algorithm>

#include "frameworks/import/mindspore/converters.h"
#include "frameworks/import/mindspore/tensors.h"
#include "ops/reduce/series.h"
#include "ops/shape/axes.h"
#include "ops/shape/generate.h"
#include "ops/shape/index.h"
#include "ops/shape/pad.h"
#include "ops/shape/reshape.h"
#include "ops/shape/slice.h"
#include "ops/shape/split.h"

namespace nnrt::mindspore {

namespace {

constexpr DataType kIndex = DataType::kInt32;
constexpr DataType kWide = DataType::kInt64;

int64_t AxisOf(const NodeReader& node) {
  return OptionsOf<schema::Axis>(node).axis();
}

std::vector<int64_t> AxesOf(const NodeReader& node) {
  return List(OptionsOf<schema::Axes>(node).axes());
}

Term ListIn(NodeReader& node, int input) {
  return {node.graph(), node.graph().Reshape(node.In(input), {-1})};
}

// The input if it is there, or else the field.
Term ListOr(NodeReader& node, int input, const std::vector<int64_t>& field) {
  return node.Has(input) ? ListIn(node, input)
                         : Term(node.graph(), node.graph().Ints(field));
}

Term Reshape(NodeReader& node) {
  return node.In(0).With<ReshapeBuilder>(ListIn(node, 1));
}

Term Flatten(NodeReader& node) {
  return node.In(0).Apply<FlattenBuilder>(
      {OptionsOf<schema::Flatten>(node).axis()});
}

Term Squeeze(NodeReader& node) {
  const Term x = node.In(0);
  return node.Has(1) ? x.With<SqueezeAxesBuilder>(ListIn(node, 1))
                     : x.Apply<SqueezeBuilder>({AxesOf(node)});
}

Term Unsqueeze(NodeReader& node) {
  return node.In(0).With<UnsqueezeAxesBuilder>(ListOr(node, 1, AxesOf(node)));
}

template <Term (*kJoin)(const Terms&, int)>
Term Join(NodeReader& node) {
  Terms parts = node.AllTerms();
  const DataType type = std::ranges::max(parts, {}, &Term::type).type();
  for (Term& part : parts) part = part.Cast(type);
  return kJoin(parts,
               static_cast<int>(std::clamp<int64_t>(AxisOf(node), -99, 99)));
}

TensorIds Unstack(NodeReader& node) {
  return Pieces<UnstackBuilder>(node, 0, {AxisOf(node)});
}

TensorIds Split(NodeReader& node) {
  const auto& options = OptionsOf<schema::Split>(node);
  std::vector<int64_t> sizes = List(options.size_splits());
  if (node.Has(1)) {
    const Dims given = node.Ints(1);
    sizes.assign(given.begin(), given.end());
  }
  if (std::ranges::count(sizes, 0) == std::ssize(sizes)) sizes.clear();
  return Pieces<SplitBuilder>(node, 0, {options.axis(), 0, sizes});
}

Term StridedSlice(NodeReader& node) {
  const auto& options = OptionsOf<schema::StridedSlice>(node);
  const Term x = node.In(0);
  if (node.Has(4)) {
    return x.Apply<SliceAxesBuilder>(
        {ListIn(node, 1), ListIn(node, 2), ListIn(node, 3), ListIn(node, 4)},
        {});
  }
  return x.Apply<StridedSliceBuilder>(
      {node.In(1), node.In(2), node.In(3)},
      {options.begin_mask(), options.end_mask(), options.ellipsis_mask(),
       options.new_axis_mask(), options.shrink_axis_mask()});
}

Term Slice(NodeReader& node) {
  return node.In(0).Apply<SliceBuilder>({node.In(1), node.In(2)},
                                        {AxesOf(node)});
}

Term Crop(NodeReader& node) {
  const auto& options = OptionsOf<schema::Crop>(node);
  return node.In(0).Apply<CropBuilder>(
      {node.In(1).ExtentList()}, {options.axis(), List(options.offsets())});
}

Term Reverse(NodeReader& node) {
  return node.Has(1) ? Reversed(node.In(0), node.Ints(1))
                     : Reversed(node.In(0), AxesOf(node));
}

Term ReverseSequence(NodeReader& node) {
  const auto& options = OptionsOf<schema::ReverseSequence>(node);
  return ReverseSequences(node, options.seq_dim(), options.batch_dim());
}

Term Pad(NodeReader& node) {
  const auto& options = OptionsOf<schema::PadFusion>(node);
  const Term x = node.In(0);
  const Term pads(node.graph(), node.graph().Reshape(node.In(1), {-1, 2}));
  switch (options.padding_mode()) {
    case schema::PaddingMode::CONSTANT:
      return PadWith(x, pads,
                     node.Has(2) ? node.In(2)
                                 : x.Like(node.AsIn(options.constant_value())));
    case schema::PaddingMode::REFLECT:
      return x.Apply<PadBuilder>({pads}, {.mode = Border::kReflect});
    case schema::PaddingMode::SYMMETRIC:
      return x.Apply<PadBuilder>({pads}, {.mode = Border::kSymmetric});
    default:
      return node.Unsupported("mode ",
                              static_cast<int>(options.padding_mode()));
  }
}

Term Tile(NodeReader& node) {
  return node.In(0).Apply<TileBuilder>({node.In(1)}, {AxesOf(node)});
}

Term BroadcastTo(NodeReader& node) {
  const Term x = node.In(0);
  if (node.Has(1)) return x.With<ExpandBuilder>(node.In(1));
  return x.Apply<BroadcastToBuilder>(
      {List(OptionsOf<schema::BroadcastTo>(node).shape())});
}

Term DepthToSpace(NodeReader& node) {
  const auto& options = OptionsOf<schema::DepthToSpace>(node);
  return node.In(0, 4).DepthToSpace(options.block_size(),
                                    Text(options.mode()) == "CRD");
}

Term SpaceToDepth(NodeReader& node) {
  return node.In(0, 4).SpaceToDepth(
      OptionsOf<schema::SpaceToDepth>(node).block_size());
}

template <Term (*kMove)(NodeReader&, const Dims&, const Term&)>
Term Blocks(NodeReader& node) {
  if (node.Has(2)) return kMove(node, node.Ints(1), node.In(2));
  const auto& options = OptionsOf<schema::Blocks>(node);
  Dims margins;
  for (const schema::Vec* pair : OrEmpty(OrEmpty(options.margins()).data())) {
    const std::vector<int64_t> sides = List(pair->data());
    if (sides.size() != 2) return node.Invalid("its margins must be pairs");
    margins.insert(margins.end(), sides.begin(), sides.end());
  }
  const std::vector<int64_t> blocks = List(options.block_size());
  return kMove(node, {blocks.begin(), blocks.end()},
               {node.graph(), node.graph().Ints(margins)});
}

Term Gather(NodeReader& node) {
  return node.In(0).Apply<GatherBuilder>({node.In(1).Cast(kWide), node.In(2)},
                                         {});
}

Term GatherElements(NodeReader& node) {
  return node.In(0).Apply<GatherElementsBuilder>({node.In(2).Cast(kWide)},
                                                 {node.Int(1)});
}

Term ScatterElements(NodeReader& node) {
  return node.In(0).Apply<ScatterElementsBuilder>(
      {node.In(1).Cast(kWide), node.In(2)}, {.axis = AxisOf(node)});
}

template <Update kUpdate>
Term ScatterSlices(NodeReader& node) {
  return node.In(0).Apply<ScatterSlicesBuilder>(
      {node.In(1).Cast(kWide), node.In(2)}, {kUpdate});
}

Term SegmentSum(NodeReader& node) {
  return JoinSegments(node, node.In(2), Update::kAdd);
}

// From ONNX, one input holds the values for off and on.
Term OneHot(NodeReader& node) {
  const bool apart = node.Has(3);
  const Term depth = node.In(1).Cast(kWide);
  const Term indices = node.In(0).Cast(kWide);
  return (apart ? indices : indices.FromStart(depth))
      .Apply<OneHotBuilder>({depth, apart ? node.In(2) : node.In(2).Entry(1),
                             apart ? node.In(3) : node.In(2).Entry(0)},
                            {OptionsOf<schema::OneHot>(node).axis()});
}

template <bool kUpper>
Term Triangle(NodeReader& node) {
  const Term x = node.Ranked(0);
  if (x.rank() < 2) return node.Invalid("its input needs two axes");
  const Term above = x.Positions(x.rank() - 1) - x.Positions(x.rank() - 2);
  const Term edge = node.Has(1) ? node.In(1).Cast(kWide) : x.Int(0);
  return Where(kUpper ? IsLess(above, edge) : IsLess(edge, above), x.Like(0),
               x);
}

Term Range(NodeReader& node) {
  GraphWriter& graph = node.graph();
  if (node.Has(2)) {
    return node.In(0).Reshape({}).Apply<ProgressionBuilder>(
        {node.In(1).Reshape({}), node.In(2).Reshape({})}, {});
  }
  const auto& options = OptionsOf<schema::Range>(node);
  return {graph, graph.Add<RangeBuilder>(
                     {graph.Int64(0)},
                     {options.start(), options.limit(), options.delta()})};
}

Term ConstantOfShape(NodeReader& node) {
  const auto& options = OptionsOf<schema::ConstantOfShape>(node);
  const auto& values = OrEmpty(options.value());
  const DataType type = TypeOf(options.data_type());
  if (type == DataType::kUnknown) return node.Unsupported("its type");
  const Term value(
      node.graph(),
      node.graph().Scalar(type, values.size() > 0 ? values.Get(0) : 0));
  return value.With<FillBuilder>(node.In(0));
}

Term FillShapeFirst(NodeReader& node) {
  return node.In(1).With<FillBuilder>(node.In(0));
}

Term ShapeList(NodeReader& node) {
  return node.Stored(0).Apply<ShapeBuilder>();
}

Term Rank(NodeReader& node) {
  return node.Stored(0).AxisCount().Cast(kIndex).Unsqueeze(0);
}

Term Size(NodeReader& node) {
  return node.Stored(0).ElementCount().Cast(kIndex);
}

Term NonZero(NodeReader& node) {
  return node.In(0).Apply<NonZeroBuilder>().Cast(kIndex);
}

constexpr Converter kConverters[] = {
    {"BatchToSpace", One<Blocks<BatchToSpace>>, kMoves},
    {"BatchToSpaceND", One<Blocks<BatchToSpace>>, kMoves},
    {"BroadcastTo", One<BroadcastTo>, kMoves},
    {"Concat", One<Join<Concat>>, kMoves},
    {"ConstantOfShape", One<ConstantOfShape>},
    {"Crop", One<Crop>, kMoves},
    {"DepthToSpace", One<DepthToSpace>, kMoves},
    {"ExpandDims", Same<ExpandDimsBuilder>, kMoves},
    {"Fill", Same<FillBuilder>},
    {"FillV2", One<FillShapeFirst>},
    {"Flatten", One<Flatten>, kMoves},
    {"Gather", One<Gather>, kMoves},
    {"GatherD", One<GatherElements>, kMoves},
    {"GatherNd", Same<GatherNDBuilder>, kMoves},
    {"NonZero", One<NonZero>},
    {"OneHot", One<OneHot>},
    {"PadFusion", One<Pad>, kMoves},
    {"Range", One<Range>},
    {"Rank", One<Rank>},
    {"Reshape", One<Reshape>, kMoves},
    {"ReverseSequence", One<ReverseSequence>, kMoves},
    {"ReverseV2", One<Reverse>, kMoves},
    {"ScatterElements", One<ScatterElements>},
    {"ScatterNd", Same<ScatterNDBuilder>},
    {"ScatterNdUpdate", One<ScatterSlices<Update::kReplace>>},
    {"Shape", One<ShapeList>},
    {"Size", One<Size>},
    {"SliceFusion", One<Slice>, kMoves},
    {"SpaceToBatch", One<Blocks<SpaceToBatch>>, kMoves},
    {"SpaceToBatchND", One<Blocks<SpaceToBatch>>, kMoves},
    {"SpaceToDepth", One<SpaceToDepth>, kMoves},
    {"SparseToDense", One<SparseToDense>},
    {"Split", Split, kMoves},
    {"Squeeze", One<Squeeze>, kMoves},
    {"Stack", One<Join<Stack>>, kMoves},
    {"StridedSlice", One<StridedSlice>, kMoves},
    {"TensorScatterAdd", One<ScatterSlices<Update::kAdd>>},
    {"TileFusion", One<Tile>, kMoves},
    {"Transpose", Same<TransposeBuilder>, kMoves},
    {"Tril", One<Triangle<false>>},
    {"Triu", One<Triangle<true>>},
    {"Unique", Unique},
    {"UnsortedSegmentSum", One<SegmentSum>},
    {"Unsqueeze", One<Unsqueeze>, kMoves},
    {"Unstack", Unstack, kMoves}};

}  // namespace

Converters ShapeConverters() { return kConverters; }

}  // namespace nnrt::mindspore
