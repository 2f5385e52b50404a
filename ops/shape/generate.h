// Operators that make a tensor from shapes and scalars.
#ifndef NNRT_OPS_SHAPE_GENERATE_H_
#define NNRT_OPS_SHAPE_GENERATE_H_

#include <vector>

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

class RankBuilder final : public Builder<RankBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_RANK,
      .name = "Rank",
      .summary = "The number of axes of x.",
      .inputs = {In("x")},
      .outputs = {Out("rank").Declared(kFloats | kIntegers, DataType::kInt32)},
      .traits = kReadsOnlyShapes | kInfersWithoutRank};

  absl::Status Infer(const OpView& op) const override;
};

class FillBuilder final : public Builder<FillBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_FILL,
      .name = "Fill",
      .summary = "A tensor of the given shape that holds one value.",
      .inputs = {In("value"), In("shape", kIndices)},
      .outputs = {Out("y")},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

struct RangeAttrs {
  int64_t start = 0;
  int64_t limit = 0;
  int64_t delta = 1;
};
class RangeBuilder final : public Builder<RangeBuilder, RangeAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_RANGE,
      .name = "Range",
      .summary =
          "start, start + delta, and so on, short of the limit. The input is "
          "ignored.",
      .inputs = {In("placeholder")},
      .outputs = {Out("y").Declared(kFloats | kIntegers, DataType::kInt32)},
      .params = {Param<&Attrs::start>("start", OH_NN_RANGE_START),
                 Param<&Attrs::limit>("limit", OH_NN_RANGE_LIMIT),
                 Param<&Attrs::delta>("delta", OH_NN_RANGE_DELTA)},
      .traits = kReadsOnlyShapes | kInfersWithoutRank};

  absl::Status Infer(const OpView& op) const override;
};

struct ConstantOfShapeAttrs {
  int64_t type_code = 0;     // No effect: the output's declared type counts.
  std::vector<float> value;  // Empty means 0.
};
class ConstantOfShapeBuilder final
    : public Builder<ConstantOfShapeBuilder, ConstantOfShapeAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_CONSTANT_OF_SHAPE,
      .name = "ConstantOfShape",
      .summary =
          "A tensor of the given shape that holds the value, converted to the "
          "output's type.",
      .inputs = {In("shape", kIndices)},
      .outputs = {Out("y").Declared(kAnyType, DataType::kFloat32)},
      .params = {Param<&Attrs::type_code>("type_code",
                                          OH_NN_CONSTANT_OF_SHAPE_DATA_TYPE),
                 Param<&Attrs::value>("value", OH_NN_CONSTANT_OF_SHAPE_VALUE)}};

  absl::Status Infer(const OpView& op) const override;
};

using GenerateOps = OpList<ShapeBuilder, RankBuilder, FillBuilder, RangeBuilder,
                           ConstantOfShapeBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_GENERATE_H_
