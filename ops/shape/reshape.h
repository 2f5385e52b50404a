// Operators that give the same bytes another shape.
#ifndef NNRT_OPS_SHAPE_RESHAPE_H_
#define NNRT_OPS_SHAPE_RESHAPE_H_

#include <optional>
#include <vector>

#include "ops/op_builder.h"

namespace nnrt {

struct ReshapeAttrs {
  bool allow_zero = false;  // An entry of 0 means an empty axis.
};
class ReshapeBuilder final : public Builder<ReshapeBuilder, ReshapeAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_RESHAPE,
      .name = "Reshape",
      .summary =
          "x in the given shape. An entry of 0 copies x's extent, and "
          "one entry of -1 takes what is left.",
      .inputs = {In("x"), In("shape", kIndices)},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::allow_zero>("allow_zero")},
      .traits = kReshapes | kInfersWithoutRank};

  absl::Status Infer(const OpView& op) const override;
};

struct FlattenAttrs {
  int64_t axis = 1;
};
class FlattenBuilder final : public Builder<FlattenBuilder, FlattenAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_FLATTEN,
      .name = "Flatten",
      .summary =
          "x as a matrix whose rows hold the axes from `axis` on, or as a "
          "vector if the output is declared with rank 1.",
      .inputs = {In("x")},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axis>("axis", OH_NN_FLATTEN_AXIS)},
      .traits = kReshapes};

  absl::Status Infer(const OpView& op) const override;
};

struct SqueezeAttrs {
  std::vector<int64_t> axes;
  bool strict = false;  // A listed axis must have extent 1.
};
class SqueezeBuilder final : public Builder<SqueezeBuilder, SqueezeAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_SQUEEZE,
      .name = "Squeeze",
      .summary =
          "Drops those of the listed axes, or of all, whose extent is 1.",
      .inputs = {In("x")},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axes>("axes", OH_NN_SQUEEZE_AXIS),
                 Extension<&Attrs::strict>("strict")},
      .traits = kReshapes};

  absl::Status Infer(const OpView& op) const override;
};

struct UnsqueezeAttrs {
  std::optional<int64_t> axis;
};
class UnsqueezeBuilder final
    : public Builder<UnsqueezeBuilder, UnsqueezeAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_UNSQUEEZE,
      .name = "Unsqueeze",
      .summary = "Inserts an axis of extent 1.",
      .inputs = {In("x")},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axis>("axis", OH_NN_UNSQUEEZE_AXIS)},
      .traits = kReshapes};

  absl::Status Infer(const OpView& op) const override;
};

class ExpandDimsBuilder final : public Builder<ExpandDimsBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_EXPAND_DIMS,
      .name = "ExpandDims",
      .summary = "Unsqueeze, with the axis as an input.",
      .inputs = {In("x"), In("axis", kIndices)},
      .outputs = {Out("y")},
      .traits = kReshapes};

  absl::Status Infer(const OpView& op) const override;
};

using ReshapeOps = OpList<ReshapeBuilder, FlattenBuilder, SqueezeBuilder,
                          UnsqueezeBuilder, ExpandDimsBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_RESHAPE_H_
