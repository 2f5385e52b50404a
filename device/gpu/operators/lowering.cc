#include "device/gpu/operators/lowering.h"

#include <unordered_map>

#include "device/plan/moves.h"

namespace nnrt::gpu {

const Lowering* FindLowering(const Node& node) {
  static const auto& by_type = *[] {
    auto* all = new std::unordered_map<OpType, const Lowering*>;
    for (const Lowerings family :
         {AttentionLowerings(), ElementwiseLowerings(), GatherLowerings(),
          LineLowerings(), MovementLowerings(), ProductLowerings(),
          WindowLowerings()}) {
      for (const Lowering& lowering : family) {
        all->emplace(lowering.type, &lowering);
      }
    }
    return all;
  }();
  static constexpr Lowering kView = {
      0, [](Planner& planner, const OpView& op) { AliasView(planner, op); },
      kAnyType, 1};
  if (SignatureOf(node).Has(kReshapes) || SignatureOf(node).Has(kSelects)) {
    return &kView;
  }
  const auto found = by_type.find(node.type());
  return found == by_type.end() ? nullptr : found->second;
}

const char* RefuseFedWeights(const OpView& op) {
  for (int i = 1; i < op.num_inputs(); ++i) {
    if (op.has_input(i) && op.input(i).data == nullptr) {
      return "the GPU needs constant narrow weights";
    }
  }
  return "";
}

std::optional<Packing> PackingOfNarrow(const OpView& op, bool float16) {
  return PackNarrow(op, float16);
}

}  // namespace nnrt::gpu
