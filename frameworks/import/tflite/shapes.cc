// The operators that move elements, or make them from shapes.
#include <algorithm>
#include <optional>

#include "frameworks/import/tflite/converters.h"
#include "ops/elementwise/binary.h"
#include "ops/reduce/series.h"
#include "ops/shape/concat.h"
#include "ops/shape/generate.h"
#include "ops/shape/index.h"
#include "ops/shape/pad.h"
#include "ops/shape/reshape.h"
#include "ops/shape/slice.h"
#include "ops/shape/split.h"

namespace nnrt::tflite {

namespace {

constexpr DataType kWide = DataType::kInt64;

Term Reshape(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const Term x = node.In(0);
  if (node.Has(1) && node.In(1).rank() == 1) {
    return x.Apply<ReshapeBuilder>({node.In(1)}, {.allow_zero = true});
  }
  std::vector<int64_t> extents =
      List(OptionsOf<schema::ReshapeOptions>(node).shape());
  // Old files write a scalar so.
  if (extents == std::vector<int64_t>{0}) extents.clear();
  return {graph, graph.Reshape(x, Shape(extents))};
}

Term Squeeze(NodeReader& node) {
  return node.In(0).Apply<SqueezeBuilder>(
      {List(OptionsOf<schema::SqueezeOptions>(node).axes()), true});
}

// The scalar i, if the list is [i, others, others..].
std::optional<Term> FirstOfList(GraphWriter& graph, TensorId list,
                                int64_t others) {
  const Node* joined = graph.Producer(list);
  if (joined == nullptr || joined->type() != OH_NN_OPS_CONCAT ||
      joined->inputs.size() != 2) {
    return std::nullopt;
  }
  const Node* first = graph.Producer(joined->inputs[0]);
  const std::optional<Dims> rest = graph.KnownInts(joined->inputs[1]);
  if (first == nullptr || !SignatureOf(*first).Has(kReshapes) ||
      graph.shape(first->inputs[0]) != Shape{} || !rest ||
      *rest != Dims(rest->size(), others)) {
    return std::nullopt;
  }
  return Term(graph, first->inputs[0]);
}

// The converter sets an item of a list by joining list[:i], the item and
// list[i + 1:]. Their lengths would take a new plan for each trip of a loop.
std::optional<Term> SetItem(GraphWriter& graph, const Terms& parts) {
  const auto source = [&](TensorId id, OpType type) {
    const Node* node = graph.Producer(id);
    return node != nullptr && node->type() == type ? node : nullptr;
  };
  const Node* head = source(parts.front(), OH_NN_OPS_SLICE);
  const Node* tail = source(parts.back(), OH_NN_OPS_SLICE);
  if (parts.size() != 3 || head == nullptr || tail == nullptr ||
      head->inputs[0] != tail->inputs[0]) {
    return std::nullopt;
  }
  const Term list(graph, head->inputs[0]);
  const std::optional<Term> index = FirstOfList(graph, head->inputs[2], -1);
  const std::optional<Term> next = FirstOfList(graph, tail->inputs[1], 0);
  const Node* sum = next ? source(*next, OH_NN_OPS_ADD) : nullptr;
  if (!index || sum == nullptr || sum->inputs[0] != *index ||
      graph.KnownScalar(sum->inputs[1]) != 1 || parts[1].dim(0) != 1 ||
      graph.KnownInts(head->inputs[1]) != Dims(list.rank(), 0) ||
      graph.KnownInts(tail->inputs[2]) != Dims(list.rank(), -1)) {
    return std::nullopt;
  }
  return list.Apply<ScatterSlicesBuilder>(
      {graph.Reshape(index->Cast(kWide), {1, 1}), parts[1]}, {});
}

Term Concatenate(NodeReader& node) {
  const auto& options = OptionsOf<schema::ConcatenationOptions>(node);
  if (options.activation() != schema::Activation::NONE) {
    return node.Unsupported("an activation");
  }
  const Terms parts = node.AllTerms();
  const std::optional<Term> list =
      options.axis() == 0 ? SetItem(node.graph(), parts) : std::nullopt;
  return list ? *list : Concat(parts, options.axis());
}

Term Pack(NodeReader& node) {
  return Stack(node.AllTerms(), OptionsOf<schema::PackOptions>(node).axis());
}

TensorIds Unpack(NodeReader& node) {
  return Pieces<UnstackBuilder>(
      node, 0, {OptionsOf<schema::UnpackOptions>(node).axis()});
}

TensorIds Split(NodeReader& node) {
  return Pieces<SplitBuilder>(node, 1, {node.Int(0)});
}

TensorIds SplitBySizes(NodeReader& node) {
  const Term sizes = node.In(1, 1).Cast(kWide);
  if (node.graph().IsConstant(sizes)) {
    const Dims known = node.Ints(1);
    return Pieces<SplitBuilder>(node, 0,
                                {node.Int(2), 0, {known.begin(), known.end()}});
  }
  const Term x = node.Ranked(0);
  const int axis = node.Axis(node.Int(2), x.rank());
  // One size of -1 takes what is left.
  const Term rest = x.Extent(axis) - sizes.Sum({0}) - 1;
  const Term settled = Where(IsLess(sizes, x.Int(0)), rest, sizes);
  RequireEqual(settled.Sum({0}), x.Extent(axis),
               "the sizes do not add up to the axis");
  TensorIds pieces;
  Term begin = x.Int(0);
  for (int i = 0; i < node.output_count(); ++i) {
    const Term end = begin + settled.Entry(i);
    pieces.push_back(x.Slice(axis, begin, end, x.Int(1)));
    begin = end;
  }
  return pieces;
}

Term StridedSlice(NodeReader& node) {
  const auto& options = OptionsOf<schema::StridedSliceOptions>(node);
  const Term begin = node.In(1);
  return node.In(0).Apply<StridedSliceBuilder>(
      {begin, options.offset() ? begin + node.In(2) : node.In(2), node.In(3)},
      {options.begin_mask(), options.end_mask(), options.ellipsis_mask(),
       options.new_axis_mask(), options.shrink_axis_mask()});
}

Term Reverse(NodeReader& node) { return Reversed(node.In(0), node.Ints(1)); }

Term ReverseSequence(NodeReader& node) {
  const auto& options = OptionsOf<schema::ReverseSequenceOptions>(node);
  return ReverseSequences(node, options.step_axis(), options.batch_axis());
}

Term Pad(NodeReader& node) {
  const Term x = node.In(0);
  return PadWith(x, node.In(1),
                 node.Has(2) ? node.In(2) : x.Like(node.AsIn(0)));
}

Term MirrorPad(NodeReader& node) {
  const bool symmetric = OptionsOf<schema::MirrorPadOptions>(node).symmetric();
  return node.In(0).Apply<PadBuilder>(
      {node.In(1)},
      {.mode = symmetric ? Border::kSymmetric : Border::kReflect});
}

Term DepthToSpace(NodeReader& node) {
  return node.In(0, 4).DepthToSpace(
      OptionsOf<schema::DepthToSpaceOptions>(node).block());
}

Term SpaceToDepth(NodeReader& node) {
  return node.In(0, 4).SpaceToDepth(
      OptionsOf<schema::SpaceToDepthOptions>(node).block());
}

Term SpaceToBatch(NodeReader& node) {
  return flat::SpaceToBatch(node, node.Ints(1), node.In(2));
}

Term BatchToSpace(NodeReader& node) {
  return flat::BatchToSpace(node, node.Ints(1), node.In(2));
}

Term Gather(NodeReader& node) {
  const auto& options = OptionsOf<schema::GatherOptions>(node);
  if (options.batch_dims() == 0) {
    return node.In(0).Take(options.axis(), node.In(1));
  }
  const Term x = node.Ranked(0);
  const Term indices = node.Ranked(1);
  const int axis = node.Axis(options.axis(), x.rank());
  const int64_t batch = int64_t{options.batch_dims()} +
                        (options.batch_dims() < 0 ? indices.rank() : 0);
  if (batch < 0 || batch > std::min(axis, indices.rank())) {
    return node.Invalid("'batch_dims' cannot be ", options.batch_dims());
  }
  return GatherInBatches(x, indices, axis, static_cast<int>(batch));
}

Term EmbeddingLookup(NodeReader& node) {
  return node.In(1).Take(0, node.In(0));
}

// The update is moved back to where it fits.
Term UpdateSlice(NodeReader& node) {
  const Term x = node.Ranked(0);
  const Term update = node.In(1, x.rank());
  const Term starts = node.In(2).Cast(kWide);
  Terms places;
  for (int axis = 0; axis < x.rank(); ++axis) {
    const Term start =
        starts.Entry(axis)
            .With<MinimumBuilder>(x.Extent(axis) - update.Extent(axis))
            .With<MaximumBuilder>(x.Int(0));
    places.push_back(update.Extent(axis).Iota() + start);
  }
  // The last axes that it covers whole move as slices.
  int count = x.rank();
  while (count > 1 && x.dim(count - 1) != kDynamic &&
         x.dim(count - 1) == update.dim(count - 1)) {
    --count;
  }
  if (count == 0) return update;
  Terms tuples;
  for (int axis = 0; axis < count; ++axis) {
    tuples.push_back(
        places[axis].Along(axis, count).Expand(update.Extents(0, count)));
  }
  return x.Apply<ScatterSlicesBuilder>({Stack(tuples, count), update}, {});
}

template <Update kUpdate>
Term UnsortedSegments(NodeReader& node) {
  return JoinSegments(node, node.In(2), kUpdate);
}

Term SegmentSum(NodeReader& node) {
  return JoinSegments(node, node.In(1, 1).Entry(-1) + 1, Update::kAdd);
}

Term OnDiagonal(const Term& x) {
  return IsEqual(x.Positions(std::max(x.rank() - 2, 0)),
                 x.Positions(std::max(x.rank() - 1, 0)));
}

Term MatrixDiag(NodeReader& node) {
  const Term values = node.Ranked(0);
  Terms extents = values.Extents();
  extents.push_back(values.Extent(-1));
  const Term rows = values.Unsqueeze(values.rank()).Expand(extents);
  return Where(OnDiagonal(rows), rows, values.Like(0));
}

Term MatrixSetDiag(NodeReader& node) {
  const Term x = node.Ranked(0);
  if (x.rank() < 2) return node.Invalid("its input needs two axes");
  const Term values = node.In(1, x.rank() - 1);
  const Term rows =
      values.Pad(x.rank() - 2, x.Int(0), x.Extent(-2) - values.Extent(-1));
  return Where(OnDiagonal(x), rows.Unsqueeze(x.rank() - 1), x);
}

Term OneHot(NodeReader& node) {
  return {node.graph(), node.graph().Add<OneHotBuilder>(
                            node.AllInputs(),
                            {OptionsOf<schema::OneHotOptions>(node).axis()})};
}

Term Fill(NodeReader& node) { return node.In(1).With<FillBuilder>(node.In(0)); }

template <typename B>
TensorIds OfShape(NodeReader& node) {
  return {node.graph().Add<B>({node.Stored(0)}, {}, node.Output().tensor.type)};
}

Term BroadcastArgs(NodeReader& node) {
  const Term a = node.In(0, 1);
  const Term b = node.In(1, 1);
  const Term rank = a.Extent(0).With<MaximumBuilder>(b.Extent(0));
  const auto padded = [&](const Term& x) {
    return x.Pad(0, rank - x.Extent(0), x.Int(0), 1);
  };
  return Where(IsEqual(padded(a), a.Like(1)), padded(b), padded(a));
}

constexpr Converter kConverters[] = {
    {"BATCH_TO_SPACE_ND", One<BatchToSpace>, kMoves},
    {"BROADCAST_ARGS", One<BroadcastArgs>},
    {"BROADCAST_TO", Same<ExpandBuilder>, kMoves},
    {"CONCATENATION", One<Concatenate>, kMoves},
    {"DEPTH_TO_SPACE", One<DepthToSpace>, kMoves},
    {"DYNAMIC_UPDATE_SLICE", One<UpdateSlice>, kMoves},
    {"EMBEDDING_LOOKUP", One<EmbeddingLookup>, kMoves},
    {"EXPAND_DIMS", Same<ExpandDimsBuilder>, kMoves},
    {"FILL", One<Fill>, kMoves},
    {"GATHER", One<Gather>, kMoves},
    {"GATHER_ND", Same<GatherNDBuilder>, kMoves},
    {"MATRIX_DIAG", One<MatrixDiag>},
    {"MATRIX_SET_DIAG", One<MatrixSetDiag>},
    {"MIRROR_PAD", One<MirrorPad>, kMoves},
    {"ONE_HOT", One<OneHot>},
    {"PACK", One<Pack>, kMoves},
    {"PAD", One<Pad>, kMoves},
    {"PADV2", One<Pad>, kMoves},
    {"RANGE", Same<ProgressionBuilder>},
    {"RANK", OfShape<RankBuilder>},
    {"RESHAPE", One<Reshape>, kMoves},
    {"REVERSE_SEQUENCE", One<ReverseSequence>, kMoves},
    {"REVERSE_V2", One<Reverse>, kMoves},
    {"SCATTER_ND", Same<ScatterNDBuilder>},
    {"SEGMENT_SUM", One<SegmentSum>},
    {"SHAPE", OfShape<ShapeBuilder>},
    {"SLICE", Same<SliceBuilder>, kMoves},
    {"SPACE_TO_BATCH_ND", One<SpaceToBatch>, kMoves},
    {"SPACE_TO_DEPTH", One<SpaceToDepth>, kMoves},
    {"SPARSE_TO_DENSE", One<SparseToDense>},
    {"SPLIT", Split, kMoves},
    {"SPLIT_V", SplitBySizes, kMoves},
    {"SQUEEZE", One<Squeeze>, kMoves},
    {"STRIDED_SLICE", One<StridedSlice>, kMoves},
    {"TILE", Same<TileBuilder>, kMoves},
    {"TRANSPOSE", Same<TransposeBuilder>, kMoves},
    {"UNPACK", Unpack, kMoves},
    {"UNSORTED_SEGMENT_MAX", One<UnsortedSegments<Update::kMaximum>>},
    {"UNSORTED_SEGMENT_MIN", One<UnsortedSegments<Update::kMinimum>>},
    {"UNSORTED_SEGMENT_PROD", One<UnsortedSegments<Update::kMultiply>>},
    {"UNSORTED_SEGMENT_SUM", One<UnsortedSegments<Update::kAdd>>}};

}  // namespace

Converters ShapeConverters() { return kConverters; }

}  // namespace nnrt::tflite
