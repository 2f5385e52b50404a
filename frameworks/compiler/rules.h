// The rewrites. Those that give one tensor give kNoTensor to keep the node.
#ifndef NNRT_FRAMEWORKS_COMPILER_RULES_H_
#define NNRT_FRAMEWORKS_COMPILER_RULES_H_

#include "frameworks/compiler/rewriter.h"

namespace nnrt {

// layout.cc

// The importer wraps each NCHW operator in two transposes. This moves those to
// NCHW down past the operators that work in any layout, until they meet their
// inverses and cancel.
TensorIds SinkTransposes(Rewriter& graph, const Node& node);
TensorId TransposeToReshape(Rewriter& graph, const Node& node);

// patterns.cc: operators that exporters spell out as arithmetic.

TensorId RecognizeActivation(Rewriter& graph, const Node& node);
TensorId RecognizeLayerNorm(Rewriter& graph, const Node& node);
TensorId RecognizeRmsNorm(Rewriter& graph, const Node& node);

// attention.cc

TensorId RecognizeAttention(Rewriter& graph, const Node& node);

// rotary.cc

TensorId RecognizeRotary(Rewriter& graph, const Node& node);

// hoist.cc

// A Loop that multiplies one step of a sequence by weights reads those at each
// step. This multiplies all steps before the loop.
TensorIds HoistProducts(Rewriter& graph, const Node& node);

// phase.cc

// PyTorch exports atan2(y, x) as arithmetic that takes y = 0 for negative, and
// so gives -pi where PyTorch gives pi, and NaN at the origin. A real signal's
// spectrum has such a y in every frame, so there it gets PyTorch's answer.
TensorIds SettlePhase(Rewriter& graph, const Node& node);

// fold.cc: work that an operator's constants can absorb.

// A constant factor or term per channel, after a convolution or a layer norm.
TensorId FoldAffine(Rewriter& graph, const Node& node);
TensorId FoldPadIntoConv(Rewriter& graph, const Node& node);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_COMPILER_RULES_H_
