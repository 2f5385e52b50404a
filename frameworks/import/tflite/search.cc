// Reductions, and the operators that look for elements.
#include <set>

#include "frameworks/import/tflite/converters.h"
#include "ops/elementwise/compare.h"
#include "ops/nn/suppression.h"
#include "ops/reduce/largest.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/series.h"

namespace nnrt::tflite {

namespace {

// TFLite lets an axis be listed twice.
template <typename B>
Term Reduced(NodeReader& node, const Term& x) {
  GraphWriter& graph = node.graph();
  TensorId axes = graph.Reshape(node.In(1), {-1});
  if (graph.IsConstant(axes) && x.shape().has_rank()) {
    std::set<int64_t> distinct;
    for (const int64_t axis : node.Ints(1)) {
      distinct.insert(node.Axis(axis, x.rank()));
    }
    axes = graph.Ints(Dims(distinct.begin(), distinct.end()));
  }
  return x.Apply<B>({axes},
                    {OptionsOf<schema::ReducerOptions>(node).keep_dims()});
}

template <typename B>
Term Reduce(NodeReader& node) {
  return Reduced<B>(node, node.In(0));
}

Term Any(NodeReader& node) {
  return Reduced<ReduceAllBuilder>(node, node.In(0).Apply<LogicalNotBuilder>())
      .Apply<LogicalNotBuilder>();
}

Term CumSum(NodeReader& node) {
  const auto& options = OptionsOf<schema::CumsumOptions>(node);
  return node.In(0).Apply<CumulateBuilder>(
      {node.In(1)},
      {.exclusive = options.exclusive(), .reverse = options.reverse()});
}

Term ArgMax(NodeReader& node) {
  return {node.graph(),
          node.graph().Add<ArgMaxBuilder>({node.Stored(0)}, {node.Int(1)},
                                          node.Output().tensor.type)};
}

Term ArgMin(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const Term x = node.Ranked(0);
  const int axis = node.Axis(node.Int(1), x.rank());
  const TensorIds best =
      graph.Add(TopKBuilder::Make({.axis = axis, .smallest = true}),
                {x, graph.Int64(1)}, {x.type(), node.Output().tensor.type});
  return Term(graph, best[1]).Squeeze(axis);
}

TensorIds TopK(NodeReader& node) {
  const Term x = node.In(0);
  TensorIds best =
      node.graph().Add(TopKBuilder::Make({.allow_zero = true}), {x, node.In(1)},
                       {x.type(), DataType::kInt32});
  if (node.output_count() > 1) {
    best[1] = node.graph().Cast(best[1], node.Output(1).tensor.type);
  }
  return best;
}

Term Bucketize(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const std::vector<double> list =
      List<double>(OptionsOf<schema::BucketizeOptions>(node).boundaries());
  const Term x = node.Ranked(0).Cast(DataType::kFloat64);
  const Term bounds(graph, graph.Constant(x.type(), {std::ssize(list)},
                                          DataType::kFloat64, list.data()));
  return IsLess(x.Unsqueeze(x.rank()), bounds)
      .Apply<LogicalNotBuilder>()
      .Cast(DataType::kInt32)
      .Sum({x.rank()});
}

// The results are padded with zeros to the most that is asked for.
template <bool kGivesScores>
TensorIds Suppress(NodeReader& node) {
  GraphWriter& graph = node.graph();
  if (kGivesScores && graph.KnownScalar(node.In(5)) != 0) {
    return {node.Unsupported("soft suppression")};
  }
  const Term scores = node.In(1, 1);
  const Term most = node.In(2).Cast(DataType::kInt64).Reshape({});
  const Term picked =
      node.In(0, 2)
          .Unsqueeze(0)
          .Apply<NonMaxSuppressionBuilder>(
              {scores.Along(2, 3), most, node.In(3), node.In(4)}, {})
          .At(1, 2);
  const Term count = picked.Extent(0);
  const auto padded = [&](const Term& x) {
    return x.Pad(0, x.Int(0), most - count).Reshape({most});
  };
  TensorIds results = {padded(picked.Cast(DataType::kInt32))};
  if (kGivesScores) results.push_back(padded(scores.Take(0, picked)));
  results.push_back(count.Cast(DataType::kInt32));
  return results;
}

constexpr Converter kConverters[] = {
    {"ARG_MAX", One<ArgMax>},
    {"ARG_MIN", One<ArgMin>},
    {"BUCKETIZE", One<Bucketize>},
    {"CUMSUM", One<CumSum>},
    {"MEAN", One<Reduce<ReduceMeanBuilder>>},
    {"NON_MAX_SUPPRESSION_V4", Suppress<false>},
    {"NON_MAX_SUPPRESSION_V5", Suppress<true>},
    {"REDUCE_ALL", One<Reduce<ReduceAllBuilder>>},
    {"REDUCE_ANY", One<Any>},
    {"REDUCE_MAX", One<Reduce<ReduceMaxBuilder>>},
    {"REDUCE_MIN", One<Reduce<ReduceMinBuilder>>},
    {"REDUCE_PROD", One<Reduce<ReduceProdBuilder>>},
    {"SUM", One<Reduce<ReduceSumBuilder>>},
    {"TOPK_V2", TopK},
    {"UNIQUE", Unique},
    {"WHERE", One<TrueIndices>}};

}  // namespace

Converters SearchConverters() { return kConverters; }

}  // namespace nnrt::tflite
