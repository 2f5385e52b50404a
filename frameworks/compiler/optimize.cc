#include "frameworks/compiler/optimize.h"

#include "frameworks/compiler/quantization.h"
#include "frameworks/compiler/rules.h"

namespace nnrt {

namespace {

TensorIds Simplify(Rewriter& graph, const Node& node) {
  for (const auto rule :
       {TransposeToReshape, RecognizeActivation, RecognizeLayerNorm, FoldAffine,
        FoldPadIntoConv, HoistAttentionScale}) {
    if (const TensorId result = rule(graph, node); result != kNoTensor) {
      return {result};
    }
  }
  return {};
}

}  // namespace

absl::Status Optimize(Graph& graph) {
  NNRT_RETURN_IF_ERROR(Rewriter::Sweep(graph, SinkTransposes));
  NNRT_RETURN_IF_ERROR(FoldQuantization(graph));
  return Rewriter::Sweep(graph, Simplify);
}

}  // namespace nnrt
