// Extensions whose every element follows from the one before.
#ifndef NNRT_OPS_REDUCE_SERIES_H_
#define NNRT_OPS_REDUCE_SERIES_H_

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

class ProgressionBuilder final : public Builder<ProgressionBuilder> {
 public:
  static constexpr TypeSet kTypes =
      kFloats | kIndices | TypeSet{DataType::kInt16};
  static constexpr Signature kSignature = {
      .type = kOpProgression,
      .name = "Progression",
      .summary = "Range, with its three numbers as inputs.",
      .inputs = {In("start", kTypes), In("limit", kTypes).TypeOf(0),
                 In("delta", kTypes).TypeOf(0)},
      .outputs = {Out("y")},
      .traits = kInfersWithoutRank};

  absl::Status Infer(const OpView& op) const override;
};

struct CumulateAttrs {
  bool product = false;
  bool exclusive = false;
  bool reverse = false;
  bool logarithms = false;
};
class CumulateBuilder final : public Builder<CumulateBuilder, CumulateAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpCumulate,
      .name = "Cumulate",
      .summary =
          "The running sum, or `product`, along an axis: without the element "
          "itself if `exclusive`, and from the end if `reverse`. With "
          "`logarithms`, a sum is the log of the sum of exponentials.",
      .inputs = {In("x", kNumbers), In("axis", kIndices)},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::product>("product"),
                 Extension<&Attrs::exclusive>("exclusive"),
                 Extension<&Attrs::reverse>("reverse"),
                 Extension<&Attrs::logarithms>("logarithms")}};

  absl::Status Infer(const OpView& op) const override;
};

using SeriesOps = OpList<ProgressionBuilder, CumulateBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_REDUCE_SERIES_H_
