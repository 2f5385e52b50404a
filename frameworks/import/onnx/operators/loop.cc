// Loop, and Scan as a kind of it.
#include <limits>
#include <tuple>

#include "absl/functional/function_ref.h"
#include "frameworks/import/onnx/converter.h"
#include "frameworks/import/onnx/subgraph.h"
#include "ops/control/control_flow.h"
#include "ops/elementwise/binary.h"
#include "ops/shape/index.h"

namespace nnrt::onnx {

namespace {

// From the iteration's number and the states, to the next states and the
// slices. The first state is the condition.
using BodyWriter =
    absl::FunctionRef<TensorIds(Subgraph& body, TensorIds inputs)>;

// Gives the last states but for the condition, then the stacks.
TensorIds AddLoop(NodeReader& node, TensorId trips, const TensorIds& states,
                  BodyWriter write) {
  GraphWriter& graph = node.graph();
  std::vector<Shape> shapes;
  for (const TensorId id : states) shapes.push_back(graph.shape(id));
  // A state that the body only passes on is captured instead, so that weights
  // are packed once.
  std::vector<bool> is_fixed(states.size());
  const auto changing = [&](const TensorIds& ids) {
    TensorIds kept;
    for (size_t i = 0; i < ids.size(); ++i) {
      if (i >= states.size() || !is_fixed[i]) kept.push_back(ids[i]);
    }
    return kept;
  };
  // A state may change its shape, so the body is written again until it assumes
  // no more than it keeps.
  while (graph.status().ok()) {
    Subgraph body(node.scope());
    TensorIds inputs = {body.AddInput(DataType::kInt64, {})};
    for (size_t i = 0; i < states.size(); ++i) {
      inputs.push_back(is_fixed[i]
                           ? body.Capture(states[i])
                           : body.AddInput(graph.type(states[i]), shapes[i]));
    }
    const TensorIds outputs = write(body, inputs);
    if (const absl::Status status = body.Finish(changing(outputs));
        !status.ok()) {
      return {graph.Fail(status)};
    }
    if (outputs.size() < states.size()) {
      return {node.Invalid("its body has fewer outputs than states")};
    }
    const std::tuple assumed(shapes, is_fixed);
    for (size_t i = 0; i < states.size(); ++i) {
      shapes[i] = Join(shapes[i], body.writer().shape(outputs[i]));
      if (i > 0 && outputs[i] == inputs[i + 1]) is_fixed[i] = true;
    }
    if (std::tie(shapes, is_fixed) != assumed) continue;
    Node loop = {.op = LoopBuilder::Make(), .inputs = changing(states)};
    loop.inputs.insert(loop.inputs.begin(), trips);
    const std::vector<DataType> types = Subgraph::Attach({&body}, loop);
    TensorIds results = graph.Add(std::move(loop), types);
    for (size_t i = 0; i < states.size(); ++i) {
      if (is_fixed[i]) results.insert(results.begin() + i, states[i]);
    }
    return {results.begin() + 1, results.end()};
  }
  return {};
}

TensorIds Loop(NodeReader& node) {
  GraphWriter& graph = node.graph();
  wire::Graph* source = node.Subgraph("body");
  const TensorId trips = node.Has(0)
                             ? node.In(0)
                             : graph.Int64(std::numeric_limits<int64_t>::max());
  TensorIds states = {node.Has(1) ? graph.Reshape(node.In(1), {})
                                  : graph.Scalar(DataType::kBool, 1)};
  for (int i = 2; i < node.input_count(); ++i) {
    states.push_back(node.CompositeIn(i) != nullptr ? node.Bytes(i)
                                                    : node.In(i));
  }
  Composites& composites = node.scope().library().composites();
  std::vector<Spreading> spreadings;
  const TensorIds first = composites.Spread(graph, states, spreadings);
  const TensorIds results =
      AddLoop(node, trips, first, [&](Subgraph& body, const TensorIds& inputs) {
        // The counter and the condition may be taken as lists.
        TensorIds fed = composites.Collect(
            body.writer(), {inputs.begin() + 1, inputs.end()}, spreadings);
        fed.insert(fed.begin(), inputs[0]);
        for (const int i : {0, 1}) {
          if (!DeclaresList(*source, i)) continue;
          fed[i] = body.writer().Reshape(fed[i], {1});
        }
        TensorIds outputs = body.AddGraph(*source, fed);
        if (outputs.empty()) return outputs;
        // A trip count without a condition is all that ends the
        // loop.
        outputs[0] = node.Has(0) && !node.Has(1)
                         ? inputs[1]
                         : body.writer().Reshape(outputs[0], {});
        outputs = composites.Spread(body.writer(), outputs, spreadings);
        spreadings.resize(states.size());
        return outputs;
      });
  spreadings.erase(spreadings.begin());
  return composites.Collect(graph, results, spreadings);
}

// A list with an entry for each scanned input or output; zeros by default.
std::vector<int64_t> Entries(NodeReader& node, const char* name, size_t count) {
  std::vector<int64_t> entries = node.Ints(name);
  if (!entries.empty() && entries.size() != count) {
    node.Invalid("attribute '", name, "' must have ", count, " entries");
  }
  entries.resize(count);
  return entries;
}

TensorId MoveFirstAxis(NodeReader& node, TensorId x, int64_t to) {
  GraphWriter& graph = node.graph();
  if (to == 0) return x;
  const Shape shape = graph.shape(x);
  if (!shape.has_rank()) {
    return node.Unsupported("an unknown rank for a scan output");
  }
  const absl::StatusOr<int> axis =
      NormalizeAxis("scan_output_axes", to, shape.rank());
  if (!axis.ok()) return graph.Fail(axis.status());
  Dims perm;
  for (int i = 1; i < shape.rank(); ++i) perm.push_back(i);
  perm.insert(perm.begin() + *axis, 0);
  return graph.Transpose(x, perm);
}

TensorIds Scan(NodeReader& node) {
  GraphWriter& graph = node.graph();
  if (node.opset() < 9) return {node.Unsupported("the form of opset 8")};
  wire::Graph* source = node.Subgraph("body");
  const TensorIds operands = node.AllInputs();
  const int64_t count = node.Int("num_scan_inputs");
  if (count < 1 || count > std::ssize(operands)) {
    return {node.Invalid("'num_scan_inputs' cannot be ", count)};
  }
  TensorIds scanned(operands.end() - count, operands.end());
  TensorIds states = {graph.Scalar(DataType::kBool, 1)};
  states.insert(states.end(), operands.begin(), operands.end() - count);
  const std::vector<int64_t> axes = Entries(node, "scan_input_axes", count);
  const std::vector<int64_t> backward =
      Entries(node, "scan_input_directions", count);
  // The longest counts, so that a shorter input fails the run.
  TensorId trips = graph.Int64(0);
  for (int i = 0; i < count; ++i) {
    if (backward[i] != 0) {
      scanned[i] = Term(graph, scanned[i]).Reversed(axes[i]);
    }
    trips = graph.Add<MaximumBuilder>(
        {trips, Term(graph, scanned[i]).Extent(axes[i])});
  }
  TensorIds results = AddLoop(
      node, trips, states, [&](Subgraph& body, const TensorIds& inputs) {
        TensorIds fed(inputs.begin() + 2, inputs.end());
        for (int i = 0; i < count; ++i) {
          fed.push_back(body.writer().Add<GatherBuilder>(
              {body.Capture(scanned[i]), inputs[0],
               body.writer().Ints({axes[i]})}));
        }
        TensorIds outputs = body.AddGraph(*source, fed);
        outputs.insert(outputs.begin(), inputs[1]);
        return outputs;
      });
  if (!graph.status().ok()) return {};
  const auto stacks = absl::MakeSpan(results).subspan(states.size() - 1);
  const std::vector<int64_t> to =
      Entries(node, "scan_output_axes", stacks.size());
  const std::vector<int64_t> prepends =
      Entries(node, "scan_output_directions", stacks.size());
  for (size_t i = 0; i < stacks.size(); ++i) {
    if (prepends[i] != 0) stacks[i] = Term(graph, stacks[i]).Reversed(0);
    stacks[i] = MoveFirstAxis(node, stacks[i], to[i]);
  }
  return results;
}

constexpr Converter kConverters[] = {
    {"Loop", Loop},
    {"Scan", Scan},
};

}  // namespace

Converters LoopConverters() { return kConverters; }

}  // namespace nnrt::onnx
