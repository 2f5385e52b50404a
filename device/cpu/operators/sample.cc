// Bilinear GridSample of images.
#include <algorithm>
#include <cmath>

#include "device/cpu/operators/lowering.h"
#include "ops/nn/resample.h"

namespace nnrt::cpu {

namespace {

// The pixels of an axis that lie around a point and inside the image.
struct AxisTaps {
  AxisTaps(const GridSampleAttrs& attrs, float at, int64_t extent) {
    const auto size = static_cast<float>(extent);
    if (attrs.units == GridUnits::kEdges) at = ((at + 1) * size - 1) / 2;
    if (attrs.units == GridUnits::kCenters) at = (at + 1) / 2 * (size - 1);
    if (std::isnan(at)) {
      weights[count++] = at;
      return;
    }
    if (attrs.padding == GridPadding::kBorder) {
      at = std::clamp(at, 0.0F, size - 1);
    }
    if (at < -1 || at >= size) return;
    first = at < 0 ? -1 : static_cast<int64_t>(at);
    const float fraction = at - static_cast<float>(first);
    if (first >= 0) weights[count++] = 1 - fraction;
    if (first + 1 < extent) weights[count++] = fraction;
    first = std::max<int64_t>(first, 0);
  }

  int64_t first = 0;
  int count = 0;
  float weights[2] = {};
};

bool LowerGridSample(Planner& planner, const OpView& op) {
  const auto attrs = AttrsOf<GridSampleAttrs>(op.node());
  const Shape& in = op.shape(0);
  // Floats hold each index up to this.
  constexpr int64_t kMostExtent = 1 << 24;
  if (!IsFloat32(op.input(0)) || !IsFloat32(op.input(1)) || in.rank() != 4 ||
      op.input(0).size() == 0 || std::max(in[1], in[2]) > kMostExtent ||
      attrs.mode != Interpolation::kLinear ||
      attrs.padding == GridPadding::kReflection) {
    return false;
  }
  const Ref x = planner.ReadDense(op.node().inputs[0]);
  const Ref grid = planner.ReadDense(op.node().inputs[1]);
  const Ref y = planner.Write(op.node().outputs[0]).ref;
  const int64_t points = op.shape(1).Product(1, 3);
  planner.Emit(
      "grid sample", [=, weigh = planner.kernels().weigh](const Frame& frame) {
        constexpr int64_t kPointCost = 1000;
        const int64_t channels = in[3];
        ForRowsOfBlocks(
            frame.workers, in[0], points, kPointCost + 4 * channels * kMoveCost,
            [&](int64_t item, Range own, int /*thread*/) {
              const float* image = frame.Get(x) + item * in.Product(1, 4);
              const float* at = frame.Get(grid) + 2 * item * points;
              float* const out = frame.Get(y) + item * points * channels;
              for (int64_t point = own.begin; point < own.end; ++point) {
                const AxisTaps down(attrs, at[2 * point + 1], in[1]);
                const AxisTaps across(attrs, at[2 * point], in[2]);
                int64_t pixels[4];
                float weights[4];
                int64_t taps = 0;
                for (int i = 0; i < down.count; ++i) {
                  for (int j = 0; j < across.count; ++j, ++taps) {
                    pixels[taps] = (down.first + i) * in[2] + across.first + j;
                    weights[taps] = down.weights[i] * across.weights[j];
                  }
                }
                if (taps == 0) {
                  std::fill_n(out + point * channels, channels, 0.0F);
                }
                weigh(image, {pixels, weights, taps}, 1, channels,
                      out + point * channels);
              }
            });
        return absl::OkStatus();
      });
  return true;
}

constexpr Lowering kLowerings[] = {{kOpGridSample, LowerGridSample}};

}  // namespace

Lowerings SampleLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
