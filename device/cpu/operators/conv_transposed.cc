// Transposed convolution of floats, phase by phase.
#include <algorithm>
#include <vector>

#include "device/cpu/operators/gemm.h"
#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/padding.h"
#include "device/cpu/operators/phases.h"

namespace nnrt::cpu {

namespace {

// The packed matrices, by phase and then by group. With one filter and channel
// in each of several groups, a phase has [taps, channels] instead.
struct Layout : Phases {
  Layout(const Kernels& kernels, const OpView& op)
      : Phases(op), kernels(&kernels), groups(ConvGroups(op)) {}

  static bool Suits(const OpView& op) {
    return IsFloat32(op.input(0)) && IsFloat32(op.input(1)) &&
           op.input(1).size() > 0 && op.shape(0).rank() == 4 &&
           SplitsIntoPhases(AttrsOf<ConvAttrs>(op.node()), op.shape(1));
  }

  PackedMatrix Matrix(int64_t phase) const {
    return {*kernels, Depth(phase), filters / groups};
  }

  bool is_depthwise() const {
    return groups > 1 && filters == groups && channels == 1;
  }
  size_t Bytes(int64_t phase) const {
    return groups * (is_depthwise() ? Depth(phase) * sizeof(float)
                                    : Matrix(phase).bytes());
  }

  Packing MakePacking() const {
    size_t bytes = 0;
    for (int64_t phase = 0; phase < count(); ++phase) {
      bytes += Bytes(phase);
    }
    return {bytes, 0, [*this](const void* from, std::byte* to) {
              Pack(static_cast<const float*>(from), to);
              return absl::OkStatus();
            }};
  }

  void Pack(const float* from, std::byte* to) const {
    for (int64_t phase = 0; phase < count(); to += Bytes(phase++)) {
      const std::vector<float> taps = Filters(phase, from);
      const int64_t depth = Depth(phase);
      if (is_depthwise()) {
        kernels->transpose(taps.data(), depth, filters, depth,
                           reinterpret_cast<float*>(to), filters);
        continue;
      }
      const PackedMatrix matrix = Matrix(phase);
      for (int64_t group = 0; group < groups; ++group) {
        matrix.Pack(taps.data() + group * matrix.columns() * depth, 1, depth,
                    to + group * matrix.bytes());
      }
    }
  }

  const Kernels* kernels;
  int64_t groups;
};

std::optional<Packing> PackWeights(const Target& target, const OpView& op) {
  if (!Layout::Suits(op)) return std::nullopt;
  return WithoutSubnormals(Layout(*target.kernels, op).MakePacking());
}

bool Lower(Planner& planner, const OpView& op) {
  if (!Layout::Suits(op)) return false;
  const Node& node = op.node();
  const Layout layout(planner.kernels(), op);
  const Ref weights = planner.ReadPacked(node, layout.MakePacking());
  const Window window = *ConvWindow(op);
  const Shape shape = op.output().shape;
  const int64_t top = layout.y.Taps(0) - 1;
  const int64_t left = layout.x.Taps(0) - 1;
  const auto reach = [&](int axis, const WindowAxis& along) {
    return std::max((shape[axis] - 1 + along.before) / along.stride + 1,
                    op.shape(0)[axis]);
  };
  const Strided input = ReadPadded(planner, node.inputs[0], top, left,
                                   {shape[0], top + reach(1, window.y),
                                    left + reach(2, window.x), op.shape(0)[3]});
  Epilogue epilogue = {.output = node.outputs[0],
                       .columns = shape[3],
                       .bias = planner.ReadDense(node.inputs[2]),
                       .bounds = BoundsOf(AttrsOf<ConvAttrs>(node).activation)};
  Extend(planner, epilogue);
  const OutputRows output = WriteRows(planner, epilogue);

  std::vector<Gemm> gemms;
  std::vector<size_t> offsets = {0};
  for (int64_t phase = 0; phase < layout.count(); ++phase) {
    std::vector<Run> runs;
    layout.ForEachTap(phase, [&](int64_t jy, int64_t jx) {
      runs.push_back(
          {(top - jy) * input.strides[1] + (left - jx) * input.strides[2],
           layout.channels});
    });
    gemms.emplace_back(planner.target(), layout.Matrix(phase),
                       RowWalk{input.strides[2]}, runs);
    offsets.push_back(offsets.back() + layout.Bytes(phase));
  }
  planner.Emit("transposed conv", [=](const Frame& frame) {
    const int64_t step = layout.x.stride;
    const auto convolve_line = [&](int64_t line, int64_t first, int64_t end) {
      const int64_t y = line % shape[1] + window.y.before;
      const int64_t x = first + window.x.before;
      const int64_t phase = y % layout.y.stride * step + x % step;
      const PackedMatrix& matrix = gemms[phase].b();
      const int64_t pixel = line * shape[2] + first;
      const float* in =
          frame.Get(input.ref) + line / shape[1] * input.strides[0] +
          y / layout.y.stride * input.strides[1] + x / step * input.strides[2];
      float* const out = frame.Get(output.ref) + pixel * output.stride;
      const int64_t count = CeilDiv(end - first, step);
      Finish finish = Shifted(epilogue.Bind(frame), pixel, 0);
      finish.addend_stride *= step;
      if (layout.is_depthwise()) {
        const int64_t height = layout.y.Taps(phase / step);
        const int64_t width = layout.x.Taps(phase % step);
        return layout.kernels->depthwise(
            {.y = {.input = height, .kernel = height, .output = 1},
             .x = {.input = count + width - 1,
                   .kernel = width,
                   .output = count},
             .channels = shape[3],
             .weights = frame.Get(weights) + offsets[phase] / sizeof(float),
             .input = in + (top + 1 - height) * input.strides[1] +
                      (left + 1 - width) * input.strides[2],
             .input_step = input.strides[2],
             .input_line = input.strides[1],
             .output = out,
             .output_step = step * output.stride,
             .finish = finish});
      }
      for (int64_t group = 0; group < layout.groups; ++group) {
        const int64_t column = group * matrix.columns();
        gemms[phase].Multiply(
            {in + group * layout.channels,
             frame.Get<std::byte>(weights) + offsets[phase] +
                 group * matrix.bytes(),
             out + column, step * output.stride, Shifted(finish, 0, column)},
            {0, count});
      }
    };
    // Lines are cut too, since a sequence has only one.
    const int64_t tile = step * kMaxTileRows;
    const int64_t tiles = CeilDiv(shape[2], tile);
    ForRowsOfBlocks(
        frame.workers, shape[0] * shape[1], tiles,
        std::min(tile, shape[2]) * layout.groups * gemms[0].b().size(),
        [&](int64_t line, Range own, int /*thread*/) {
          const Range pixels = {own.begin * tile,
                                std::min(own.end * tile, shape[2])};
          for (int64_t i = 0; i < std::min(step, pixels.size()); ++i) {
            convolve_line(line, pixels.begin + i, pixels.end);
          }
          epilogue.activation.Apply(
              frame.Get(output.ref) +
                  (line * shape[2] + pixels.begin) * output.stride,
              pixels.size(), shape[3], output.stride);
        });
    return absl::OkStatus();
  });
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_CONV2D_TRANSPOSE, Lower, PackWeights}};

}  // namespace

Lowerings TransposedConvLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
