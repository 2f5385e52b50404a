#include "device/cpu/operators/integer/lowering.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace nnrt::cpu {

ByteTable AllBytes() {
  ByteTable table;
  std::iota(table.begin(), table.end(), 0);
  return table;
}

Task TableTask(const ByteTable& table, Ref x, Ref y, int64_t size) {
  return [=](const Frame& frame) {
    frame.workers.ForRanges(
        size / kAlignment + 1, kAlignment * kMoveCost / 4,
        [&](Range lines, int /*thread*/) {
          const int64_t first = lines.begin * kAlignment;
          BestIntegerKernels().look_up(
              table.data(), frame.Get<uint8_t>(x) + first,
              frame.Get<uint8_t>(y) + first,
              std::min<int64_t>(lines.end * kAlignment, size) - first);
        });
    return absl::OkStatus();
  };
}

Rounding RoundingOf(DataType type, int32_t zero_point) {
  const auto low = static_cast<float>(LowestByte(type));
  return {static_cast<float>(zero_point), low, low + 255};
}

bool HasByteEntries(const TensorView& view) {
  const int32_t low = LowestByte(view.type);
  return view.quantization != nullptr &&
         std::ranges::all_of(
             view.quantization->zero_points,
             [low](int32_t zero) { return zero >= low && zero <= low + 255; });
}

Rounding RoundingOf(const TensorView& view, Fuse fuse) {
  Rounding rounding = RoundingOf(view.type, view.quantization->zero_points[0]);
  if (fuse != Fuse::kNone) rounding.low = rounding.zero_point;
  if (fuse == Fuse::kRelu6) {
    rounding.high = std::min(
        rounding.high, std::round(StepsPer(6, view) + rounding.zero_point));
  }
  return rounding;
}

float StepsPer(double unit, const TensorView& view) {
  constexpr double kSaturates = 1e20;
  return static_cast<float>(std::min(unit / ScaleOf(view), kSaturates));
}

std::optional<ByteEnds> ByteEnds::Of(const OpView& op) {
  const auto suits = [](const TensorView& view) {
    return HasOneEntry(view) &&
           std::isnormal(static_cast<float>(ScaleOf(view))) &&
           std::isfinite(static_cast<float>(512 * ScaleOf(view)));
  };
  return suits(op.input(0)) && suits(op.output()) ? std::optional(ByteEnds(op))
                                                  : std::nullopt;
}

ByteEnds::ByteEnds(const OpView& op)
    : quantize_(op.output().quantization->ties_to_even
                    ? kernels_->quantize_to_even
                    : kernels_->quantize_away),
      code_(CodeOf(op.input(0))),
      rounding_(RoundingOf(op.output(), Fuse::kNone)),
      x_scale_(static_cast<float>(ScaleOf(op.input(0)))),
      y_scale_(static_cast<float>(ScaleOf(op.output()))) {}

}  // namespace nnrt::cpu
