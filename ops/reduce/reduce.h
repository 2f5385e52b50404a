// Reductions over the axes that input 1 lists.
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

using ReduceOps = OpList<ReduceMeanBuilder, ReduceSumBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_REDUCE_REDUCE_H_
