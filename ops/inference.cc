#include "ops/inference.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "graph/budget.h"
#include "graph/limits.h"
#include "ops/control/control_flow.h"
#include "ops/effort.h"
#include "ops/op_builder.h"

namespace nnrt {
namespace {

// Folding may grow a model by this much per node. A larger result is computed
// at run time, so a tiny file cannot ask for a huge constant.
constexpr size_t kMaxFoldGrowth = size_t{1} << 20;
// Weights may also widen to this many bytes an element.
constexpr size_t kWidenedSize = 4;
// Arithmetic on shapes is folded even when the Budget is spent.
constexpr double kTrivialEffort = 256;

absl::Status CheckTensor(const Tensor& tensor) {
  NNRT_RETURN_IF_ERROR(CheckLimits(tensor.shape));
  if (tensor.is_constant() && (!tensor.shape.IsStatic() ||
                               tensor.data.size() != tensor.View().bytes())) {
    return InvalidError(tensor.data.size(), " bytes do not fit ",
                        tensor.View().ToString());
  }
  if (!tensor.is_quantized()) return absl::OkStatus();
  const Quantization& entries = *tensor.quantization;
  if (entries.scales.empty() ||
      entries.scales.size() != entries.zero_points.size()) {
    return InvalidError("expected as many zero points as scales, and not 0");
  }
  for (const double scale : entries.scales) {
    if (!std::isfinite(scale) || scale <= 0) {
      return InvalidError("expected a quantisation scale above 0, found ",
                          scale);
    }
  }
  return absl::OkStatus();
}

absl::Status CheckOperandTensors(const Graph& graph, const Node& node) {
  for (const TensorIds* ids : {&node.inputs, &node.outputs}) {
    for (const TensorId id : *ids) {
      if (id == kNoTensor) continue;
      if (absl::Status status = CheckTensor(graph.tensors[id]); !status.ok()) {
        return InContext(graph.TensorLabel(id), status);
      }
    }
  }
  return absl::OkStatus();
}

// An operator that only moves elements needs no entries on its outputs.
void InheritQuantization(Graph& graph, const Node& node) {
  const Signature& signature = SignatureOf(node);
  if (!signature.Has(kMovesData)) return;
  for (int i = 0; i < std::ssize(node.outputs); ++i) {
    const int input = signature.output(i).type_of;
    if (input < 0 || input >= std::ssize(node.inputs) ||
        node.inputs[input] == kNoTensor) {
      continue;
    }
    const Tensor& source = graph.tensors[node.inputs[input]];
    Tensor& output = graph.tensors[node.outputs[i]];
    if (source.is_quantized() && !source.quantization->per_channel() &&
        output.quantization == nullptr) {
      output.quantization = source.quantization;
      if (output.type == DataType::kUnknown) output.type = source.type;
    }
  }
}

// Where inference stands among the subgraphs.
struct Nesting {
  int depth = 0;
  // Whether captures take the shapes that are known around them.
  bool narrows = true;
};

absl::Status InferGraphAt(Graph& graph, Evaluator evaluate, Nesting nesting);

absl::Status InferSubgraph(const Graph& graph, const Node& node,
                           Graph& subgraph, Evaluator evaluate,
                           Nesting nesting) {
  NNRT_RETURN_IF_ERROR(Budget::Spend(
      Budget::kNestedTensors, static_cast<double>(subgraph.tensors.size())));
  NNRT_RETURN_IF_ERROR(SortNodes(subgraph));
  NNRT_RETURN_IF_ERROR(CheckInRange(
      "captures", node.captures, 0,
      std::min(std::ssize(node.inputs), std::ssize(subgraph.inputs))));
  for (int i = 1; i <= node.captures; ++i) {
    const TensorId id = node.inputs[node.inputs.size() - i];
    if (id == kNoTensor) return InvalidError("a captured input is missing");
    const Tensor& outer = graph.tensors[id];
    Tensor& inner = subgraph.tensors[subgraph.inputs.end()[-i]];
    inner.type = outer.type;
    inner.shape =
        nesting.narrows ? outer.shape : Join(inner.shape, outer.shape);
    inner.quantization = outer.quantization;
  }
  return InferGraphAt(subgraph, evaluate, {nesting.depth + 1, nesting.narrows});
}

absl::Status InferSubgraphs(const Graph& graph, Node& node, Evaluator evaluate,
                            Nesting nesting) {
  if (node.subgraphs.empty() && node.captures != 0) {
    return InvalidError("it captures inputs, but has no subgraph");
  }
  for (Graph& subgraph : node.subgraphs) {
    if (nesting.narrows) {
      Graph narrowed = subgraph;
      absl::Status status =
          InferSubgraph(graph, node, narrowed, evaluate, nesting);
      if (absl::IsResourceExhausted(status)) return status;
      if (status.ok()) {
        subgraph = std::move(narrowed);
        continue;
      }
    }
    // One that does not suit the shapes at hand must fail only if it runs.
    NNRT_RETURN_IF_ERROR(
        InferSubgraph(graph, node, subgraph, evaluate, {nesting.depth, false}));
  }
  return absl::OkStatus();
}

bool SharesItsInput(const OpView& op) {
  return SignatureOf(op.node()).Has(kReshapes) &&
         op.input(0).quantization == nullptr &&
         op.output().quantization == nullptr;
}

bool IsWorthFolding(const OpView& op) {
  size_t most = kMaxFoldGrowth;
  for (const TensorView& input : op.inputs()) {
    if (input.data != nullptr) {
      most += std::max<size_t>(input.bytes(), input.size() * kWidenedSize);
    }
  }
  size_t bytes = 0;
  for (int i = 0; i < op.num_outputs(); ++i) bytes += op.output(i).bytes();
  if (bytes > most) return false;
  const double effort = Effort(op);
  return effort <= kTrivialEffort || SharesItsInput(op) ||
         (Budget::TrySpend(Budget::kFoldingSteps, effort) &&
          Budget::TrySpend(Budget::kFoldedBytes, static_cast<double>(bytes)));
}

bool HasInfinity(const TensorView& view) {
  if (view.data == nullptr || !IsFloat(view.type)) return false;
  if (view.type == DataType::kFloat16) {
    constexpr uint16_t kMagnitude = 0x7fff;
    constexpr uint16_t kInfinity = 0x7c00;
    return std::any_of(
        view.As<Half>(), view.As<Half>() + view.size(),
        [](Half value) { return (value.bits & kMagnitude) == kInfinity; });
  }
  for (int64_t i = 0, size = view.size(); i < size; ++i) {
    if (std::isinf(view.Real(i))) return true;
  }
  return false;
}

// Whether FLOAT16 lost a result, which a device that computes in more bits
// would keep: by overflow, or an epsilon by underflow.
bool LeavesHalfRange(const OpView& op) {
  const TensorView& y = op.output();
  if (y.type != DataType::kFloat16 || SignatureOf(op.node()).Has(kMovesData)) {
    return false;
  }
  if (op.node().type() == OH_NN_OPS_CAST && y.size() == 1 && y.Real(0) == 0) {
    return op.input(0).Real(0) != 0;
  }
  return HasInfinity(y) &&
         std::none_of(op.inputs().begin(), op.inputs().end(), HasInfinity);
}

absl::StatusOr<bool> Fold(Graph& graph, const OpView& op, Evaluator evaluate) {
  const Node& node = op.node();
  if (SharesItsInput(op)) {
    graph.tensors[node.outputs[0]].data = graph.tensors[node.inputs[0]].data;
    return true;
  }
  std::vector<OutputBuffer> results(op.num_outputs());
  for (int i = 0; i < op.num_outputs(); ++i) {
    NNRT_RETURN_IF_ERROR(results[i].Claim(op.output(i)));
    op.output(i).data = results[i].view().data;
  }
  NNRT_RETURN_IF_ERROR(evaluate(op));
  if (LeavesHalfRange(op)) return false;
  for (int i = 0; i < op.num_outputs(); ++i) {
    graph.tensors[node.outputs[i]].data = results[i].Release();
  }
  return true;
}

absl::StatusOr<bool> InferAndFoldAt(Graph& graph, Node& node,
                                    Evaluator evaluate, Nesting nesting) {
  absl::Status status = CheckOperandTensors(graph, node);
  if (status.ok()) status = InferSubgraphs(graph, node, evaluate, nesting);
  if (!status.ok()) return InContext(node.FileLabel(), status);
  InheritQuantization(graph, node);
  absl::InlinedVector<TensorView, 4> inputs;
  for (const TensorId id : node.inputs) {
    inputs.push_back(id == kNoTensor ? TensorView() : graph.tensors[id].View());
  }
  absl::InlinedVector<TensorView, 2> outputs(node.outputs.size());
  const OpView op(graph, node, inputs, absl::MakeSpan(outputs));
  NNRT_RETURN_IF_ERROR(InferNode(op));
  for (int i = 0; i < op.num_outputs(); ++i) {
    graph.tensors[node.outputs[i]].type = outputs[i].type;
    graph.tensors[node.outputs[i]].shape = outputs[i].shape;
  }
  const auto is_deferred = [&](TensorId id) {
    return id != kNoTensor && graph.tensors[id].data.is_deferred();
  };
  if (evaluate == nullptr || !CanEvaluate(op) || !IsWorthFolding(op) ||
      std::ranges::any_of(node.inputs, is_deferred)) {
    return false;
  }
  return Fold(graph, op, evaluate);
}

absl::Status InferGraphAt(Graph& graph, Evaluator evaluate, Nesting nesting) {
  if (nesting.depth > kMaxSubgraphDepth) {
    return InvalidError("subgraphs nest deeper than the limit of ",
                        kMaxSubgraphDepth);
  }
  NNRT_RETURN_IF_ERROR(SortNodes(graph));
  for (const TensorId id : graph.inputs) {
    if (graph.tensors[id].type == DataType::kUnknown) {
      return InvalidError("the model's input, ", graph.TensorLabel(id),
                          ", has no data type");
    }
    // An app may list a constant as an input too; what it feeds then counts.
    graph.tensors[id].data = {};
  }
  for (Node& node : graph.nodes) {
    NNRT_ASSIGN_OR_RETURN(const bool folded,
                          InferAndFoldAt(graph, node, evaluate, nesting));
    if (folded) node.op = nullptr;
  }
  // Last, so that a fault in a node's operand names the node.
  for (const std::vector<TensorId>* ids : {&graph.inputs, &graph.outputs}) {
    for (const TensorId id : *ids) {
      if (absl::Status status = CheckTensor(graph.tensors[id]); !status.ok()) {
        return InContext(graph.TensorLabel(id), status);
      }
    }
  }
  std::erase_if(graph.nodes, [](const Node& node) { return !node.op; });
  Prune(graph);
  return absl::OkStatus();
}

bool HasSideEffect(const Node& node) {
  return SignatureOf(node).Has(kHasSideEffect) ||
         std::any_of(node.subgraphs.begin(), node.subgraphs.end(),
                     [](const Graph& subgraph) {
                       return std::any_of(subgraph.nodes.begin(),
                                          subgraph.nodes.end(), HasSideEffect);
                     });
}

}  // namespace

bool CanEvaluate(const OpView& op) {
  const Signature& signature = SignatureOf(op.node());
  if (signature.subgraphs > 0 || signature.Has(kDraws)) return false;
  // One that fails must do so only in a run that reaches it.
  if (signature.type == OH_NN_OPS_ASSERT &&
      AssertBuilder::KnownOutcome(op) != true) {
    return false;
  }
  for (int i = 0; i < op.num_inputs(); ++i) {
    const bool known = signature.Has(kReadsOnlyShapes)
                           ? op.shape(i).IsStatic()
                           : op.input(i).data != nullptr;
    if (op.has_input(i) && !known) return false;
  }
  for (int i = 0; i < op.num_outputs(); ++i) {
    if (!op.output(i).shape.IsStatic()) return false;
  }
  return true;
}

absl::StatusOr<bool> InferAndFold(Graph& graph, Node& node,
                                  Evaluator evaluate) {
  return InferAndFoldAt(graph, node, evaluate, {});
}

absl::Status InferGraph(Graph& graph, Evaluator evaluate) {
  NNRT_RETURN_IF_ERROR(CheckCounts(graph));
  const Budget budget(graph);
  return InferGraphAt(graph, evaluate, {});
}

void Prune(Graph& graph) { RemoveDeadNodes(graph, HasSideEffect); }

}  // namespace nnrt
