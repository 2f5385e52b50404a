#include "device/cpu/operators/integer/transposed.h"

#include <algorithm>
#include <utility>

namespace nnrt::cpu {

namespace {

// One phase along an axis: its first output, and the window of its plain
// convolution.
struct AxisPart {
  int64_t first;
  WindowAxis window;
};

// In a transposed convolution's window, `input` and `output` are the node's.
AxisPart PartOf(const WindowAxis& whole, AxisPhases phases, int64_t phase) {
  const int64_t stride = phases.stride;
  const int64_t first = (phase + stride - whole.before % stride) % stride;
  const int64_t taps = phases.Taps(phase);
  return {
      first,
      {.input = whole.input,
       .kernel = taps,
       .before = taps - 1 - (first + whole.before) / stride,
       .output = CeilDiv(std::max<int64_t>(whole.output - first, 0), stride)}};
}

}  // namespace

PhaseWords::PhaseWords(const OpView& op, const ByteMatrix& weights, Words form)
    : phases_(op) {
  for (int64_t phase = 0; phase < phases_.count(); ++phase) {
    ByteMatrix part = weights;
    part.depth = part.column_stride = phases_.Depth(phase);
    const size_t bytes = matrices_.emplace_back(part, 1, form).packing().bytes;
    offsets_.push_back(offsets_.back() +
                       static_cast<int64_t>(RoundUp(bytes, kAlignment)) /
                           kWordBytes);
  }
}

Packing PhaseWords::packing() const {
  const auto bytes = static_cast<size_t>(offsets_.back() * kWordBytes);
  return {bytes, static_cast<int32_t>(matrices_[0].form()),
          [bytes, b = *this](const void* from, std::byte* to) {
            std::fill_n(to, bytes, std::byte{0});
            for (int64_t phase = 0; phase < b.phases().count(); ++phase) {
              NNRT_RETURN_IF_ERROR(b.Matrix(phase).packing().pack(
                  b.phases()
                      .Filters(phase, static_cast<const uint8_t*>(from))
                      .data(),
                  to + b.Offset(phase) * kWordBytes));
            }
            return absl::OkStatus();
          }};
}

Task TransposedTask(Planner& planner, const OpView& op, const PhaseWords& b,
                    Ref output,
                    std::function<IntegerOperands(const Frame&)> bind) {
  struct Step {
    IntegerProduct product;
    int64_t weights;
    Task place;
  };
  const Phases& phases = b.phases();
  const Window whole = *ConvWindow(op);
  const Shape& shape = op.output().shape;
  const Strided all = Strided::Dense(output, op.output().type, shape);
  const Ref scratch =
      planner.Scratch(shape[0] * CeilDiv(shape[1], phases.y.stride) *
                      CeilDiv(shape[2], phases.x.stride) * shape[3]);
  std::vector<Step> steps;
  for (int64_t phase = 0; phase < phases.count(); ++phase) {
    const AxisPart y = PartOf(whole.y, phases.y, phase / phases.x.stride);
    const AxisPart x = PartOf(whole.x, phases.x, phase % phases.x.stride);
    Strided places = SliceOf(SliceOf(all, 1, y.first, y.window.output), 2,
                             x.first, x.window.output);
    places.strides[1] *= phases.y.stride;
    places.strides[2] *= phases.x.stride;
    const int64_t rows = places.shape.Product(0, 3);
    if (rows == 0) continue;
    steps.push_back(
        {{planner,
          b.Matrix(phase),
          {y.window, x.window},
          rows,
          phases.channels},
         b.Offset(phase),
         CopyTask(planner.target(),
                  Strided::Dense(scratch, all.type, places.shape), places)});
  }
  return [scratch, steps = std::move(steps),
          bind = std::move(bind)](const Frame& frame) {
    for (const Step& step : steps) {
      IntegerOperands operands = bind(frame);
      operands.b += step.weights;
      operands.output.data = frame.Get<void>(scratch);
      step.product.Run(frame, operands);
      NNRT_RETURN_IF_ERROR(step.place(frame));
    }
    return absl::OkStatus();
  };
}

}  // namespace nnrt::cpu
