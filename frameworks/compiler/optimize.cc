#include "frameworks/compiler/optimize.h"

#include <algorithm>

#include "frameworks/compiler/extents.h"
#include "frameworks/compiler/quantization.h"
#include "frameworks/compiler/rules.h"
#include "frameworks/compiler/widen.h"
#include "ops/extension_types.h"

namespace nnrt {

namespace {

bool HasSpectrum(const Graph& graph) {
  return std::ranges::any_of(graph.nodes, [](const Node& node) {
    return node.type() == kOpFourier ||
           std::ranges::any_of(node.subgraphs, HasSpectrum);
  });
}

TensorIds Tidy(Rewriter& graph, const Node& node) {
  if (node.type() == OH_NN_OPS_CAST && graph.IsConstant(node.inputs[1]) &&
      graph.type(node.inputs[0]) == graph.type(node.outputs[0])) {
    return {node.inputs[0]};
  }
  return node.subgraphs.empty() ? SinkTransposes(graph, node)
                                : HoistProducts(graph, node);
}

// The first of the rules that applies.
template <auto... kRules>
TensorIds FirstOf(Rewriter& graph, const Node& node) {
  for (const auto rule : {kRules...}) {
    if (const TensorId result = rule(graph, node); result != kNoTensor) {
      return {result};
    }
  }
  return {};
}

}  // namespace

absl::Status Optimize(Graph& graph) {
  if (graph.is_optimized) return absl::OkStatus();
  SettleExtents(graph);
  // Before the transposes sink, which would hide the pattern.
  if (HasSpectrum(graph)) {
    NNRT_RETURN_IF_ERROR(Rewriter::Sweep(graph, SettlePhase));
  }
  NNRT_RETURN_IF_ERROR(Rewriter::Sweep(graph, Tidy));
  NNRT_RETURN_IF_ERROR(FoldQuantization(graph));
  NNRT_RETURN_IF_ERROR(Rewriter::Sweep(
      graph, FirstOf<TransposeToReshape, RecognizeActivation,
                     RecognizeLayerNorm, FoldAffine, FoldPadIntoConv>));
  NNRT_RETURN_IF_ERROR(Rewriter::Sweep(
      graph, FirstOf<RecognizeAttention, RecognizeRmsNorm, RecognizeRotary>));
  graph.is_optimized = true;
  return absl::OkStatus();
}

absl::Status OptimizeWidely(Graph& graph) {
  NNRT_RETURN_IF_ERROR(Optimize(graph));
  // In FLOAT32, more of the rewrites are exact enough.
  NNRT_ASSIGN_OR_RETURN(const bool widened, WidenFloat16(graph));
  graph.is_optimized = !widened;
  return Optimize(graph);
}

}  // namespace nnrt
