// Operators that decide what runs.
#ifndef NNRT_OPS_CONTROL_CONTROL_FLOW_H_
#define NNRT_OPS_CONTROL_CONTROL_FLOW_H_

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

class IfBuilder final : public Builder<IfBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpIf,
      .name = "If",
      .summary = "Runs subgraph 0 if the condition holds, else subgraph 1.",
      .inputs = {In("condition", kBools)},
      .outputs = {Out("results").Declared(kAnyType).Repeated()},
      .traits = kInfersWithoutRank,
      .subgraphs = 2};

  absl::Status Infer(const OpView& op) const override;
};

class LoopBuilder final : public Builder<LoopBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpLoop,
      .name = "Loop",
      .summary =
          "Runs its subgraph at most `trips` times, while the first state, a "
          "BOOL, holds. From the iteration's number and the states, the "
          "subgraph gives the next states and any slices. The results are the "
          "last states, then each slice's values stacked.",
      .inputs = {In("trips", {DataType::kInt64}), In("states").Repeated()},
      .outputs = {Out("results").Declared(kAnyType).Repeated()},
      .traits = kInfersWithoutRank,
      .subgraphs = 1};

  absl::Status Infer(const OpView& op) const override;

  static int StateCount(const OpView& op) {
    return op.num_inputs() - op.node().captures - 1;
  }
};

struct AssertAttrs {
  int64_t summarize = 0;  // How many elements of the data the error shows.
};
class AssertBuilder final : public Builder<AssertBuilder, AssertAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_ASSERT,
      .name = "Assert",
      .summary =
          "Fails the run if the condition is false. The output is the data if "
          "it has that type and shape, and otherwise ones. The inputs swap "
          "roles if only the second is BOOL.",
      .inputs = {In("condition"), In("data")},
      .outputs = {Out("y").Declared(kAnyType, DataType::kBool)},
      .params = {Param<&Attrs::summarize>("summarize", OH_NN_ASSERT_SUMMARIZE)},
      .traits = kHasSideEffect};

  // 0 or 1; the other input is the data.
  static int ConditionInput(const OpView& op);
  static std::optional<bool> KnownOutcome(const OpView& op);
  absl::Status Infer(const OpView& op) const override;
};

using ControlFlowOps = OpList<IfBuilder, LoopBuilder, AssertBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_CONTROL_CONTROL_FLOW_H_
