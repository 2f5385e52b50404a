// Operators whose outputs are strided views of their input.
#ifndef NNRT_OPS_SHAPE_SLICE_H_
#define NNRT_OPS_SHAPE_SLICE_H_

#include <vector>

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

// An output's shape together with its walk over the input.
struct View {
  Shape shape;
  Selection selection;

  // The whole of a tensor.
  static View Of(const Shape& input);
  void AddAxis(int64_t extent, int source, int64_t step);
};

// One function gives both the shape and the selection.
class ViewBuilder : public OpBuilder {
 public:
  absl::Status Infer(const OpView& op) const override;
  absl::StatusOr<Selection> Select(const OpView& op, int output) const final;

 private:
  // The selection may be left out while the shape is not static, or a value
  // not known.
  virtual absl::StatusOr<View> Describe(const OpView& op, int output) const = 0;
};

class TransposeBuilder final
    : public Builder<TransposeBuilder, NoAttrs, ViewBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_TRANSPOSE,
      .name = "Transpose",
      .summary = "Output axis i runs along axis perm[i] of x.",
      .inputs = {In("x"), In("perm", kIndices)},
      .outputs = {Out("y")},
      .traits = kSelects};

 private:
  absl::StatusOr<View> Describe(const OpView& op, int output) const override;
};

struct SliceAttrs {
  std::vector<int64_t> axes;  // Empty means 0, 1, and so on.
};
class SliceBuilder final
    : public Builder<SliceBuilder, SliceAttrs, ViewBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_SLICE,
      .name = "Slice",
      .summary =
          "size[i] elements from begin[i] along axes[i]. A size of -1 runs to "
          "the end.",
      .inputs = {In("x"), In("begin", kIndices), In("size", kIndices)},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axes>("axes", OH_NN_SLICE_AXES)},
      .traits = kSelects};

 private:
  absl::StatusOr<View> Describe(const OpView& op, int output) const override;
};

struct CropAttrs {
  int64_t axis = 0;
  // One for all the axes from `axis` on, one for each of them, or one for each
  // axis of the input.
  std::vector<int64_t> offsets;
};
class CropBuilder final : public Builder<CropBuilder, CropAttrs, ViewBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_CROP,
      .name = "Crop",
      .summary =
          "A window of x at the offsets. `window` lists an extent for each "
          "axis of x, or else has the window's shape.",
      .inputs = {In("x"), In("window")},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axis>("axis", OH_NN_CROP_AXIS),
                 Param<&Attrs::offsets>("offsets", OH_NN_CROP_OFFSET)},
      .traits = kSelects};

 private:
  absl::StatusOr<View> Describe(const OpView& op, int output) const override;
};

struct StridedSliceAttrs {
  int64_t begin_mask = 0;
  int64_t end_mask = 0;
  int64_t ellipsis_mask = 0;
  int64_t new_axis_mask = 0;
  int64_t shrink_axis_mask = 0;
};
class StridedSliceBuilder final
    : public Builder<StridedSliceBuilder, StridedSliceAttrs, ViewBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_STRIDED_SLICE,
      .name = "StridedSlice",
      .summary = "x[begin:end:strides], with TensorFlow's masks.",
      .inputs = {In("x"), In("begin", kIndices), In("end", kIndices),
                 In("strides", kIndices)},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::begin_mask>("begin_mask",
                                           OH_NN_STRIDED_SLICE_BEGIN_MASK)
                     .AnyCount(),
                 Param<&Attrs::end_mask>("end_mask",
                                         OH_NN_STRIDED_SLICE_END_MASK)
                     .AnyCount(),
                 Param<&Attrs::ellipsis_mask>("ellipsis_mask",
                                              OH_NN_STRIDED_SLICE_ELLIPSIS_MASK)
                     .AnyCount(),
                 Param<&Attrs::new_axis_mask>("new_axis_mask",
                                              OH_NN_STRIDED_SLICE_NEW_AXIS_MASK)
                     .AnyCount(),
                 Param<&Attrs::shrink_axis_mask>(
                     "shrink_axis_mask", OH_NN_STRIDED_SLICE_SHRINK_AXIS_MASK)
                     .AnyCount()},
      .traits = kSelects};

 private:
  absl::StatusOr<View> Describe(const OpView& op, int output) const override;
  absl::Status AddEntry(const OpView& op, int entry, int axis,
                        View& view) const;
};

class SliceAxesBuilder final
    : public Builder<SliceAxesBuilder, NoAttrs, ViewBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpSliceAxes,
      .name = "SliceAxes",
      .summary = "ONNX's Slice: starts:ends:steps on the listed axes.",
      .inputs = {In("x"), In("starts", kIndices), In("ends", kIndices),
                 In("axes", kIndices).Optional(),
                 In("steps", kIndices).Optional()},
      .outputs = {Out("y")},
      .traits = kSelects};

 private:
  absl::StatusOr<View> Describe(const OpView& op, int output) const override;
};

class ExpandBuilder final
    : public Builder<ExpandBuilder, NoAttrs, ViewBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpExpand,
      .name = "Expand",
      .summary = "x broadcast with a shape that is an input.",
      .inputs = {In("x"), In("shape", kIndices)},
      .outputs = {Out("y")},
      .traits = kSelects};

 private:
  absl::StatusOr<View> Describe(const OpView& op, int output) const override;
};

struct BroadcastToAttrs {
  std::vector<int64_t> shape;
};
class BroadcastToBuilder final
    : public Builder<BroadcastToBuilder, BroadcastToAttrs, ViewBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_BROADCAST_TO,
      .name = "BroadcastTo",
      .summary =
          "x broadcast with the shape. An entry of 1 or -1 keeps x's extent.",
      .inputs = {In("x")},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::shape>("shape", OH_NN_BROADCAST_TO_SHAPE)},
      .traits = kSelects};

 private:
  absl::StatusOr<View> Describe(const OpView& op, int output) const override;
};

using SliceOps =
    OpList<TransposeBuilder, SliceBuilder, CropBuilder, StridedSliceBuilder,
           SliceAxesBuilder, ExpandBuilder, BroadcastToBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_SLICE_H_
