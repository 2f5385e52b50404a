// Operators that sum up, or rank, the elements along axes.
#include "ops/reduce/reduce.h"

#include <limits>

#include "frameworks/import/onnx/converter.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/unary.h"
#include "ops/reduce/largest.h"
#include "ops/reduce/series.h"
#include "ops/shape/axes.h"
#include "ops/shape/concat.h"
#include "ops/shape/generate.h"
#include "ops/shape/index.h"
#include "ops/shape/reshape.h"

namespace nnrt::onnx {

namespace {

// A node's axes, to reduce any tensor of its input's rank over.
class Reducer {
 public:
  // `since` is the opset that made the axes an input.
  explicit Reducer(NodeReader& node, int since = 18)
      : graph_(node.graph()),
        axes_(node.ListInput("axes", 1, since)),
        keep_dims_(node.Flag("keepdims", true)) {
    const bool empty_means_all = !node.Flag("noop_with_empty_axes");
    const int64_t count =
        axes_ == kNoTensor ? 0 : graph_.shape(axes_).NumElements();
    if (count == kDynamic && empty_means_all) {
      axes_ = AllIfEmpty(node.In(0));
    } else if (count == 0) {
      axes_ = empty_means_all ? AllAxes(node.In(0)) : graph_.Ints({});
    }
  }

  template <typename B>
  TensorId Of(TensorId x, bool keep_dims = false) const {
    return graph_.Add<B>({x, axes_}, {.keep_dims = keep_dims || keep_dims_});
  }

 private:
  TensorId AllAxes(TensorId x) const {
    if (!graph_.shape(x).has_rank()) {
      return Term(graph_, x).AxisCount().Iota();
    }
    return graph_.Ints(AxisRange(0, graph_.shape(x).rank()));
  }

  // For a list whose length is known only at run time.
  TensorId AllIfEmpty(TensorId x) const {
    const TensorId listed =
        graph_.Reshape(graph_.Cast(axes_, DataType::kInt64), {kDynamic});
    const TensorId zero = graph_.Int64(0);
    const TensorId added = graph_.Add<WhereBuilder>(
        {graph_.Add<EqualBuilder>({Term(graph_, listed).Extent(0), zero}),
         Term(graph_, x).AxisCount(), zero});
    return graph_.Add<ConcatBuilder>({listed, Term(graph_, added).Iota()});
  }

  GraphWriter& graph_;
  TensorId axes_;
  bool keep_dims_;
};

template <typename B, int kSince = 18>
TensorId Reduce(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const DataType type = graph.type(node.In(0));
  const TensorId x =
      graph.Cast(node.In(0), type == DataType::kBool ? DataType::kUint8 : type);
  return graph.Cast(Reducer(node, kSince).Of<B>(x), type);
}

template <typename Function>
TensorId SumOf(NodeReader& node) {
  return Reducer(node).Of<ReduceSumBuilder>(
      node.graph().Add<Function>({node.In(0)}));
}

TensorId Length(GraphWriter& /*graph*/, const Reducer& reducer, TensorId x) {
  return reducer.Of<ReduceL2Builder>(x);
}

// The sum may overflow FLOAT16 where its logarithm does not.
TensorId LogSum(GraphWriter& graph, const Reducer& reducer, TensorId x) {
  return graph.Add<LogBuilder>(
      {reducer.Of<ReduceSumBuilder>(Term(graph, x).Widened())});
}

// Takes the largest element out first, so that no power overflows.
TensorId LogSumExp(GraphWriter& graph, const Reducer& reducer, TensorId input) {
  const TensorId x = Term(graph, input).Widened();
  const TensorId largest = reducer.Of<ReduceMaxBuilder>(x, true);
  const TensorId finite = graph.Add<LessBuilder>(
      {graph.Add<AbsBuilder>({largest}),
       Term(graph, x).Like(std::numeric_limits<double>::infinity())});
  const TensorId shift =
      graph.Add<WhereBuilder>({finite, largest, Term(graph, x).Like(0)});
  const TensorId powers =
      graph.Add<ExpBuilder>({graph.Add<SubBuilder>({x, shift})});
  return graph.Add<AddBuilder>(
      {LogSum(graph, reducer, powers), reducer.Of<ReduceMaxBuilder>(shift)});
}

// For reductions that ONNX allows on integers too.
template <TensorId (*kReduce)(GraphWriter&, const Reducer&, TensorId)>
TensorId InReals(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const DataType type = graph.type(node.In(0));
  const TensorId x =
      graph.Cast(node.In(0), IsFloat(type) ? type : DataType::kFloat64);
  return graph.Cast(kReduce(graph, Reducer(node), x), type);
}

template <bool kProduct>
TensorId Cumulate(NodeReader& node) {
  return node.graph().Add<CumulateBuilder>(
      {node.In(0), node.In(1)},
      {kProduct, node.Flag("exclusive"), node.Flag("reverse")});
}

TensorId LogCumSumExp(NodeReader& node) {
  return node.graph().Add<CumulateBuilder>(
      {node.In(0), node.graph().Ints({node.Int("axis", 0)})},
      {.logarithms = true});
}

// Turns the order of numbers around, and is its own inverse. For integers it
// flips every bit, since the least one has no negative.
TensorId Mirrored(GraphWriter& graph, TensorId x) {
  if (IsFloat(graph.type(x))) return graph.Add<NegBuilder>({x});
  return graph.Add<SubBuilder>({graph.Cast(graph.Int64(-1), graph.type(x)), x});
}

template <bool kLargest>
TensorId ArgExtreme(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const ArgMaxAttrs attrs = {.axis = node.Int("axis", 0),
                             .keep_dims = node.Flag("keepdims", true)};
  const TensorId x = kLargest ? node.In(0) : Mirrored(graph, node.In(0));
  if (!node.Flag("select_last_index")) {
    return graph.Add<ArgMaxBuilder>({x}, attrs, DataType::kInt64);
  }
  const TensorId last = graph.Add<SubBuilder>(
      {Term(graph, x).Extent(attrs.axis), graph.Int64(1)});
  return graph.Add<SubBuilder>(
      {last, graph.Add<ArgMaxBuilder>({Term(graph, x).Reversed(attrs.axis)},
                                      attrs, DataType::kInt64)});
}

TensorIds TopK(NodeReader& node) {
  GraphWriter& graph = node.graph();
  node.Ignore("sorted");  // Without it, any order will do.
  const bool largest = node.Flag("largest", true);
  const TensorId k =
      node.opset() < 10 ? graph.Ints({node.Int("k")}) : node.In(1);
  // Integers stay on the standard operator. Floats cannot, as a mirrored NaN
  // is still the largest.
  const bool mirrors = !largest && !IsFloat(graph.type(node.In(0)));
  TensorIds results = graph.Add(
      TopKBuilder::Make({.axis = node.Int("axis", -1),
                         .smallest = !largest && !mirrors,
                         .allow_zero = graph.KnownScalar(k).value_or(0) == 0}),
      {mirrors ? Mirrored(graph, node.In(0)) : node.In(0), k},
      {DataType::kUnknown, DataType::kInt64});
  if (mirrors) results[0] = Mirrored(graph, results[0]);
  return results;
}

TensorId MarkLargest(GraphWriter& graph, TensorId x, int64_t axis) {
  const auto mark = [&](TensorId lines) {
    return graph.Add<OneHotBuilder>(
        {graph.Add<ArgMaxBuilder>({lines}, {.axis = axis}, DataType::kInt64),
         Term(graph, lines).Extent(axis), Term(graph, x).Like(1),
         Term(graph, x).Like(0)},
        {axis});
  };
  if (graph.KnownScalar(Term(graph, x).Extent(axis)) > 0) return mark(x);
  // The axis may be empty, so it gets one more element that never wins.
  const auto grown = [&](TensorId lines, int64_t count) {
    return graph.Add<PadAxesBuilder>(
        {lines, graph.Ints({0, count}),
         Term(graph, x).Like(-std::numeric_limits<double>::infinity()),
         graph.Ints({axis})});
  };
  return grown(mark(grown(x, 1)), -1);
}

TensorId Hardmax(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.In(0);
  if (node.opset() >= 13) return MarkLargest(graph, x, node.Int("axis", -1));
  // The axes from `axis` on count as one.
  const TensorId rows = graph.Add<FlattenBuilder>({x}, {node.Int("axis", 1)});
  return graph.Add<ReshapeBuilder>(
      {MarkLargest(graph, rows, 1), Term(graph, x).ExtentList()},
      {.allow_zero = graph.shape(x).NumElements() <= 0});
}

constexpr Converter kConverters[] = {
    {"ArgMax", One<ArgExtreme<true>>},
    {"ArgMin", One<ArgExtreme<false>>},
    {"CumProd", One<Cumulate<true>>},
    {"CumSum", One<Cumulate<false>>},
    {"Hardmax", One<Hardmax>},
    {"LogCumSumExp", One<LogCumSumExp>},
    {"ReduceL1", One<SumOf<AbsBuilder>>},
    {"ReduceL2", One<InReals<Length>>},
    {"ReduceLogSum", One<InReals<LogSum>>},
    {"ReduceLogSumExp", One<InReals<LogSumExp>>},
    {"ReduceMax", One<Reduce<ReduceMaxBuilder>>},
    {"ReduceMean", One<Reduce<ReduceMeanBuilder>>},
    {"ReduceMin", One<Reduce<ReduceMinBuilder>>},
    {"ReduceProd", One<Reduce<ReduceProdBuilder>>},
    {"ReduceSum", One<Reduce<ReduceSumBuilder, 13>>},
    {"ReduceSumSquare", One<SumOf<SquareBuilder>>},
    {"TopK", TopK},
};

}  // namespace

Converters ReduceConverters() { return kConverters; }

}  // namespace nnrt::onnx
