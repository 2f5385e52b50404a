#include "device/cpu/operators/integer/depthwise.h"

#include <algorithm>

#include "device/cpu/operators/padding.h"

namespace nnrt::cpu {

namespace {

// A line of it. That would be as large as a whole sequence, which needs none.
int64_t PaddingBytes(const Window& window, int64_t channels) {
  const bool reads_none =
      window.y.kernel == 1 && window.x.kernel > 1 &&
      OutputsInside(window.y, {0, window.y.output}).size() == window.y.output;
  return reads_none ? 0 : window.x.input * channels;
}

}  // namespace

Packing IntegerDepthwise::PackingOf(const ByteMatrix& weights) {
  constexpr int32_t kVariant = 3;  // After those of Words.
  const int64_t lanes = BestIntegerKernels().lanes;
  const int64_t slots = RoundUp(weights.columns, lanes);
  return {(weights.depth + 1) * slots * sizeof(float), kVariant,
          [=](const void* from, std::byte* to) {
            for (int64_t slot = 0; slot < slots; ++slot) {
              const int64_t lane = slot % lanes;
              float* const taps = reinterpret_cast<float*>(to) +
                                  (slot - lane) * (weights.depth + 1) + lane;
              int32_t sum = 0;
              weights.ForColumn(
                  from, std::min(slot - lane, weights.columns - lanes) + lane,
                  [&](int64_t tap, int32_t weight) {
                    taps[tap * lanes] = static_cast<float>(weight);
                    sum += weight;
                  });
              taps[weights.depth * lanes] = static_cast<float>(sum);
            }
            return absl::OkStatus();
          }};
}

IntegerDepthwise::IntegerDepthwise(Planner& planner, const Window& window,
                                   int64_t batch, int64_t channels)
    : window_(window),
      batch_(batch),
      channels_(channels),
      pairs_per_image_(CeilDiv(window.y.output, 2)),
      padding_(planner.Scratch(PaddingBytes(window, channels))),
      inputs_(planner.ScratchPerThread(
          2 * window.y.kernel * int64_t{sizeof(uint8_t*) / sizeof(float)})) {}

void IntegerDepthwise::Convolve(const IntegerOperands& operands,
                                const uint8_t* padding, Range pairs,
                                Range pixels, const uint8_t** inputs) const {
  const WindowAxis& y = window_.y;
  const WindowAxis& x = window_.x;
  IntegerDepthwiseRows rows = {
      .inputs = inputs,
      .square = y.kernel == x.kernel && y.stride == x.stride &&
                y.dilation == x.dilation,
      .kernel_height = y.kernel,
      .kernel_width = x.kernel,
      .weights = reinterpret_cast<const float*>(operands.b),
      .stride = x.stride,
      .dilation = x.dilation,
      .pad_left = -x.Position(pixels.begin, 0),
      .input_width = x.input,
      .output_width = pixels.size(),
      .channels = channels_,
      .code = operands.code,
      .output = operands.output};
  const int64_t input_line = x.input * channels_;
  const int64_t output_line = x.output * channels_;
  for (int64_t pair = pairs.begin; pair < pairs.end; ++pair) {
    const int64_t image = pair / pairs_per_image_;
    for (const int i : {0, 1}) {
      const int64_t row = pair % pairs_per_image_ * 2 + i;
      for (int64_t tap = 0; tap < y.kernel; ++tap) {
        const int64_t position = y.Position(row, tap);
        inputs[i * y.kernel + tap] =
            y.IsInside(position)
                ? operands.a + (image * y.input + position) * input_line
                : padding;
      }
      rows.outputs[i] =
          static_cast<uint8_t*>(operands.output.data) +
          (image * y.output + std::min(row, y.output - 1)) * output_line +
          pixels.begin * channels_;
    }
    kernels_->depthwise(rows);
  }
}

void IntegerDepthwise::Run(const Frame& frame,
                           const IntegerOperands& operands) const {
  auto* const padding = frame.Get<uint8_t>(padding_);
  std::fill_n(padding, PaddingBytes(window_, channels_),
              operands.code.zero ^ operands.code.flip);
  const int64_t output_cost =
      2 * window_.y.kernel * window_.x.kernel + kMoveCost;
  const int64_t pairs = batch_ * pairs_per_image_;
  const int64_t width = window_.x.output;
  const int64_t pair_cost = 2 * width * channels_ * output_cost;
  // Too few lines, as a sequence has, are cut across as well.
  const int64_t spans = std::min(
      width, CeilDiv(frame.workers.PartsFor(static_cast<double>(pairs) *
                                                static_cast<double>(pair_cost),
                                            1),
                     pairs));
  ForRowsOfBlocks(
      frame.workers, spans, pairs, pair_cost / spans,
      [&](int64_t span, Range own, int thread) {
        Convolve(operands, padding, own, Part(width, spans, span),
                 reinterpret_cast<const uint8_t**>(inputs_.Get(frame, thread)));
      });
}

}  // namespace nnrt::cpu
