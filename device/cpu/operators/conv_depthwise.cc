#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "device/cpu/operators/conv_pointwise.h"

namespace nnrt::cpu {

namespace {

// The input lines from an output row's first tap inside the image to its last.
Range LinesOf(const WindowAxis& y, int64_t row) {
  const Taps taps = y.TapsInside(row);
  if (taps.count() == 0) return {};
  return {y.Position(row, taps.begin), y.Position(row, taps.end - 1) + 1};
}

class DepthwiseTask {
 public:
  DepthwiseTask(Planner& planner, const Convolution& conv, LineSource source,
                std::vector<Convolution> after)
      : kernels_(&planner.kernels()),
        conv_(conv),
        source_(std::move(source)),
        input_line_(conv.window.x.input * conv.channels),
        output_line_(conv.window.x.output * conv.channels) {
    const WindowAxis& y = conv.window.y;
    if (source_.fill) {
      const int64_t fitting = planner.target().l2_bytes / 4 /
                              int64_t{sizeof(float)} /
                              std::max<int64_t>(input_line_, 1);
      held_lines_ = std::min(std::max(fitting, y.extent() + y.stride), y.input);
    } else {
      input_ = planner.ReadDense(conv.input);
    }
    int64_t floats = 0;
    if (after.empty()) {
      output_ = planner.Write(conv.epilogue.output).ref;
    } else {
      chain_.emplace(planner, std::move(after));
      batched_rows_ = CeilDiv(chain_->best_pixels(), conv.window.x.output);
      floats = chain_->ScratchFloats(batched_rows_ * conv.window.x.output);
    }
    scratch_ =
        planner.ScratchPerThread(held_floats() + batched_floats() +
                                 std::max(floats, source_.scratch_floats));
  }

  absl::Status operator()(const Frame& frame) const {
    const Window& window = conv_.window;
    const int64_t taps =
        window.y.kernel * window.x.kernel * conv_.channels / conv_.groups;
    const int64_t row_cost =
        output_line_ * (2 * taps + kMoveCost) +
        (chain_ ? window.x.output * chain_->pixel_cost() : 0);
    const double cost =
        static_cast<double>(window.y.output * row_cost +
                            window.y.input * source_.line_cost) *
        static_cast<double>(conv_.batch);
    // Neighbouring bands both make the lines between them. Spare bands may add
    // a fiftieth to the work.
    const auto overlap = static_cast<double>(
        (window.y.extent() - window.y.stride) * source_.line_cost);
    const int64_t needed = frame.workers.PartsFor(cost, 1);
    int64_t parts = frame.workers.PartsFor(cost);
    while (parts > needed &&
           static_cast<double>(parts - needed) * overlap > cost / 50) {
      parts = std::max(parts / 2, needed);
    }
    const int64_t bands =
        std::min(CeilDiv(parts, conv_.batch), window.y.output);
    // Too few lines, as a sequence has, are cut across as well.
    constexpr int64_t kLeastPixels = 28;
    const int64_t spans =
        source_.fill || chain_
            ? 1
            : std::min(CeilDiv(needed, conv_.batch * bands),
                       CeilDiv(window.x.output, kLeastPixels));
    frame.workers.ForEach(conv_.batch * bands * spans, [&](int64_t item,
                                                           int thread) {
      const int64_t band = item / spans;
      Convolve(frame, band / bands, Part(window.y.output, bands, band % bands),
               Part(window.x.output, spans, item % spans),
               scratch_.Get(frame, thread));
    });
    return absl::OkStatus();
  }

 private:
  int64_t held_floats() const {
    return RoundUp(held_lines_ * input_line_, kMaxLanes);
  }
  int64_t batched_floats() const {
    return RoundUp(batched_rows_ * output_line_, kMaxLanes);
  }

  // Gives the first of `needed`. `lines` has those that are `held`, and none
  // from `end` on will be wanted.
  const float* Hold(const Frame& frame, int64_t image, Range needed,
                    int64_t end, Range& held, float* lines) const {
    if (!source_.fill) {
      return frame.Get(input_) +
             (image * conv_.window.y.input + needed.begin) * input_line_;
    }
    if (needed.size() == 0) return lines;
    if (needed.begin < held.begin || needed.end > held.end) {
      const int64_t kept = needed.begin < held.begin
                               ? 0
                               : std::max<int64_t>(held.end - needed.begin, 0);
      if (kept > 0) {
        std::memmove(lines, lines + (needed.begin - held.begin) * input_line_,
                     kept * input_line_ * sizeof(float));
      }
      held = {needed.begin, std::min(needed.begin + held_lines_, end)};
      source_.fill(frame, image, {held.begin + kept, held.end},
                   lines + kept * input_line_,
                   lines + held_floats() + batched_floats());
    }
    return lines + (needed.begin - held.begin) * input_line_;
  }

  // `row` counts through all images.
  void ConvolveRow(const Frame& frame, int64_t row, Range pixels,
                   const float* input, float* output) const {
    const WindowAxis& y = conv_.window.y;
    const WindowAxis& x = conv_.window.x;
    const int64_t channels = conv_.channels;
    const Taps taps = y.TapsInside(row % y.output);
    const int64_t start = x.Position(pixels.begin, 0);
    const int64_t skipped = std::clamp<int64_t>(start, 0, x.input);
    output += pixels.begin * channels;
    kernels_->depthwise(
        {.input = input + skipped * channels,
         .input_row_stride = y.dilation * input_line_,
         .weights = frame.Get(conv_.weights) + taps.begin * x.kernel * channels,
         .group = channels / conv_.groups,
         .turn_stride = y.kernel * x.kernel * channels,
         .kernel_rows = taps.count(),
         .kernel_width = x.kernel,
         .stride = x.stride,
         .dilation = x.dilation,
         .pad_left = std::max<int64_t>(-start, 0),
         .input_width = x.input - skipped,
         .output_width = pixels.size(),
         .channels = channels,
         .output = output,
         .scales = frame.Get(source_.scales),
         .finish = Shifted(conv_.epilogue.Bind(frame),
                           row * x.output + pixels.begin, 0)});
    conv_.epilogue.activation.Apply(output, pixels.size() * channels);
  }

  void Convolve(const Frame& frame, int64_t image, Range rows, Range pixels,
                float* scratch) const {
    const WindowAxis& y = conv_.window.y;
    const int64_t width = conv_.window.x.output;
    const int64_t end =
        std::min(y.Position(rows.end - 1, y.kernel - 1) + 1, y.input);
    const int64_t batches = chain_ ? CeilDiv(rows.size(), batched_rows_) : 1;
    Range held;
    for (int64_t batch = 0; batch < batches; ++batch) {
      const Range own = Part(rows.size(), batches, batch);
      const int64_t first = image * y.output + rows.begin + own.begin;
      float* const output = chain_ ? scratch + held_floats()
                                   : frame.Get(output_) + first * output_line_;
      for (int64_t i = 0; i < own.size(); ++i) {
        const Range needed = LinesOf(y, rows.begin + own.begin + i);
        ConvolveRow(frame, first + i, pixels,
                    Hold(frame, image, needed, end, held, scratch),
                    output + i * output_line_);
      }
      if (!chain_) continue;
      chain_->Run(frame, output, {first * width, (first + own.size()) * width},
                  output + batched_floats());
    }
  }

  const Kernels* kernels_;
  Convolution conv_;
  LineSource source_;
  std::optional<PointwiseChain> chain_;
  // In floats.
  int64_t input_line_;
  int64_t output_line_;
  // A thread's scratch has these lines of the input, these rows of the output,
  // and then what the source or the chain needs.
  int64_t held_lines_ = 0;
  int64_t batched_rows_ = 0;
  Ref input_;
  Ref output_;
  ThreadScratch scratch_;
};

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

void LowerDepthwise(Planner& planner, Convolution conv, LineSource source,
                    std::vector<Convolution> after) {
  if (const int64_t times = conv.filters / conv.channels; times > 1) {
    const int64_t line = conv.window.x.input * conv.channels;
    const Ref x = source.fill ? Ref() : planner.ReadDense(conv.input);
    if (source.fill) source.scratch_floats += line;
    source.fill = [=, fill = source.fill, height = conv.window.y.input,
                   kernels = &planner.kernels()](const Frame& frame,
                                                 int64_t image, Range lines,
                                                 float* to, float* scratch) {
      for (int64_t y = lines.begin; y < lines.end; ++y, to += line * times) {
        if (fill) fill(frame, image, {y, y + 1}, scratch, scratch + line);
        kernels->repeat(
            fill ? scratch : frame.Get(x) + (image * height + y) * line, line,
            times, to);
      }
    };
    source.line_cost += line * times * kMoveCost;
    conv.channels = conv.groups = conv.filters;
  }
  const char* const kernel = after.empty() ? source.kernel : "separable conv";
  planner.Emit(kernel, DepthwiseTask(planner, conv, std::move(source),
                                     std::move(after)));
}

}  // namespace nnrt::cpu
