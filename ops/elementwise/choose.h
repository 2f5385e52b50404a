// Operators that take each element from one of two tensors. Neither is
// kElementwise, since a condition may follow the first axis.
#ifndef NNRT_OPS_ELEMENTWISE_CHOOSE_H_
#define NNRT_OPS_ELEMENTWISE_CHOOSE_H_

#include "ops/op_builder.h"

namespace nnrt {

constexpr Signature Choice(OpType type, const char* name, const char* summary) {
  return {type,
          name,
          summary,
          {In("condition", kBools), In("a"), In("b").TypeOf(1)},
          {Out("y").TypeOf(1)}};
}

class WhereBuilder final : public Builder<WhereBuilder> {
 public:
  static constexpr Signature kSignature = Choice(
      OH_NN_OPS_WHERE, "Where",
      "a where the condition is true, else b; all three broadcast. A condition "
      "of rank 1 that does not broadcast follows the first axis.");

  absl::Status Infer(const OpView& op) const override;
};

class SelectBuilder final : public Builder<SelectBuilder> {
 public:
  static constexpr Signature kSignature =
      Choice(OH_NN_OPS_SELECT, "Select",
             "a where the condition is true, else b. The condition has their "
             "shape, or one element, or one per entry of their first axis.");

  absl::Status Infer(const OpView& op) const override;
};

// Whether the condition of an inferred, static node follows the first axis.
bool ChoosesAlongFirstAxis(const OpView& op);

using ChooseOps = OpList<WhereBuilder, SelectBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_ELEMENTWISE_CHOOSE_H_
