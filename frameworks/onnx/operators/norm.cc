#include "ops/nn/norm.h"

#include "frameworks/onnx/converter.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/shape/generate.h"
#include "ops/shape/reshape.h"
#include "ops/shape/slice.h"

namespace nnrt::onnx {

namespace {

template <typename B>
TensorId Softmax(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId x = node.In(0);
  const int64_t axis = node.Int("axis", node.opset() >= 13 ? -1 : 1);
  const Shape shape = graph.shape(x);
  if (node.opset() >= 13 || axis == -1 ||
      (shape.has_rank() && axis == shape.rank() - 1))
    return graph.Add<B>({x}, {axis});
  // Before opset 13, the axes from `axis` on count as one.
  const TensorId rows =
      graph.Add<B>({graph.Add<FlattenBuilder>({x}, {axis})}, {1});
  return graph.Add<ReshapeBuilder>(
      {rows, graph.Add<ShapeBuilder>({x}, {}, DataType::kInt64)},
      {.allow_zero = !shape.IsStatic()});
}

TensorId LayerNormalization(NodeReader& node) {
  GraphWriter& graph = node.graph();
  node.Ignore("stash_type");  // Sums are never narrower than float32.
  const TensorId x = node.In(0);
  const int rank = node.Rank(0);
  const absl::StatusOr<int> axis =
      NormalizeAxis("axis", node.Int("axis", -1), rank);
  if (!axis.ok()) return graph.Fail(axis.status());
  Shape tail = graph.shape(x).Slice(*axis, rank);
  if (!tail.IsStatic()) tail = graph.shape(node.In(1));
  const auto fitted = [&](TensorId id) {
    return graph.shape(id) == tail
               ? id
               : graph.Add<ExpandBuilder>({id, graph.Ints(tail.dims())});
  };
  const TensorId beta =
      node.Has(2) ? fitted(node.In(2)) : graph.Filled(graph.type(x), tail, 0);
  return graph.Add<LayerNormBuilder>(
      {x, fitted(node.In(1)), beta},
      {*axis, node.Float("epsilon", 1e-5F), *axis});
}

// A multiplication and an addition, which a convolution before it absorbs.
TensorId BatchNormalization(NodeReader& node) {
  GraphWriter& graph = node.graph();
  node.Ignore("momentum");
  if (node.Flag("training_mode")) return node.Unsupported("training mode");
  if (!node.Flag("spatial", true)) return node.Unsupported("'spatial' = 0");
  const TensorId x = node.In(0);
  const DataType type = graph.type(x) == DataType::kFloat64
                            ? DataType::kFloat64
                            : DataType::kFloat32;
  Shape per_channel(Dims(std::max(node.Rank(0) - 1, 1), 1));
  per_channel[0] = kDynamic;
  const auto operand = [&](int input) {
    return graph.Reshape(graph.Cast(node.In(input), type), per_channel);
  };
  const TensorId variance = graph.Add<AddBuilder>(
      {operand(4), graph.Scalar(type, node.Float("epsilon", 1e-5F))});
  const TensorId factor =
      graph.Add<DivBuilder>({operand(1), graph.Add<SqrtBuilder>({variance})});
  const TensorId shift = graph.Add<SubBuilder>(
      {operand(2), graph.Add<MulBuilder>({operand(3), factor})});
  return graph.Cast(
      graph.Add<AddBuilder>(
          {graph.Add<MulBuilder>({graph.Cast(x, type), factor}), shift}),
      graph.type(x));
}

constexpr Converter kConverters[] = {
    {"BatchNormalization", One<BatchNormalization>},
    {"LayerNormalization", One<LayerNormalization>},
    {"LogSoftmax", One<Softmax<LogSoftmaxBuilder>>},
    {"Softmax", One<Softmax<SoftmaxBuilder>>},
};

}  // namespace

Converters NormConverters() { return kConverters; }

}  // namespace nnrt::onnx
