#include "frameworks/onnx/idioms.h"

#include <limits>

#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/reduce/reduce.h"
#include "ops/reduce/series.h"
#include "ops/shape/generate.h"
#include "ops/shape/index.h"
#include "ops/shape/reshape.h"
#include "ops/shape/slice.h"

namespace nnrt::onnx::idiom {

TensorId Int64(GraphWriter& graph, int64_t value) {
  return graph.Constant(DataType::kInt64, {}, DataType::kInt64, &value);
}

TensorId Int64List(GraphWriter& graph, const Dims& values) {
  return graph.Constant(DataType::kInt64, {std::ssize(values)},
                        DataType::kInt64, values.data());
}

TensorId Like(GraphWriter& graph, TensorId x, double value) {
  return graph.status().ok() ? graph.Scalar(graph.type(x), value) : x;
}

TensorId ShapeOf(GraphWriter& graph, TensorId x) {
  return graph.Add<ShapeBuilder>({x}, {}, DataType::kInt64);
}

TensorId RankOf(GraphWriter& graph, TensorId x) {
  const Shape shape = graph.shape(x);
  return shape.has_rank() ? Int64(graph, shape.rank())
                          : graph.Add<RankBuilder>({x}, {}, DataType::kInt64);
}

TensorId CountOf(GraphWriter& graph, TensorId x) {
  return graph.Add<ReduceProdBuilder>({ShapeOf(graph, x), graph.Ints({0})});
}

TensorId Extent(GraphWriter& graph, TensorId x, int64_t axis) {
  const Shape shape = graph.shape(x);
  if (shape.has_rank()) {
    const absl::StatusOr<int> index = NormalizeAxis("axis", axis, shape.rank());
    if (!index.ok()) return graph.Fail(index.status());
    if (shape[*index] != kDynamic) return Int64(graph, shape[*index]);
  }
  return At(graph, ShapeOf(graph, x), axis);
}

TensorId Iota(GraphWriter& graph, TensorId count) {
  return graph.Add<ProgressionBuilder>(
      {Int64(graph, 0), count, Int64(graph, 1)});
}

TensorId Along(GraphWriter& graph, TensorId list, int axis, int rank) {
  for (int i = 0; i < rank; ++i) {
    if (i != axis) list = graph.Add<UnsqueezeBuilder>({list}, {i});
  }
  return list;
}

TensorId Positions(GraphWriter& graph, TensorId x, int axis) {
  return Along(graph, Iota(graph, Extent(graph, x, axis)), axis,
               graph.shape(x).rank());
}

TensorId At(GraphWriter& graph, TensorId x, int64_t index) {
  return graph.Add<GatherBuilder>({x, Int64(graph, index), graph.Ints({0})});
}

TensorId Reversed(GraphWriter& graph, TensorId x, int64_t axis) {
  return graph.Add<SliceAxesBuilder>(
      {x, graph.Ints({-1}), graph.Ints({std::numeric_limits<int64_t>::min()}),
       graph.Ints({axis}), graph.Ints({-1})});
}

TensorId FromStart(GraphWriter& graph, TensorId indices, TensorId extent) {
  return graph.Add<WhereBuilder>(
      {graph.Add<LessBuilder>({indices, Int64(graph, 0)}),
       graph.Add<AddBuilder>({indices, extent}), indices});
}

}  // namespace nnrt::onnx::idiom
