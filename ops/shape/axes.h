// Extensions that take their axes as an input, as ONNX's operators do.
#ifndef NNRT_OPS_SHAPE_AXES_H_
#define NNRT_OPS_SHAPE_AXES_H_

#include <algorithm>

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

constexpr Signature AxesReshape(OpType type, const char* name,
                                const char* summary) {
  return {type,       name, summary,  {In("x"), In("axes", kIndices)},
          {Out("y")}, {},   kReshapes};
}

class SqueezeAxesBuilder final : public Builder<SqueezeAxesBuilder> {
 public:
  static constexpr Signature kSignature = AxesReshape(
      kOpSqueezeAxes, "SqueezeAxes",
      "Drops the listed axes, which are distinct and have extent 1.");

  absl::Status Infer(const OpView& op) const override;
};

class UnsqueezeAxesBuilder final : public Builder<UnsqueezeAxesBuilder> {
 public:
  static constexpr Signature kSignature = AxesReshape(
      kOpUnsqueezeAxes, "UnsqueezeAxes",
      "Inserts axes of extent 1 at the listed positions of the result.");

  absl::Status Infer(const OpView& op) const override;
};

// What lies past the ends of an axis. Model files store the values.
enum class Outside : int8_t { kConstant, kReflect, kEdge, kWrap };

// Where a position comes from, in any mode but kConstant.
constexpr int64_t SourceOutside(Outside mode, int64_t position,
                                int64_t extent) {
  if (mode == Outside::kEdge || extent == 1) {
    return std::clamp<int64_t>(position, 0, extent - 1);
  }
  const int64_t period = mode == Outside::kReflect ? 2 * (extent - 1) : extent;
  const int64_t phase = (position % period + period) % period;
  return phase < extent ? phase : period - phase;
}

struct PadAxesAttrs {
  Outside mode = Outside::kConstant;
};
class PadAxesBuilder final : public Builder<PadAxesBuilder, PadAxesAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpPadAxes,
      .name = "PadAxes",
      .summary =
          "ONNX's Pad. `pads` has all the befores, then all the afters, and a "
          "negative one crops. By `mode`, from 0, it adds the value, or x "
          "mirrored, its edge, or x wrapped around.",
      .inputs = {In("x"), In("pads", kIndices),
                 In("value").TypeOf(0).Optional(),
                 In("axes", kIndices).Optional()},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::mode>("mode").UpTo(
          static_cast<int8_t>(Outside::kWrap))},
      .traits = kMovesData};

  absl::Status Infer(const OpView& op) const override;
};

// What a PadAxes node does to one axis.
struct Margins {
  // The part of the axis that is not cropped.
  int64_t first() const { return before < 0 ? -before : 0; }
  int64_t kept(int64_t extent) const {
    return extent - first() + (after < 0 ? after : 0);
  }

  int64_t before = 0;
  int64_t after = 0;
};
using MarginList = absl::InlinedVector<Margins, 8>;

// One entry for each of `rank` axes, from ONNX's two lists.
absl::StatusOr<MarginList> ReadMargins(const Dims& pads,
                                       const std::optional<Dims>& axes,
                                       int rank);

using AxesOps =
    OpList<SqueezeAxesBuilder, UnsqueezeAxesBuilder, PadAxesBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_SHAPE_AXES_H_
