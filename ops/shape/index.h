// Operators that read, write or give lists of indices.
#ifndef NNRT_OPS_SHAPE_INDEX_H_
#define NNRT_OPS_SHAPE_INDEX_H_

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

// The shape of all the slices of `whole` that an input's index tuples name.
absl::StatusOr<Shape> SlicesShape(const OpView& op, int input,
                                  const Shape& whole);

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

class GatherNDBuilder final : public Builder<GatherNDBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_GATHER_ND,
      .name = "GatherND",
      .summary =
          "The slices of x that the tuples in indices [.., K] name. An index "
          "that is negative or too large fails the run.",
      .inputs = {In("x"), In("indices", kIndices)},
      .outputs = {Out("y")},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

class ScatterNDBuilder final : public Builder<ScatterNDBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_SCATTER_ND,
      .name = "ScatterND",
      .summary =
          "Zeros of the given shape, with each update added to the slice that "
          "its tuple in indices [.., K] names.",
      .inputs = {In("indices", kIndices), In("updates"), In("shape", kIndices)},
      .outputs = {Out("y").TypeOf(1)}};

  absl::Status Infer(const OpView& op) const override;
};

class SparseToDenseBuilder final : public Builder<SparseToDenseBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_SPARSE_TO_DENSE,
      .name = "SparseToDense",
      .summary =
          "Zeros of the given shape, with values [N], or one value, at indices "
          "[N, K]. The last value for an index wins.",
      .inputs = {In("indices", kIndices), In("values"), In("shape", kIndices)},
      .outputs = {Out("y").TypeOf(1)},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

struct OneHotAttrs {
  int64_t axis = -1;
};
class OneHotBuilder final : public Builder<OneHotBuilder, OneHotAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_ONE_HOT,
      .name = "OneHot",
      .summary =
          "Adds an axis of `depth` that holds `on` at each index and `off` "
          "elsewhere. An index out of range gives only `off`.",
      .inputs = {In("indices", kIndices), In("depth", kIndices), In("on"),
                 In("off").TypeOf(2)},
      .outputs = {Out("y").TypeOf(2)},
      .params = {Param<&Attrs::axis>("axis", OH_NN_ONE_HOT_AXIS).AnyCount()},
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

using IndexOps = OpList<GatherBuilder, GatherNDBuilder, ScatterNDBuilder,
                        SparseToDenseBuilder, OneHotBuilder, NonZeroBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_INDEX_H_
