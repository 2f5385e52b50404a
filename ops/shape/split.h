// Operators that cut a tensor into several strided views.
#ifndef NNRT_OPS_SHAPE_SPLIT_H_
#define NNRT_OPS_SHAPE_SPLIT_H_

#include <vector>

#include "ops/shape/slice.h"

namespace nnrt {

struct SplitAttrs {
  int64_t axis = 0;
  int64_t output_count = 0;  // 0 stands for the number of outputs.
  std::vector<int64_t> sizes;
};
class SplitBuilder final
    : public Builder<SplitBuilder, SplitAttrs, ViewBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_SPLIT,
      .name = "Split",
      .summary =
          "Consecutive pieces of x along an axis. One size of -1 takes what is "
          "left; without sizes, the pieces are equal but for a shorter last "
          "one.",
      .inputs = {In("x")},
      .outputs = {Out("pieces").Repeated()},
      .params = {Param<&Attrs::axis>("axis", OH_NN_SPLIT_AXIS),
                 Param<&Attrs::output_count>("output_count",
                                             OH_NN_SPLIT_OUTPUT_NUM),
                 Param<&Attrs::sizes>("sizes", OH_NN_SPLIT_SIZE_SPLITS)
                     .Appends()
                     .SkipsDynamic()},
      .traits = kSelects};

 private:
  absl::StatusOr<View> Describe(const OpView& op, int output) const override;
};

struct UnstackAttrs {
  int64_t axis = 0;
};
class UnstackBuilder final
    : public Builder<UnstackBuilder, UnstackAttrs, ViewBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_UNSTACK,
      .name = "Unstack",
      .summary =
          "Output k is x at position k of an axis. The axis is dropped, unless "
          "the output is declared with it.",
      .inputs = {In("x")},
      .outputs = {Out("slices").Repeated()},
      .params = {Param<&Attrs::axis>("axis", OH_NN_UNSTACK_AXIS)},
      .traits = kSelects};

 private:
  absl::StatusOr<View> Describe(const OpView& op, int output) const override;
};

using SplitOps = OpList<SplitBuilder, UnstackBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_SPLIT_H_
