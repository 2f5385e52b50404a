// Constants, pass-throughs and branches.
#include "frameworks/onnx/converter.h"
#include "ops/control/control_flow.h"

namespace nnrt::onnx {

namespace {

template <typename T>
TensorId FromValues(GraphWriter& graph, const std::vector<T>& values,
                    bool scalar) {
  return graph.Constant(DataTypeOf<T>(),
                        scalar ? Shape() : Shape{std::ssize(values)},
                        DataTypeOf<T>(), values.data());
}

TensorId Constant(NodeReader& node) {
  GraphWriter& graph = node.graph();
  if (node.HasAttribute("value_float"))
    return FromValues<float>(graph, {node.Float("value_float")}, true);
  if (node.HasAttribute("value_floats"))
    return FromValues(graph, node.Floats("value_floats"), false);
  if (node.HasAttribute("value_int"))
    return FromValues<int64_t>(graph, {node.Int("value_int")}, true);
  if (node.HasAttribute("value_ints"))
    return FromValues(graph, node.Ints("value_ints"), false);
  return node.HasAttribute("value")
             ? node.TensorAttribute("value")
             : node.Unsupported("a sparse or string constant");
}

TensorId Identity(NodeReader& node) { return node.In(0); }

TensorId Dropout(NodeReader& node) {
  node.Ignore("ratio");
  node.Ignore("seed");
  node.Optional(1);
  if (node.Has(2) && node.graph().KnownScalar(node.In(2)) != 0)
    return node.Unsupported("training mode");
  return node.In(0);
}

TensorIds If(NodeReader& node) {
  GraphWriter& graph = node.graph();
  Node branching = {.op = IfBuilder::Make(), .inputs = {node.In(0)}};
  wire::Graph* const branches[] = {node.Subgraph("then_branch"),
                                   node.Subgraph("else_branch")};
  if (!graph.status().ok()) return {};
  if (const std::optional<double> condition = graph.KnownScalar(node.In(0))) {
    absl::StatusOr<TensorIds> outputs =
        node.scope().Inline(*branches[*condition != 0 ? 0 : 1]);
    return outputs.ok() ? *std::move(outputs)
                        : TensorIds{graph.Fail(outputs.status())};
  }
  if (absl::Status status = node.scope().Nest(branches, branching);
      !status.ok())
    return {graph.Fail(status)};
  const Graph& first = branching.subgraphs[0];
  std::vector<DataType> types;
  for (const TensorId id : first.outputs)
    types.push_back(first.tensors[id].type);
  return graph.Add(std::move(branching), types);
}

constexpr Converter kConverters[] = {
    {"Constant", One<Constant>},
    {"Dropout", One<Dropout>},
    {"Identity", One<Identity>},
    {"If", If},
};

}  // namespace

Converters ControlConverters() { return kConverters; }

}  // namespace nnrt::onnx
