#include "frameworks/compiler/optimize.h"

#include <algorithm>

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
  return SinkTransposes(graph, node);
}

TensorIds Simplify(Rewriter& graph, const Node& node) {
  for (const auto rule : {TransposeToReshape, RecognizeActivation,
                          RecognizeLayerNorm, FoldAffine, FoldPadIntoConv}) {
    if (const TensorId result = rule(graph, node); result != kNoTensor) {
      return {result};
    }
  }
  return {};
}

TensorIds Compose(Rewriter& graph, const Node& node) {
  TensorId result = RecognizeAttention(graph, node);
  if (result == kNoTensor) result = RecognizeRmsNorm(graph, node);
  return result != kNoTensor ? TensorIds{result} : TensorIds();
}

}  // namespace

absl::Status Optimize(Graph& graph) {
  // First, as the transposes that sink would hide the pattern.
  if (HasSpectrum(graph)) {
    NNRT_RETURN_IF_ERROR(Rewriter::Sweep(graph, SettlePhase));
  }
  NNRT_RETURN_IF_ERROR(Rewriter::Sweep(graph, Tidy));
  NNRT_RETURN_IF_ERROR(FoldQuantization(graph));
  return Rewriter::Sweep(graph, Simplify);
}

absl::Status OptimizeFully(Graph& graph) {
  NNRT_RETURN_IF_ERROR(Optimize(graph));
  // In FLOAT32, more of the rewrites are exact enough.
  NNRT_ASSIGN_OR_RETURN(const bool widened, WidenFloat16(graph));
  if (widened) NNRT_RETURN_IF_ERROR(Optimize(graph));
  return Rewriter::Sweep(graph, Compose);
}

}  // namespace nnrt
