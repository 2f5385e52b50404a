// How each operator becomes launches. Each file in this folder lowers one
// family.
#ifndef NNRT_DEVICE_GPU_OPERATORS_LOWERING_H_
#define NNRT_DEVICE_GPU_OPERATORS_LOWERING_H_

#include <optional>

#include "device/gpu/planner.h"
#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt::gpu {

inline constexpr TypeSet kFloatTypes = {DataType::kFloat16, DataType::kFloat32};

inline constexpr TypeSet kArithmeticTypes = kFloatTypes | kIndices;

struct Lowering {
  static constexpr int kNoLists = INT32_MAX;

  // Its value must be known for planning.
  bool IsList(int input) const { return input >= first_list; }

  OpType type;
  // The outputs are not all empty. Null if the host computes it from its lists.
  void (*lower)(Planner& planner, const OpView& op);
  // Of input 0.
  TypeSet types = kFloatTypes;
  int first_list = kNoLists;
  // These two see the node as the graph declares it. The first gives a reason,
  // or an empty text.
  const char* (*refusal)(const OpView& op) = nullptr;
  std::optional<Packing> (*packing)(const OpView& op, bool float16) = nullptr;
  // A product, a convolution or attention.
  bool is_layer = false;
};

using Lowerings = absl::Span<const Lowering>;

Lowerings AttentionLowerings();
Lowerings ElementwiseLowerings();
Lowerings GatherLowerings();
Lowerings LineLowerings();
Lowerings MovementLowerings();
Lowerings ProductLowerings();
Lowerings WindowLowerings();

// Null if the operator has none.
const Lowering* FindLowering(const Node& node);

// For BlockMatMul and BlockGather.
const char* RefuseFedWeights(const OpView& op);
std::optional<Packing> PackingOfNarrow(const OpView& op, bool float16);

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_OPERATORS_LOWERING_H_
