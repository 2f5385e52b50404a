// Windows over any number of axes, on data whose channels come first.
#ifndef NNRT_OPS_NN_PATCHES_H_
#define NNRT_OPS_NN_PATCHES_H_

#include <optional>
#include <vector>

#include "ops/extension_types.h"
#include "ops/nn/window.h"
#include "ops/op_builder.h"

namespace nnrt {

enum class PoolKind : int8_t { kMax, kAverage, kNorm };

// Empty lists mean strides and dilations of 1, and no padding.
struct PatchAttrs {
  std::vector<int64_t> kernel;
  std::vector<int64_t> strides;
  std::vector<int64_t> dilations;
  std::vector<int64_t> pads;  // All the befores, then all the afters.
  std::optional<PadMode> pad_mode;
  bool same_lower = false;
  // Keeps a last window that hangs over the padding, if it starts in the input.
  bool ceil = false;
  PoolKind kind = PoolKind::kMax;
  bool count_pads = false;
  int64_t power = 2;
  bool column_major = false;
};

using WindowAxes = absl::InlinedVector<WindowAxis, 3>;

// How a window slides over the axes of `image`.
absl::StatusOr<WindowAxes> SlidePatch(const PatchAttrs& attrs,
                                      absl::Span<const int64_t> kernel,
                                      const Shape& image);

class PoolNDBuilder final : public Builder<PoolNDBuilder, PatchAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpPoolND,
      .name = "PoolND",
      .summary =
          "The largest cell (kind 0), the mean (1) or the norm (2) of each "
          "window of x [N, C, ..]. For kind 0, `indices` tells where in all of "
          "x each one lies; otherwise it is empty.",
      .inputs = {In("x", kFloats)},
      .outputs = {Out("y"), Out("indices").Type(DataType::kInt64)},
      .params = {Extension<&Attrs::kernel>("kernel"),
                 Extension<&Attrs::strides>("strides"),
                 Extension<&Attrs::dilations>("dilations"),
                 Extension<&Attrs::pads>("pads"),
                 Extension<&Attrs::pad_mode>("pad_mode").UpTo(1),
                 Extension<&Attrs::same_lower>("same_lower"),
                 Extension<&Attrs::ceil>("ceil"),
                 Extension<&Attrs::kind>("kind").UpTo(2),
                 Extension<&Attrs::count_pads>("count_pads"),
                 Extension<&Attrs::power>("power"),
                 Extension<&Attrs::column_major>("column_major")}};

  absl::Status Infer(const OpView& op) const override;
};

class Col2ImBuilder final : public Builder<Col2ImBuilder, PatchAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpCol2Im,
      .name = "Col2Im",
      .summary =
          "Adds the L blocks of x [N, C * cells of a block, L] into an image "
          "[N, C, ..], each at its window's place.",
      .inputs = {In("x", kFloats | kIntegers), In("image_shape", kIndices),
                 In("block_shape", kIndices)},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::strides>("strides"),
                 Extension<&Attrs::dilations>("dilations"),
                 Extension<&Attrs::pads>("pads")}};

  absl::Status Infer(const OpView& op) const override;
};

using PatchOps = OpList<PoolNDBuilder, Col2ImBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_PATCHES_H_
