// How each operator becomes tasks. Each file in this folder lowers one family.
#ifndef NNRT_DEVICE_CPU_OPERATORS_LOWERING_H_
#define NNRT_DEVICE_CPU_OPERATORS_LOWERING_H_

#include <optional>

#include "device/cpu/planner.h"

namespace nnrt::cpu {

struct Lowering {
  OpType type;
  // Emits the node's tasks. Returns false, having done nothing, to leave the
  // node to the reference kernel. The outputs are not all empty.
  bool (*lower)(Planner& planner, const OpView& op);
  // At compilation, for a node with constant weights; other shapes may still be
  // dynamic. If it gives a packing, `lower` must take the node.
  std::optional<Packing> (*packing)(const Target& target,
                                    const OpView& op) = nullptr;
};

using Lowerings = absl::Span<const Lowering>;

Lowerings AttentionLowerings();
Lowerings CacheAttentionLowerings();
Lowerings CompareLowerings();
Lowerings ConvLowerings();
Lowerings ElementwiseLowerings();
Lowerings FourierLowerings();
Lowerings IntegerConversionLowerings();
Lowerings IntegerElementwiseLowerings();
Lowerings IntegerPlainLowerings();
Lowerings IntegerPoolLowerings();
Lowerings IntegerWeightedLowerings();
Lowerings LargestLowerings();
Lowerings MatMulLowerings();
Lowerings MovementLowerings();
Lowerings NarrowLowerings();
Lowerings NormLowerings();
Lowerings PoolLowerings();
Lowerings RecurrenceLowerings();
Lowerings ResizeLowerings();
Lowerings RotaryLowerings();
Lowerings SampleLowerings();
Lowerings TransposedConvLowerings();

// For a float32 function of one element or two. It takes the like after it too.
bool LowerChain(Planner& planner, const OpView& op);
// For a Mul by a factor for each channel, as in squeeze-excite, that a 1 x 1
// convolution reads. The factors go into its weights, which are far fewer.
bool LowerGatedConv(Planner& planner, const OpView& mul);
// For the arithmetic of two tensors that are not float32.
bool LowerWholeNumbers(Planner& planner, const OpView& op);

// For the operators with the traits kReshapes and kSelects.
bool LowerView(Planner& planner, const OpView& op);

// Whether `value` repeats each head for a group of queries, and the reshape
// that merges the two axes has only an Attention to read it. That then takes
// `value` as it is, with an axis more than the tensor has.
bool IsSharedByHeads(Planner& planner, const OpView& reshape,
                     const Strided& value);

// Null if the operator has none. Those on 8-bit operands come first for a node
// that has such.
const Lowering* FindLowering(const Graph& graph, const Node& node);

// Reads the inputs and places the outputs of a task that the reference runs.
Task ReferenceTask(Planner& planner, const Node& node);

// Whether the bytes of the input mean the same in the output.
inline bool KeepsMeaning(const TensorView& input, const TensorView& output) {
  if (input.quantization == nullptr || output.quantization == nullptr) {
    return input.quantization == output.quantization;
  }
  return !input.quantization->per_channel() &&
         *input.quantization == *output.quantization;
}

inline bool IsFloat32(const TensorView& view) {
  return view.type == DataType::kFloat32;
}

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_LOWERING_H_
