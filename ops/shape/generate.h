// Operators that make a tensor from shapes and scalars.
#ifndef NNRT_OPS_SHAPE_GENERATE_H_
#define NNRT_OPS_SHAPE_GENERATE_H_

#include "ops/op_builder.h"

namespace nnrt {

class ShapeBuilder final : public Builder<ShapeBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_SHAPE,
      .name = "Shape",
      .summary = "The extents of x.",
      .inputs = {In("x")},
      .outputs = {Out("shape").Declared(kIndices, DataType::kInt32)},
      .traits = kReadsOnlyShapes | kInfersWithoutRank};

  absl::Status Infer(const OpView& op) const override;
};

using GenerateOps = OpList<ShapeBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_GENERATE_H_
