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

using ControlFlowOps = OpList<IfBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_CONTROL_CONTROL_FLOW_H_
