// Operators that join tensors.
#ifndef NNRT_OPS_SHAPE_CONCAT_H_
#define NNRT_OPS_SHAPE_CONCAT_H_

#include "ops/op_builder.h"

namespace nnrt {

struct ConcatAttrs {
  int64_t axis = 0;
};
class ConcatBuilder final : public Builder<ConcatBuilder, ConcatAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_CONCAT,
      .name = "Concat",
      .summary = "Joins the inputs along an axis.",
      .inputs = {In("first"), In("rest").TypeOf(0).Repeated()},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axis>("axis", OH_NN_CONCAT_AXIS)},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

class StackBuilder final : public Builder<StackBuilder, ConcatAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_STACK,
      .name = "Stack",
      .summary = "Joins inputs of one shape along a new axis.",
      .inputs = ConcatBuilder::kSignature.inputs,
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axis>("axis", OH_NN_STACK_AXIS)},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

using ConcatOps = OpList<ConcatBuilder, StackBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_CONCAT_H_
