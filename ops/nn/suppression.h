#ifndef NNRT_OPS_NN_SUPPRESSION_H_
#define NNRT_OPS_NN_SUPPRESSION_H_

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

struct SuppressionAttrs {
  bool centered = false;  // A box is a centre and a size, not two corners.
};

class NonMaxSuppressionBuilder final
    : public Builder<NonMaxSuppressionBuilder, SuppressionAttrs> {
 public:
  enum Input : uint8_t { kBoxes, kScores, kMost, kOverlap, kLeastScore };

  static constexpr Signature kSignature = {
      .type = kOpNonMaxSuppression,
      .name = "NonMaxSuppression",
      .summary =
          "For each image and class of scores [N, C, B], picks up to `most` of "
          "boxes [N, B, 4], best first, passing over those that overlap a "
          "picked one by more than `overlap`. Gives rows of (image, class, "
          "box).",
      .inputs = {In("boxes", {DataType::kFloat32}), In("scores").TypeOf(0),
                 In("most", kIndices).Optional(),
                 In("overlap", kFloats).Optional(),
                 In("least_score", kFloats).Optional()},
      .outputs = {Out("picked").Type(DataType::kInt64)},
      .params = {Extension<&Attrs::centered>("centered")}};

  absl::Status Infer(const OpView& op) const override;
};

using SuppressionOps = OpList<NonMaxSuppressionBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_SUPPRESSION_H_
