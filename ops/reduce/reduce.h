// Reductions over the axes that input 1 lists. An empty list reduces none.
#ifndef NNRT_OPS_REDUCE_REDUCE_H_
#define NNRT_OPS_REDUCE_REDUCE_H_

#include "ops/op_builder.h"

namespace nnrt {

struct ReduceAttrs {
  bool keep_dims = false;
  bool reduce_to_end = false;
  float coeff = 0;

  // What the result is multiplied by.
  float Factor() const;
};

constexpr Signature Reduction(OpType type, const char* name,
                              const char* summary, TypeSet types,
                              OH_NN_TensorType keep_dims,
                              OH_NN_TensorType reduce_to_end,
                              OH_NN_TensorType coeff) {
  return {type,
          name,
          summary,
          {In("x", types), In("axes", kIndices)},
          {Out("y")},
          {Param<&ReduceAttrs::keep_dims>("keep_dims", keep_dims),
           Param<&ReduceAttrs::reduce_to_end>("reduce_to_end", reduce_to_end),
           Param<&ReduceAttrs::coeff>("coeff", coeff)}};
}

class ReduceBuilderBase : public OpBuilder {
 public:
  virtual ReduceAttrs reduction() const { return attrs_as<ReduceAttrs>(); }

  absl::Status Infer(const OpView& op) const override;
};

template <typename Derived>
using ReduceBuilder = Builder<Derived, ReduceAttrs, ReduceBuilderBase>;

// One bit per reduced axis, once the axes are known.
absl::StatusOr<uint32_t> ReducedAxes(const OpView& op);

class ReduceMeanBuilder final : public ReduceBuilder<ReduceMeanBuilder> {
 public:
  static constexpr Signature kSignature =
      Reduction(OH_NN_OPS_REDUCE_MEAN, "ReduceMean",
                "The mean over the axes; integers truncate.", kNumbers,
                OH_NN_REDUCE_MEAN_KEEP_DIMS, OH_NN_REDUCE_MEAN_REDUCE_TO_END,
                OH_NN_REDUCE_MEAN_COEFF);
};

class ReduceSumBuilder final : public ReduceBuilder<ReduceSumBuilder> {
 public:
  static constexpr Signature kSignature =
      Reduction(OH_NN_OPS_REDUCE_SUM, "ReduceSum", "The sum over the axes.",
                kNumbers, OH_NN_REDUCE_SUM_KEEP_DIMS,
                OH_NN_REDUCE_SUM_REDUCE_TO_END, OH_NN_REDUCE_SUM_COEFF);
};

class ReduceProdBuilder final : public ReduceBuilder<ReduceProdBuilder> {
 public:
  static constexpr Signature kSignature = Reduction(
      OH_NN_OPS_REDUCE_PROD, "ReduceProd", "The product over the axes.",
      kNumbers, OH_NN_REDUCE_PROD_KEEP_DIMS, OH_NN_REDUCE_PROD_REDUCE_TO_END,
      OH_NN_REDUCE_PROD_COEFF);
};

class ReduceMaxBuilder final : public ReduceBuilder<ReduceMaxBuilder> {
 public:
  static constexpr Signature kSignature =
      Reduction(OH_NN_OPS_REDUCE_MAX, "ReduceMax",
                "The largest element over the axes; NaN if any is.", kNumbers,
                OH_NN_REDUCE_MAX_KEEP_DIMS, OH_NN_REDUCE_MAX_REDUCE_TO_END,
                OH_NN_REDUCE_MAX_COEFF);
};

class ReduceMinBuilder final : public ReduceBuilder<ReduceMinBuilder> {
 public:
  static constexpr Signature kSignature =
      Reduction(OH_NN_OPS_REDUCE_MIN, "ReduceMin",
                "The smallest element over the axes; NaN if any is.", kNumbers,
                OH_NN_REDUCE_MIN_KEEP_DIMS, OH_NN_REDUCE_MIN_REDUCE_TO_END,
                OH_NN_REDUCE_MIN_COEFF);
};

class ReduceL2Builder final : public ReduceBuilder<ReduceL2Builder> {
 public:
  static constexpr Signature kSignature = Reduction(
      OH_NN_OPS_REDUCE_L2, "ReduceL2", "sqrt(sum(x * x)) over the axes.",
      kReals, OH_NN_REDUCE_L2_KEEP_DIMS, OH_NN_REDUCE_L2_REDUCE_TO_END,
      OH_NN_REDUCE_L2_COEFF);
};

class ReduceAllBuilder final : public ReduceBuilder<ReduceAllBuilder> {
 public:
  static constexpr Signature kSignature = Reduction(
      OH_NN_OPS_REDUCE_ALL, "ReduceAll",
      "Whether all elements over the axes are true; `coeff` is ignored.",
      kBools, OH_NN_REDUCE_ALL_KEEP_DIMS, OH_NN_REDUCE_ALL_REDUCE_TO_END,
      OH_NN_REDUCE_ALL_COEFF);
};

struct AllAttrs {
  int64_t keep_dims = 0;
};
class AllBuilder final
    : public Builder<AllBuilder, AllAttrs, ReduceBuilderBase> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_ALL,
      .name = "All",
      .summary = "Whether no element over the axes is 0.",
      .inputs = {In("x"), In("axes", kIndices)},
      .outputs = {Out("y").Type(DataType::kBool)},
      .params = {Param<&Attrs::keep_dims>("keep_dims", OH_NN_ALL_KEEP_DIMS)}};

  ReduceAttrs reduction() const override {
    return {.keep_dims = attrs().keep_dims != 0};
  }
};

using ReduceOps = OpList<ReduceMeanBuilder, ReduceSumBuilder, ReduceProdBuilder,
                         ReduceMaxBuilder, ReduceMinBuilder, ReduceL2Builder,
                         ReduceAllBuilder, AllBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_REDUCE_REDUCE_H_
