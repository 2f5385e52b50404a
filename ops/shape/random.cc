#include "ops/shape/random.h"

#include <cmath>

#include "ops/shape/extents.h"

namespace nnrt {

absl::Status RandomBuilder::Infer(const OpView& op) const {
  const auto& [normal, a, b, seed, stream] = attrs();
  if (!std::isfinite(a) || !std::isfinite(b) || b < (normal ? 0 : a)) {
    return InvalidError("expected ",
                        normal ? "a mean and a deviation" : "rising bounds",
                        " that are finite, found ", a, " and ", b);
  }
  NNRT_ASSIGN_OR_RETURN(const Shape shape, ShapeFromInput(op, 0));
  return op.Yield(shape);
}

void SeedRandomNodes(Graph& graph, int64_t seed) {
  // Odd and far from small numbers, so that no two seeds share a sequence.
  constexpr uint64_t kApart = 0x9e3779b97f4a7c15;
  for (Node& node : graph.nodes) {
    for (Graph& subgraph : node.subgraphs) SeedRandomNodes(subgraph, seed);
    if (node.type() != kOpRandom) continue;
    RandomAttrs attrs = AttrsOf<RandomAttrs>(node);
    if (attrs.seed) continue;
    attrs.seed = static_cast<int64_t>(seed + kApart * attrs.stream + kApart);
    node.op = RandomBuilder::Make(attrs);
  }
}

}  // namespace nnrt
