#include "frameworks/writer/narrow_weights.h"

#include <utility>

#include "frameworks/writer/term.h"

namespace nnrt {

TensorId AddNarrowWeights(GraphWriter& graph, int64_t rows, TensorIds operands,
                          const NarrowAttrs& attrs) {
  const TensorId codes = operands[0];
  operands.insert(operands.begin(),
                  graph.Ints(AxisRange(0, static_cast<int>(rows))));
  if (!IsWorthKeepingNarrow(graph.tensor(codes),
                            TraitsOf(attrs.format).per_element())) {
    return graph.Add<BlockGatherBuilder>(operands, attrs);
  }
  return graph.AddUnfolded(BlockGatherBuilder::Make(attrs), operands, codes);
}

bool IsAllRows(const GraphWriter& graph, const Node* node) {
  if (node == nullptr || node->type() != kOpBlockGather) return false;
  const Shape codes = graph.shape(node->inputs[1]);
  const int axis = AttrsOf<NarrowAttrs>(*node).transposed ? 1 : 0;
  return codes.rank() == 2 &&
         graph.shape(node->inputs[0]) == Shape{codes[axis]} &&
         graph.KnownInts(node->inputs[0]) ==
             AxisRange(0, static_cast<int>(codes[axis]));
}

}  // namespace nnrt
