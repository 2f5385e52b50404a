#include "device/cpu/operators/conv.h"

namespace nnrt::cpu {

Packing DepthwisePacking(const Target& target, const Shape& weights) {
  const int64_t channels = weights[0];
  const int64_t taps = weights.Product(1, 3);
  return {channels * taps * sizeof(float),
          static_cast<int32_t>(ConvMethod::kDepthwise),
          [=, kernels = target.kernels](const void* from, std::byte* to) {
            kernels->transpose(static_cast<const float*>(from), taps, channels,
                               taps, reinterpret_cast<float*>(to), channels);
            return absl::OkStatus();
          }};
}

void LowerDepthwise(Planner& planner, const Convolution& conv) {
  const Ref input = planner.ReadDense(conv.input);
  const Ref output = planner.Write(conv.epilogue.output).ref;
  planner.Emit("depthwise conv", [=, kernels = &planner.kernels()](
                                     const Frame& frame) {
    const WindowAxis& y = conv.window.y;
    const WindowAxis& x = conv.window.x;
    const int64_t line = x.input * conv.channels;
    const int64_t output_line = x.output * conv.channels;
    const int64_t cost = output_line * (2 * y.kernel * x.kernel + kMoveCost);
    frame.workers.ForRanges(
        conv.batch * y.output, cost, [&](Range rows, int /*thread*/) {
          for (int64_t row = rows.begin; row < rows.end; ++row) {
            const Taps taps = y.TapsInside(row % y.output);
            const int64_t first =
                taps.count() == 0 ? 0
                                  : row / y.output * y.input +
                                        y.Position(row % y.output, taps.begin);
            float* const out = frame.Get(output) + row * output_line;
            kernels->depthwise(
                {.input = frame.Get(input) + first * line,
                 .input_row_stride = y.dilation * line,
                 .weights = frame.Get(conv.weights) +
                            taps.begin * x.kernel * conv.channels,
                 .kernel_rows = taps.count(),
                 .kernel_width = x.kernel,
                 .stride = x.stride,
                 .dilation = x.dilation,
                 .pad_left = x.before,
                 .input_width = x.input,
                 .output_width = x.output,
                 .channels = conv.channels,
                 .output = out,
                 .finish =
                     Shifted(conv.epilogue.Bind(frame), row * x.output, 0)});
            conv.epilogue.activation.Apply(out, output_line);
          }
        });
    return absl::OkStatus();
  });
}

}  // namespace nnrt::cpu
