// Operators that read, write or give lists of indices.
#ifndef NNRT_OPS_SHAPE_INDEX_H_
#define NNRT_OPS_SHAPE_INDEX_H_

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

class GatherBuilder final : public Builder<GatherBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_GATHER,
      .name = "Gather",
      .summary =
          "The slices of x at the indices along an axis. A negative "
          "index counts from the end; one out of range fails the run.",
      .inputs = {In("x"), In("indices", kIndices), In("axis", kIndices)},
      .outputs = {Out("y")},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

class NonZeroBuilder final : public Builder<NonZeroBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpNonZero,
      .name = "NonZero",
      .summary = "The indices of the non-zero elements, as [rank, count].",
      .inputs = {In("x")},
      .outputs = {Out("indices").Type(DataType::kInt64)}};

  absl::Status Infer(const OpView& op) const override;
};

using IndexOps = OpList<GatherBuilder, NonZeroBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_INDEX_H_
