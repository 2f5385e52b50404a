#include "device/cpu/operators/lowering.h"

#include <vector>

#include "device/cpu/integer/lowering.h"
#include "device/reference/evaluate.h"
#include "graph/family_index.h"
#include "ops/inference.h"

namespace nnrt::cpu {

const Lowering* FindLowering(const Node& node) {
  static const auto& index = *new FamilyIndex<OpType, Lowering>(
      {CompareLowerings, ConvLowerings, ElementwiseLowerings, LstmLowerings,
       MatMulLowerings, MovementLowerings, NormLowerings, PoolLowerings,
       RecurrenceLowerings, ResizeLowerings, TransposedConvLowerings},
      &Lowering::type);
  static constexpr Lowering kView = {0, LowerView};
  if (const Lowering* lowering = index.Find(node.type())) return lowering;
  return SignatureOf(node).Has(kReshapes) || SignatureOf(node).Has(kSelects)
             ? &kView
             : nullptr;
}

const Lowering* FindLowering(const Graph& graph, const Node& node) {
  const Lowering* integer = FindIntegerLowering(graph, node);
  return integer != nullptr ? integer : FindLowering(node);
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
