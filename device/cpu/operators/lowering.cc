#include "device/cpu/operators/lowering.h"

#include <vector>

#include "device/reference/evaluate.h"
#include "graph/family_index.h"
#include "ops/elementwise/quantize.h"
#include "ops/inference.h"

namespace nnrt::cpu {

const Lowering* FindLowering(const Graph& graph, const Node& node) {
  using Index = FamilyIndex<OpType, Lowering>;
  static const auto& on_bytes = *new Index(
      {IntegerConversionLowerings, IntegerElementwiseLowerings,
       IntegerPlainLowerings, IntegerPoolLowerings, IntegerWeightedLowerings},
      &Lowering::type);
  static const auto& on_any = *new Index(
      {AttentionLowerings, CacheAttentionLowerings, CompareLowerings,
       ConvLowerings, ElementwiseLowerings, FourierLowerings, LargestLowerings,
       MatMulLowerings, MovementLowerings, NarrowLowerings, NormLowerings,
       PoolLowerings, RecurrenceLowerings, ResizeLowerings, RotaryLowerings,
       SampleLowerings, TransposedConvLowerings},
      &Lowering::type);
  static constexpr Lowering kView = {0, LowerView};
  const auto starts_with_bytes = [&](const TensorIds& ids) {
    return !ids.empty() && ids[0] != kNoTensor &&
           kEightBits.Has(graph.tensors[ids[0]].type);
  };
  if (starts_with_bytes(node.inputs) || starts_with_bytes(node.outputs)) {
    if (const Lowering* lowering = on_bytes.Find(node.type())) return lowering;
  }
  if (const Lowering* lowering = on_any.Find(node.type())) return lowering;
  return SignatureOf(node).Has(kReshapes) || SignatureOf(node).Has(kSelects)
             ? &kView
             : nullptr;
}

Task ReferenceTask(Planner& planner, const Node& node) {
  std::vector<Ref> inputs;
  std::vector<Ref> outputs;
  for (const TensorId id : node.inputs) {
    inputs.push_back(id == kNoTensor ? Ref() : planner.ReadDense(id));
  }
  for (const TensorId id : node.outputs) {
    outputs.push_back(planner.Write(id).ref);
  }
  return [=, bound = planner.stage().Bind(node)](const Frame& frame) mutable {
    for (size_t i = 0; i < inputs.size(); ++i) {
      bound.input(i).data = frame.Get<void>(inputs[i]);
    }
    // Inference checks the values that it could not see while planning.
    NNRT_RETURN_IF_ERROR(InferNode(bound.view()));
    for (size_t i = 0; i < outputs.size(); ++i) {
      bound.output(i).data = frame.Get<void>(outputs[i]);
    }
    return reference::Compute(bound.view(), frame.environment);
  };
}

}  // namespace nnrt::cpu
