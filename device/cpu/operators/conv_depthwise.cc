#include <algorithm>
#include <optional>
#include <utility>

#include "device/cpu/operators/conv_pointwise.h"

namespace nnrt::cpu {

namespace {

// The axis of only these outputs.
WindowAxis Cropped(WindowAxis axis, Range outputs) {
  axis.before -= outputs.begin * axis.stride;
  axis.output = outputs.size();
  return axis;
}

// The input lines that the windows span, less the padding.
Range LinesOf(const WindowAxis& y) {
  const auto inside = [&](int64_t line) {
    return std::clamp<int64_t>(line, 0, y.input);
  };
  return {inside(y.Position(0, 0)),
          inside(y.Position(y.output - 1, y.kernel - 1) + 1)};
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
    const int64_t l2 = planner.target().l2_bytes / int64_t{sizeof(float)};
    const int64_t fitting =
        l2 / 4 /
        std::max<int64_t>(source_.fill ? input_line_ : output_line_, 1);
    rows_at_once_ = std::clamp<int64_t>(
        source_.fill ? (fitting - y.extent()) / y.stride + 1 : fitting, 2,
        kMaxDepthwiseRows);
    rows_at_once_ = std::min(rows_at_once_, y.output);
    if (source_.fill) {
      held_lines_ =
          std::min((rows_at_once_ - 1) * y.stride + y.extent(), y.input);
    } else {
      input_ = planner.ReadDense(conv.input);
      is_large_ = conv.batch * y.input * input_line_ > l2;
    }
    int64_t floats = 0;
    if (after.empty()) {
      output_ = planner.Write(conv.epilogue.output).ref;
    } else {
      chain_.emplace(planner, std::move(after));
      floats = chain_->ScratchFloats(rows_at_once_ * conv.window.x.output);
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
    const bool is_alone = !source_.fill && !chain_;
    if (is_alone) {
      const int64_t tall =
          conv_.batch * CeilDiv(window.y.output, rows_at_once_);
      parts = std::min(parts, RoundUp(tall, needed));
    }
    // A few pixels are cut by channels, as the product that made them was.
    const int64_t blocks = CeilDiv(conv_.channels, kMaxPanel);
    const int64_t slices =
        is_alone && conv_.pixels() < kLeastRowsPerThread * needed
            ? std::clamp<int64_t>(blocks / 2, 1, needed)
            : 1;
    const int64_t bands =
        std::min(CeilDiv(parts, conv_.batch * slices), window.y.output);
    // Too few lines, as a sequence has, are cut across as well.
    constexpr int64_t kLeastPixels = 28;
    const int64_t spans =
        is_alone ? std::min(CeilDiv(needed, conv_.batch * bands * slices),
                            CeilDiv(window.x.output, kLeastPixels))
                 : 1;
    const int64_t pieces = conv_.batch * bands * spans;
    frame.workers.ForEach(pieces * slices, [&](int64_t item, int thread) {
      const Range own = Part(blocks, slices, item % slices);
      const int64_t piece = item / slices;
      const int64_t band = piece / spans;
      Convolve(frame,
               {band / bands,
                Part(window.y.output, bands, band % bands),
                Part(window.x.output, spans, piece % spans),
                {own.begin * kMaxPanel,
                 std::min(own.end * kMaxPanel, conv_.channels)}},
               scratch_.Get(frame, thread));
    });
    return absl::OkStatus();
  }

 private:
  // Of the output.
  struct Piece {
    int64_t image;
    Range rows;
    Range pixels;
    Range channels;
  };

  int64_t held_floats() const {
    return RoundUp(held_lines_ * input_line_, kMaxLanes);
  }
  int64_t batched_floats() const {
    return chain_ ? RoundUp(rows_at_once_ * output_line_, kMaxLanes) : 0;
  }

  // Puts those lines in the ring.
  void Fill(const Frame& frame, int64_t image, Range lines, float* ring) const {
    while (lines.size() > 0) {
      const int64_t place = lines.begin % held_lines_;
      const int64_t end =
          std::min(lines.end, lines.begin + held_lines_ - place);
      source_.fill(frame, image, {lines.begin, end}, ring + place * input_line_,
                   ring + held_floats() + batched_floats());
      lines.begin = end;
    }
  }

  // `output` has the first of the rows, and `next` are the lines to prefetch.
  void ConvolveRows(const Frame& frame, const Piece& piece, const float* input,
                    float* output, Range next) const {
    const auto& [y, x] = conv_.window;
    const auto& [image, rows, pixels, channels] = piece;
    const int64_t step = conv_.channels;
    const Finish finish = conv_.epilogue.Bind(frame);
    const float* const scales = frame.Get(source_.scales);
    output += pixels.begin * step + channels.begin;
    // Pixels so far apart share a few sets of the L1 cache, which could not
    // keep a strip's lines.
    const int64_t at_once = step % 256 == 0 ? 1 : rows.size();
    const int64_t share = next.size() * input_line_ * at_once / rows.size();
    for (int64_t row = rows.begin; row < rows.end; row += at_once) {
      kernels_->depthwise(
          {.y = Cropped(y, {row, row + at_once}),
           .x = Cropped(x, pixels),
           .channels = channels.size(),
           .group = step / conv_.groups,
           .weights = frame.Get(conv_.weights) + channels.begin,
           .weight_step = step,
           .input = input + channels.begin,
           .input_lines = source_.fill ? held_lines_ : y.input,
           .input_step = step,
           .output = output,
           .output_step = step,
           .output_line = output_line_,
           .scales = scales != nullptr ? scales + channels.begin : nullptr,
           .finish = Shifted(finish,
                             (image * y.output + row) * x.output + pixels.begin,
                             channels.begin),
           .addend_line = x.output * finish.addend_stride,
           .prefetch =
               input + next.begin * input_line_ + (row - rows.begin) * share,
           .prefetch_count = share});
      for (int64_t i = 0; i < at_once; ++i, output += output_line_) {
        conv_.epilogue.activation.Apply(output, pixels.size(), channels.size(),
                                        step);
      }
    }
  }

  void Convolve(const Frame& frame, Piece piece, float* scratch) const {
    const WindowAxis& y = conv_.window.y;
    const int64_t width = conv_.window.x.output;
    const float* const input =
        source_.fill ? scratch
                     : frame.Get(input_) + piece.image * y.input * input_line_;
    const bool prefetches = is_large_ && piece.pixels.size() == width &&
                            piece.channels.size() == conv_.channels;
    const Range rows = piece.rows;
    const int64_t batches = CeilDiv(rows.size(), rows_at_once_);
    int64_t filled = 0;
    for (int64_t batch = 0; batch < batches; ++batch) {
      const Range own = Part(rows.size(), batches, batch);
      piece.rows = {rows.begin + own.begin, rows.begin + own.end};
      const Range lines = LinesOf(Cropped(y, piece.rows));
      Range next;
      if (source_.fill) {
        Fill(frame, piece.image, {std::max(lines.begin, filled), lines.end},
             scratch);
        filled = lines.end;
      } else if (prefetches) {
        next = {lines.end,
                std::min(lines.end + own.size() * y.stride, y.input)};
      }
      const int64_t first = piece.image * y.output + piece.rows.begin;
      float* const output = chain_ ? scratch + held_floats()
                                   : frame.Get(output_) + first * output_line_;
      ConvolveRows(frame, piece, input, output, next);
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
  // A thread's scratch has a ring of these lines of the source, these rows for
  // the chain, and then what the source or the chain needs.
  int64_t held_lines_ = 0;
  int64_t rows_at_once_;
  // The input is read in place, and is too large to be in the L2 cache.
  bool is_large_ = false;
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
