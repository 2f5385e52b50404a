// Operators that read or write at indices, or make patterns of them.
#include "ops/shape/index.h"

#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/reduce/series.h"
#include "ops/shape/concat.h"
#include "ops/shape/reshape.h"
#include "ops/shape/scatter.h"
#include "ops/shape/slice.h"
#include "ops/shape/unique.h"

namespace nnrt::onnx {

namespace {

TensorId Indices(NodeReader& node, int input) {
  const TensorId indices = node.In(input);
  const DataType type = node.graph().type(indices);
  if (!kIndices.Has(type)) {
    return node.Invalid("input ", input, " must be INT32 or INT64, and is ",
                        Name(type));
  }
  return node.graph().Cast(indices, DataType::kInt64);
}

TensorId Gather(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId indices = node.In(1);
  const int64_t axis = node.Int("axis", 0);
  // One extent is often known where the whole shape is not.
  const Node* source = graph.Producer(node.In(0));
  if (source != nullptr && source->type() == OH_NN_OPS_SHAPE && axis == 0 &&
      graph.IsConstant(indices) && graph.shape(indices).NumElements() == 1) {
    return graph.Reshape(Term(graph, source->inputs[0])
                             .Extent(graph.KnownInts(indices)->front()),
                         graph.shape(indices));
  }
  return graph.Add<GatherBuilder>({node.In(0), indices, graph.Ints({axis})});
}

TensorId GatherElements(NodeReader& node) {
  return node.graph().Add<GatherElementsBuilder>({node.In(0), Indices(node, 1)},
                                                 {node.Int("axis", 0)});
}

// Starts each tuple with its own position on the first `count` axes.
TensorId WithBatchIndices(GraphWriter& graph, TensorId tuples, int count) {
  const TensorId column_shape = graph.Add<ConcatBuilder>(
      {graph.Add<SliceAxesBuilder>({Term(graph, tuples).ExtentList(),
                                    graph.Ints({0}), graph.Ints({-1})}),
       graph.Filled(DataType::kInt64, {1}, 1)});
  TensorIds columns;
  for (int axis = 0; axis < count; ++axis) {
    columns.push_back(graph.Add<ExpandBuilder>(
        {Term(graph, tuples).Positions(axis), column_shape}));
  }
  columns.push_back(tuples);
  return graph.Add<ConcatBuilder>(columns, {-1});
}

TensorId GatherND(NodeReader& node) {
  GraphWriter& graph = node.graph();
  TensorId tuples = Indices(node, 1);
  if (const int64_t batch = node.Int("batch_dims", 0); batch != 0) {
    if (batch < 0 || batch >= node.Rank(1)) {
      return node.Invalid("'batch_dims' cannot be ", batch);
    }
    tuples = WithBatchIndices(graph, tuples, static_cast<int>(batch));
  }
  const TensorId extents = graph.Add<SliceBuilder>(
      {Term(graph, node.In(0)).ExtentList(), graph.Ints({0}),
       graph.Reshape(Term(graph, tuples).Extent(-1), {1})});
  return graph.Add<GatherNDBuilder>(
      {node.In(0), Term(graph, tuples).FromStart(extents)});
}

template <typename B>
TensorId Scatter(NodeReader& node, typename B::Attrs attrs) {
  const auto scatter = [&](const Term& data, const Term& updates) {
    return data.Apply<B>({Indices(node, 1), updates}, attrs);
  };
  const Term data = node.Operand(0);
  const Term updates = node.Operand(2);
  if (node.String("reduction", "") != "mean") {
    attrs.update =
        node.Choice<Update>("reduction", {"none", "add", "mul", "max", "min"});
    return scatter(data, updates);
  }
  attrs.update = Update::kAdd;
  const DataType type =
      IsFloat(data.type()) ? DataType::kFloat64 : DataType::kInt64;
  const auto ones = [&](const Term& like) {
    return like.Cast(type).Like(1).Apply<ExpandBuilder>({like.ExtentList()},
                                                        {});
  };
  Term sums = scatter(data.Cast(type), updates.Cast(type));
  const Term counts = scatter(ones(data), ones(updates));
  if (!IsFloat(type)) {
    sums = sums - sums.Apply<ModBuilder>({counts}, {.floored = true});
  }
  return (sums / counts).Cast(data.type());
}

TensorId ScatterElements(NodeReader& node) {
  return Scatter<ScatterElementsBuilder>(node, {.axis = node.Int("axis", 0)});
}

TensorId ScatterND(NodeReader& node) {
  return Scatter<ScatterSlicesBuilder>(node, {});
}

TensorId TensorScatter(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId update = node.In(1);
  const int rank = node.Rank(1);
  const int axis = node.Axis("axis", -2, rank);
  if (axis == 0) return node.Invalid("'axis' cannot be the batch axis");
  TensorId rows = Term(graph, update).Positions(axis);
  if (node.Has(2)) {
    rows = graph.Add<AddBuilder>(
        {rows, Term(graph, Indices(node, 2)).Along(0, rank)});
  }
  if (node.Choice<bool>("mode", {"linear", "circular"})) {
    rows = graph.Add<ModBuilder>({rows, Term(graph, node.In(0)).Extent(axis)},
                                 {.floored = true});
  }
  return graph.Add<ScatterElementsBuilder>(
      {node.In(0),
       graph.Add<ExpandBuilder>({rows, Term(graph, update).ExtentList()}),
       update},
      {.axis = axis});
}

TensorId ReverseSequence(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.In(0);
  const int rank = node.Rank(0);
  const int time_axis = node.Axis("time_axis", 0, rank);
  const int batch_axis = node.Axis("batch_axis", 1, rank);
  if (time_axis == batch_axis) {
    return node.Invalid("'time_axis' and 'batch_axis' must differ");
  }
  const TensorId time = Term(graph, x).Positions(time_axis);
  const TensorId last = graph.Add<SubBuilder>(
      {Term(graph, Indices(node, 1)).Along(batch_axis, rank), graph.Int64(1)});
  const TensorId source =
      graph.Add<WhereBuilder>({graph.Add<LessEqualBuilder>({time, last}),
                               graph.Add<SubBuilder>({last, time}), time});
  return graph.Add<GatherElementsBuilder>(
      {x, graph.Add<ExpandBuilder>({source, Term(graph, x).ExtentList()})},
      {time_axis});
}

TensorId Compress(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.HasAttribute("axis")
                         ? node.In(0)
                         : graph.Reshape(node.In(0), {kDynamic});
  const TensorId chosen = graph.Add<SqueezeBuilder>(
      {graph.Add<NonZeroBuilder>({node.In(1)})}, {.axes = {0}, .strict = true});
  return graph.Add<GatherBuilder>(
      {x, chosen, graph.Ints({node.Int("axis", 0)})});
}

TensorIds Unique(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const bool flat = !node.HasAttribute("axis");
  const TensorId x = flat ? graph.Reshape(node.In(0), {kDynamic}) : node.In(0);
  const int rank = flat ? 1 : node.Rank(0);
  const int axis = node.Axis("axis", 0, rank);
  Dims perm = {axis};
  for (int i = 0; i < rank; ++i) {
    if (i != axis) perm.push_back(i);
  }
  TensorIds results =
      graph.Add(UniqueBuilder::Make({node.Flag("sorted", true)}),
                {graph.Transpose(x, perm)}, std::vector<DataType>(3));
  results.insert(results.begin(),
                 graph.Add<GatherBuilder>({x, results[0], graph.Ints({axis})}));
  return results;
}

TensorId OneHot(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId depth =
      graph.Reshape(graph.Cast(node.In(1), DataType::kInt64), {});
  TensorId indices = graph.Cast(node.In(0), DataType::kInt64);
  if (node.opset() >= 11) indices = Term(graph, indices).FromStart(depth);
  return graph.Add<OneHotBuilder>(
      {indices, depth, Term(graph, node.In(2)).Entry(1),
       Term(graph, node.In(2)).Entry(0)},
      {node.Int("axis", -1)});
}

TensorId Range(NodeReader& node) {
  node.Ignore("stash_type");  // Steps are never narrower than float32.
  return node.graph().Add<ProgressionBuilder>(node.AllInputs());
}

// Compares the diagonal of each element in x's last two axes with the k-th.
template <typename Comparison>
TensorId Diagonals(GraphWriter& graph, TensorId x, TensorId k) {
  const TensorId rows = Term(graph, x).Extent(-2).Iota().Along(0, 2);
  const TensorId columns = Term(graph, x).Extent(-1).Iota();
  return graph.Add<Comparison>({graph.Add<SubBuilder>({columns, rows}), k});
}

TensorId Trilu(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.In(0);
  const TensorId k =
      node.Has(1) ? graph.Reshape(Indices(node, 1), {}) : graph.Int64(0);
  const TensorId kept = node.Flag("upper", true)
                            ? Diagonals<GreaterEqualBuilder>(graph, x, k)
                            : Diagonals<LessEqualBuilder>(graph, x, k);
  return graph.Add<WhereBuilder>({kept, x, Term(graph, x).Like(0)});
}

TensorId EyeLike(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.Operand(0, 2);
  return graph.Cast(
      Diagonals<EqualBuilder>(graph, x, graph.Int64(node.Int("k", 0))),
      node.HasAttribute("dtype") ? node.Type("dtype") : graph.type(x));
}

constexpr Converter kConverters[] = {
    {"Compress", One<Compress>},
    {"EyeLike", One<EyeLike>},
    {"Gather", One<Gather>},
    {"GatherElements", One<GatherElements>},
    {"GatherND", One<GatherND>},
    {"NonZero", Same<NonZeroBuilder>},
    {"OneHot", One<OneHot>},
    {"Range", One<Range>},
    {"ReverseSequence", One<ReverseSequence>},
    {"Scatter", One<ScatterElements>},
    {"ScatterElements", One<ScatterElements>},
    {"ScatterND", One<ScatterND>},
    {"TensorScatter", One<TensorScatter>},
    {"Trilu", One<Trilu>},
    {"Unique", Unique},
    {"com.microsoft.Trilu", One<Trilu>},
};

}  // namespace

Converters IndexConverters() { return kConverters; }

}  // namespace nnrt::onnx
