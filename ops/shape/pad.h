// Operators that extend a tensor past its edges.
#ifndef NNRT_OPS_SHAPE_PAD_H_
#define NNRT_OPS_SHAPE_PAD_H_

#include <algorithm>

#include <vector>

#include "ops/op_builder.h"

namespace nnrt {

// kReflect mirrors around the edge element; kSymmetric repeats it.
enum class Border : int32_t { kConstant, kReflect, kSymmetric, kReserved };

// Where a position outside an axis comes from.
constexpr int64_t Mirrored(Border mode, int64_t position, int64_t extent) {
  const int64_t edge = mode == Border::kSymmetric ? 1 : 0;
  const int64_t period = std::max<int64_t>(2 * (extent - 1 + edge), 1);
  const int64_t phase = (position % period + period) % period;
  return phase < extent ? phase : period - edge - phase;
}

struct PadAttrs {
  float value = 0;  // A real number, even for a quantised tensor.
  Border mode = Border::kConstant;
  bool periodic = false;  // A mirror image may be mirrored in turn.
};
class PadBuilder final : public Builder<PadBuilder, PadAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_PAD,
      .name = "Pad",
      .summary =
          "Adds paddings[i] = [before, after] elements to axis i: the value "
          "(mode 0), or x mirrored without (1) or with (2) its edge.",
      .inputs = {In("x"), In("paddings", kIndices)},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::value>("value", OH_NN_PAD_CONSTANT_VALUE),
                 Param<&Attrs::mode>("mode", OH_NN_PAD_PADDING_MODE).UpTo(3),
                 Extension<&Attrs::periodic>("periodic")},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

struct TileAttrs {
  std::vector<int64_t> axes;
};
class TileBuilder final : public Builder<TileBuilder, TileAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_TILE,
      .name = "Tile",
      .summary =
          "Repeats x multiples[i] times along axis i, or along axes[i] if "
          "`axes` names a distinct axis for each multiple.",
      .inputs = {In("x"), In("multiples", kIndices)},
      .outputs = {Out("y")},
      .params = {Param<&Attrs::axes>("axes", OH_NN_TILE_DIMS)},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

using PadOps = OpList<PadBuilder, TileBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_PAD_H_
