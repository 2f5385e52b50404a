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
        size, 2 * kMoveCost, [&](Range range, int /*thread*/) {
          const uint8_t* from = frame.Get<uint8_t>(x);
          std::transform(from + range.begin, from + range.end,
                         frame.Get<uint8_t>(y) + range.begin,
                         [&](uint8_t byte) { return table[byte]; });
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

}  // namespace nnrt::cpu
