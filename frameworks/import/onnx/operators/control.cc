// Constants, pass-throughs and branches.
#include "frameworks/import/onnx/converter.h"
#include "frameworks/import/onnx/subgraph.h"
#include "ops/elementwise/compare.h"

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
  if (node.HasAttribute("value_float")) {
    return FromValues<float>(graph, {node.Float("value_float")}, true);
  }
  if (node.HasAttribute("value_floats")) {
    return FromValues(graph, node.Floats("value_floats"), false);
  }
  if (node.HasAttribute("value_int")) {
    return FromValues<int64_t>(graph, {node.Int("value_int")}, true);
  }
  if (node.HasAttribute("value_ints")) {
    return FromValues(graph, node.Ints("value_ints"), false);
  }
  return node.HasAttribute("value")
             ? node.TensorAttribute("value")
             : node.Unsupported("a sparse or string constant");
}

TensorId Identity(NodeReader& node) {
  return node.CompositeIn(0) != nullptr ? node.Bytes(0) : node.In(0);
}

TensorIds Inline(NodeReader& node, wire::Graph& branch) {
  absl::StatusOr<TensorIds> outputs =
      Scope(node.scope(), node.graph()).AddGraph(branch, {});
  return outputs.ok() ? *std::move(outputs)
                      : TensorIds{node.graph().Fail(outputs.status())};
}

TensorIds If(NodeReader& node) {
  GraphWriter& graph = node.graph();
  const TensorId condition = node.In(0);
  wire::Graph* const sources[] = {node.Subgraph("then_branch"),
                                  node.Subgraph("else_branch")};
  if (!graph.status().ok()) return {};
  if (const std::optional<double> known = graph.KnownScalar(condition)) {
    return Inline(node, *sources[*known != 0 ? 0 : 1]);
  }
  Subgraph branches[] = {Subgraph(node.scope()), Subgraph(node.scope())};
  for (const int i : {0, 1}) {
    const absl::Status status =
        branches[i].Finish(branches[i].AddGraph(*sources[i], {}));
    if (status.ok()) continue;
    if (!absl::IsInvalidArgument(status)) return {graph.Fail(status)};
    // A branch need suit the shapes at hand only if it is taken.
    graph.Require(
        i == 0 ? graph.Add<LogicalNotBuilder>({condition}) : condition,
        absl::StrCat("If took an invalid branch: ", status.message()));
    return Inline(node, *sources[1 - i]);
  }
  return Subgraph::AddIf(condition, branches[0], branches[1]);
}

constexpr Converter kConverters[] = {
    {"Constant", One<Constant>},
    {"Identity", One<Identity>},
    {"If", If},
};

}  // namespace

Converters ControlConverters() { return kConverters; }

}  // namespace nnrt::onnx
