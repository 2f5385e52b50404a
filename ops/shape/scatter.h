// Extensions that read single elements, or update a copy of a tensor, at
// indices. A negative index counts from the end; one out of range fails the
// run.
#ifndef NNRT_OPS_SHAPE_SCATTER_H_
#define NNRT_OPS_SHAPE_SCATTER_H_

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

inline constexpr InputSpec kWideIndices = In("indices", {DataType::kInt64});

struct GatherElementsAttrs {
  int64_t axis = 0;
};
class GatherElementsBuilder final
    : public Builder<GatherElementsBuilder, GatherElementsAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpGatherElements,
      .name = "GatherElements",
      .summary =
          "For each index, the element of x at the index's own position, but "
          "at its value along the axis.",
      .inputs = {In("x"), kWideIndices},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::axis>("axis")},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

// How an update meets the element that is there. Model files store the values.
enum class Update : int8_t { kReplace, kAdd, kMultiply, kMaximum, kMinimum };

struct ScatterAttrs {
  Update update = Update::kReplace;
  int64_t axis = 0;
};

inline constexpr ParamSpec kUpdateParam =
    Extension<&ScatterAttrs::update>("update").UpTo(
        static_cast<int8_t>(Update::kMinimum));

class ScatterElementsBuilder final
    : public Builder<ScatterElementsBuilder, ScatterAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpScatterElements,
      .name = "ScatterElements",
      .summary =
          "x with updates where GatherElements would read. By `update`, from "
          "0, they replace, add, multiply, or keep the larger or the smaller.",
      .inputs = {In("x"), kWideIndices, In("updates").TypeOf(0)},
      .outputs = {Out("y")},
      .params = {kUpdateParam, Extension<&Attrs::axis>("axis")}};

  absl::Status Infer(const OpView& op) const override;
};

class ScatterSlicesBuilder final
    : public Builder<ScatterSlicesBuilder, ScatterAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpScatterSlices,
      .name = "ScatterSlices",
      .summary =
          "x with updates to the slices that the tuples in indices [.., K] "
          "name; `update` is as for ScatterElements.",
      .inputs = ScatterElementsBuilder::kSignature.inputs,
      .outputs = {Out("y")},
      .params = {kUpdateParam}};

  absl::Status Infer(const OpView& op) const override;
};

using ScatterOps =
    OpList<GatherElementsBuilder, ScatterElementsBuilder, ScatterSlicesBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_SCATTER_H_
