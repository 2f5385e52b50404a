// The geometry that convolutions and pools share.
#ifndef NNRT_OPS_NN_WINDOW_H_
#define NNRT_OPS_NN_WINDOW_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "graph/buffer.h"
#include "graph/shape.h"
#include "graph/status.h"

namespace nnrt {

// OpenHarmony reads 2 as kValid too. Without a mode, the list of pads counts.
enum class PadMode : int8_t { kSame, kValid, kAlsoValid };

struct Taps {
  int64_t begin = 0;
  int64_t end = 0;

  int64_t count() const { return end - begin; }
};

// How a window slides along one axis. Output `o` covers the inputs
// o * stride - before + tap * dilation.
struct WindowAxis {
  int64_t input = 0;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t before = 0;
  int64_t after = 0;
  int64_t output = 0;

  int64_t extent() const { return (kernel - 1) * dilation + 1; }
  int64_t Position(int64_t out, int64_t tap) const {
    return out * stride - before + tap * dilation;
  }
  bool IsInside(int64_t position) const {
    return position >= 0 && position < input;
  }
  // The taps of an output whose positions are in [low, high).
  Taps TapsWithin(int64_t out, int64_t low, int64_t high) const {
    const auto first_at = [&](int64_t position) {
      const int64_t distance =
          std::max<int64_t>(position - Position(out, 0), 0);
      return std::min(dilation == 1 ? distance : CeilDiv(distance, dilation),
                      kernel);
    };
    return {first_at(low), first_at(high)};
  }
  Taps TapsInside(int64_t out) const { return TapsWithin(out, 0, input); }
  int64_t PaddedTapCount(int64_t out) const {
    return TapsWithin(out, -before, input + after).count();
  }
};

struct Window {
  WindowAxis y;
  WindowAxis x;
};

// What to do when the last window would hang over the padded input.
enum class Overhang { kDrop, kKeep, kKeepIfStartsInside };

// Empty lists mean strides and dilations of 1, and no padding.
struct WindowSpec {
  absl::Span<const int64_t> kernel;
  absl::Span<const int64_t> strides;
  absl::Span<const int64_t> dilations;
  absl::Span<const int64_t> pads;  // Top, bottom, left, right.
  std::optional<PadMode> pad_mode;
  // With PadMode::kSame, an odd cell of padding goes first instead of last.
  bool same_lower = false;
  Overhang overhang = Overhang::kDrop;
};

// Passes an empty list, or `size` values from `min` to kMaxWindowValue.
absl::Status CheckWindowList(absl::string_view name,
                             absl::Span<const int64_t> list, size_t size,
                             int64_t min);

// Checks the lists and fills in all but the outputs, and the padding of kSame.
absl::StatusOr<Window> ReadWindow(const WindowSpec& spec, const Shape& nhwc);

// The whole geometry. An output is kDynamic where the input or the kernel is.
absl::StatusOr<Window> SlideWindow(const WindowSpec& spec, const Shape& nhwc);

}  // namespace nnrt

#endif  // NNRT_OPS_NN_WINDOW_H_
