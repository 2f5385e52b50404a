#include "frameworks/import/flat/control.h"

#include <tuple>
#include <utility>
#include <vector>

#include "ops/control/control_flow.h"

namespace nnrt::flat {

namespace {

struct Subgraph {
  explicit Subgraph(GraphWriter& around) : outer(around), writer(graph) {
    writer.SetOrigin(outer.origin());
  }

  TensorId AddInput(DataType type, const Shape& shape) {
    return graph.inputs.emplace_back(
        graph.AddTensor({.type = type, .shape = shape}));
  }
  // Constants are shared, so that they can be folded and packed in here.
  TensorId Capture(TensorId id) {
    if (outer.IsConstant(id)) return graph.AddTensor(outer.tensor(id));
    captured.push_back(id);
    return AddInput(outer.type(id), outer.shape(id));
  }
  bool Finish(const TensorIds& outputs) {
    graph.outputs.assign(outputs.begin(), outputs.end());
    if (const absl::Status status = writer.Finish(); !status.ok()) {
      outer.Fail(status);
    }
    return outer.status().ok();
  }
  // Adds `node`, whose last subgraph this is, to the graph around it.
  TensorIds AddTo(Node node) {
    node.inputs.insert(node.inputs.end(), captured.begin(), captured.end());
    node.captures = static_cast<int32_t>(captured.size());
    std::vector<DataType> types;
    for (const TensorId id : graph.outputs) types.push_back(writer.type(id));
    node.subgraphs.push_back(std::move(graph));
    return outer.Add(std::move(node), types);
  }

  GraphWriter& outer;
  Graph graph;
  GraphWriter writer;
  TensorIds captured;
};

bool WriteBranch(Subgraph& branch, TensorIds operands, BodyWriter write) {
  for (TensorId& id : operands) id = branch.Capture(id);
  return branch.Finish(write(branch.writer, operands));
}

}  // namespace

TensorIds AddIf(GraphWriter& graph, TensorId condition,
                const TensorIds& operands, BodyWriter then,
                BodyWriter otherwise) {
  Subgraph first(graph);
  Subgraph second(graph);
  if (!graph.status().ok() || !WriteBranch(first, operands, then) ||
      !WriteBranch(second, operands, otherwise)) {
    return {};
  }
  Node node = {.op = IfBuilder::Make(), .inputs = {condition}};
  node.subgraphs.push_back(std::move(first.graph));
  return second.AddTo(std::move(node));
}

TensorIds AddLoop(GraphWriter& graph, TensorId trips, const TensorIds& states,
                  BodyWriter write) {
  const size_t count = states.size();
  std::vector<Shape> shapes;
  for (const TensorId id : states) shapes.push_back(graph.shape(id));
  // Those that the body only passes on are captured instead.
  std::vector<bool> is_fixed(count);
  // The body is written again until it assumes no more than it keeps.
  while (graph.status().ok()) {
    Subgraph body(graph);
    Node loop = {.op = LoopBuilder::Make(), .inputs = {trips}};
    TensorIds operands(count + 1, body.AddInput(DataType::kInt64, {}));
    for (size_t i = 0; i < count; ++i) {
      if (is_fixed[i]) continue;
      operands[i + 1] = body.AddInput(graph.type(states[i]), shapes[i]);
      loop.inputs.push_back(states[i]);
    }
    for (size_t i = 0; i < count; ++i) {
      if (is_fixed[i]) operands[i + 1] = body.Capture(states[i]);
    }
    const TensorIds next = write(body.writer, operands);
    if (next.size() < count) {
      body.writer.Fail(InvalidError("its body has fewer outputs than states"));
    }
    TensorIds changing;
    for (size_t i = 0; i < next.size(); ++i) {
      if (i >= count || !is_fixed[i]) changing.push_back(next[i]);
    }
    if (!body.Finish(changing)) break;
    const std::tuple assumed(shapes, is_fixed);
    for (size_t i = 0; i < count; ++i) {
      shapes[i] = Join(shapes[i], body.writer.shape(next[i]));
      if (i > 0 && next[i] == operands[i + 1]) is_fixed[i] = true;
    }
    if (std::tie(shapes, is_fixed) != assumed) continue;
    TensorIds results = body.AddTo(std::move(loop));
    for (size_t i = 0; i < count; ++i) {
      if (is_fixed[i]) results.insert(results.begin() + i, states[i]);
    }
    return results;
  }
  return {};
}

}  // namespace nnrt::flat
