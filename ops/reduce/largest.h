// The largest elements along an axis. NaN is the largest of all, and of equal
// elements the one with the lower index comes first.
#ifndef NNRT_OPS_REDUCE_LARGEST_H_
#define NNRT_OPS_REDUCE_LARGEST_H_

#include "ops/op_builder.h"

namespace nnrt {

struct TopKAttrs {
  bool sorted = true;
  int64_t axis = -1;
  bool smallest = false;    // The order is reversed, but for ties.
  bool allow_zero = false;  // k may be 0.
};
class TopKBuilder final : public Builder<TopKBuilder, TopKAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_TOP_K,
      .name = "TopK",
      .summary =
          "The k largest elements along the axis: largest first if `sorted`, "
          "else by rising index. NaN is the largest, and ties go to the lower "
          "index.",
      .inputs = {In("x", kNumbers), In("k", kIntegers)},
      .outputs = {Out("values"),
                  Out("indices").Declared(kIndices, DataType::kInt32)},
      .params = {Param<&Attrs::sorted>("sorted", OH_NN_TOP_K_SORTED).AnyCount(),
                 Param<&Attrs::axis>("axis", OH_NN_TOP_K_AXIS),
                 Extension<&Attrs::smallest>("smallest"),
                 Extension<&Attrs::allow_zero>("allow_zero")}};

  absl::Status Infer(const OpView& op) const override;
};

struct ArgMaxAttrs {
  int64_t axis = -1;
  bool keep_dims = false;
  int64_t top_k = 1;
  bool out_max_value = false;
};
class ArgMaxBuilder final : public Builder<ArgMaxBuilder, ArgMaxAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_ARG_MAX,
      .name = "ArgMax",
      .summary =
          "The INT32 or INT64 indices of the `top_k` largest elements along "
          "the axis, in TopK's order, or with `out_max_value` the elements. "
          "The axis is dropped if `top_k` is 1, unless `keep_dims`.",
      .inputs = {In("x", kNumbers)},
      .outputs = {Out("y").Declared(kNumbers, DataType::kInt32)},
      .params = {Param<&Attrs::axis>("axis", OH_NN_ARG_MAX_AXIS).AnyCount(),
                 Param<&Attrs::keep_dims>("keep_dims", OH_NN_ARG_MAX_KEEPDIMS)
                     .AnyCount(),
                 Param<&Attrs::top_k>("top_k", OH_NN_ARG_MAX_TOP_K).AnyCount(),
                 Param<&Attrs::out_max_value>("out_max_value",
                                              OH_NN_ARG_MAX_OUT_MAX_VALUE)
                     .AnyCount()},
      .traits = kInfersWithoutRank};

  absl::Status Infer(const OpView& op) const override;

 private:
  absl::Status InferType(const OpView& op) const;
};

using LargestOps = OpList<TopKBuilder, ArgMaxBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_REDUCE_LARGEST_H_
