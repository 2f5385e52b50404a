#include <algorithm>
#include <cstring>

#include "device/cpu/operators/conv.h"

namespace nnrt::cpu {

namespace {

// The input lines from an output row's first tap inside the image to its last.
Range LinesOf(const WindowAxis& y, int64_t row) {
  const Taps taps = y.TapsInside(row);
  if (taps.count() == 0) return {};
  return {y.Position(row, taps.begin), y.Position(row, taps.end - 1) + 1};
}

int64_t RowCost(const Convolution& conv) {
  const Window& window = conv.window;
  return window.x.output * conv.channels *
         (2 * window.y.kernel * window.x.kernel * conv.channels / conv.groups +
          kMoveCost);
}

// `row` counts through all images, and `input` is the first of its LinesOf.
void ConvolveRow(const Kernels& kernels, const Frame& frame,
                 const Convolution& conv, int64_t row, const float* input,
                 Ref output, Ref scales = {}) {
  const WindowAxis& y = conv.window.y;
  const WindowAxis& x = conv.window.x;
  const Taps taps = y.TapsInside(row % y.output);
  float* const out = frame.Get(output) + row * x.output * conv.channels;
  kernels.depthwise(
      {.input = input,
       .input_row_stride = y.dilation * x.input * conv.channels,
       .weights =
           frame.Get(conv.weights) + taps.begin * x.kernel * conv.channels,
       .group = conv.channels / conv.groups,
       .turn_stride = y.kernel * x.kernel * conv.channels,
       .kernel_rows = taps.count(),
       .kernel_width = x.kernel,
       .stride = x.stride,
       .dilation = x.dilation,
       .pad_left = x.before,
       .input_width = x.input,
       .output_width = x.output,
       .channels = conv.channels,
       .output = out,
       .scales = frame.Get(scales),
       .finish = Shifted(conv.epilogue.Bind(frame), row * x.output, 0)});
  conv.epilogue.activation.Apply(out, x.output * conv.channels);
}

}  // namespace

Packing DepthwisePacking(const Shape& weights) {
  const int64_t channels = weights[0];
  const int64_t taps = weights.Product(1, 3);
  const int64_t group = weights[3];
  return {weights.NumElements() * sizeof(float),
          static_cast<int32_t>(ConvMethod::kDepthwise),
          [=](const void* from, std::byte* packed) {
            auto* to = reinterpret_cast<float*>(packed);
            for (int64_t row = 0; row < group * taps; ++row) {
              const int64_t turn = row / taps;
              const float* tap =
                  static_cast<const float*>(from) + row % taps * group;
              for (int64_t lane = 0; lane < channels; ++lane) {
                const int64_t input = lane & (group - 1);
                const int64_t filter =
                    lane - input + ((lane + turn) & (group - 1));
                *to++ = tap[filter * taps * group + input];
              }
            }
            return absl::OkStatus();
          }};
}

void LowerDepthwise(Planner& planner, const Convolution& conv) {
  const Ref input = planner.ReadDense(conv.input);
  const Ref output = planner.Write(conv.epilogue.output).ref;
  planner.Emit("depthwise conv", [=, kernels = &planner.kernels()](
                                     const Frame& frame) {
    const WindowAxis& y = conv.window.y;
    const int64_t line = conv.window.x.input * conv.channels;
    frame.workers.ForRanges(
        conv.batch * y.output, RowCost(conv), [&](Range rows, int /*thread*/) {
          for (int64_t row = rows.begin; row < rows.end; ++row) {
            const int64_t first =
                row / y.output * y.input + LinesOf(y, row % y.output).begin;
            ConvolveRow(*kernels, frame, conv, row,
                        frame.Get(input) + first * line, output);
          }
        });
    return absl::OkStatus();
  });
}

void EmitDepthwise(Planner& planner, const Convolution& conv, LineSource source,
                   Ref scales) {
  const Ref output = planner.Write(conv.epilogue.output).ref;
  const WindowAxis y = conv.window.y;
  const int64_t line = conv.window.x.input * conv.channels;
  const int64_t capacity =
      std::min(std::max(planner.target().l2_bytes / 2 / int64_t{sizeof(float)} /
                            std::max<int64_t>(line, 1),
                        y.extent()),
               y.input);
  const ThreadScratch scratch =
      planner.ScratchPerThread(capacity * line + source.scratch_floats);
  planner.Emit(source.kernel, [=, kernels =
                                      &planner.kernels()](const Frame& frame) {
    const auto convolve = [&](int64_t image, Range rows, float* lines) {
      // The lines in the scratch, and the end of those that these rows need.
      Range held;
      const int64_t end =
          std::min(y.Position(rows.end - 1, y.kernel - 1) + 1, y.input);
      for (int64_t row = rows.begin; row < rows.end; ++row) {
        const Range needed = LinesOf(y, row);
        if (needed.size() > 0 &&
            (needed.begin < held.begin || needed.end > held.end)) {
          const int64_t kept =
              needed.begin < held.begin
                  ? 0
                  : std::max<int64_t>(held.end - needed.begin, 0);
          if (kept > 0) {
            std::memmove(lines, lines + (needed.begin - held.begin) * line,
                         kept * line * sizeof(float));
          }
          held = {needed.begin, std::min(needed.begin + capacity, end)};
          source.fill(frame, image, {held.begin + kept, held.end},
                      lines + kept * line, lines + capacity * line);
        }
        const int64_t skipped =
            needed.size() > 0 ? needed.begin - held.begin : 0;
        ConvolveRow(*kernels, frame, conv, image * y.output + row,
                    lines + skipped * line, output, scales);
      }
    };
    // Neighbouring bands both compute the lines between them, so bands are few.
    const int64_t cost = y.output * RowCost(conv) + y.input * source.line_cost;
    const int64_t parts = frame.workers.PartsFor(
        static_cast<double>(cost) * static_cast<double>(conv.batch));
    const int64_t bands = std::min(CeilDiv(parts, 2 * conv.batch), y.output);
    frame.workers.ForEach(conv.batch * bands, [&](int64_t item, int thread) {
      convolve(item / bands, Part(y.output, bands, item % bands),
               scratch.Get(frame, thread));
    });
    return absl::OkStatus();
  });
}

void LowerDirectAndDepthwise(Planner& planner, const Convolution& first,
                             const Convolution& second) {
  const DirectProduct product = ReadDirect(planner, first);
  const int64_t width = first.window.x.output;
  const auto fill = [=](const Frame& frame, int64_t image, Range lines,
                        float* to, float* scratch) {
    const Dims& strides = product.input.strides;
    const Ref input = product.input.At(
        image * strides[0] + lines.begin * first.window.y.stride * strides[1]);
    product.gemm.Multiply(
        {frame.Get(input), frame.Get(first.weights), to, first.filters,
         first.epilogue.Bind(frame), first.epilogue.activation},
        {0, lines.size() * width}, scratch);
  };
  EmitDepthwise(
      planner, second,
      {"direct and depthwise conv", fill, width * product.gemm.b().size(),
       product.gemm.scratch_floats()});
}

}  // namespace nnrt::cpu
