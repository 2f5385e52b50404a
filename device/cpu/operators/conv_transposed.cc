// Transposed convolution of floats, phase by phase.
#include <algorithm>
#include <vector>

#include "device/cpu/operators/gemm.h"
#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/padding.h"
#include "device/cpu/operators/phases.h"

namespace nnrt::cpu {

namespace {

// The packed matrices, by phase and then by group.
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

  Packing MakePacking() const {
    size_t bytes = 0;
    for (int64_t phase = 0; phase < count(); ++phase) {
      bytes += Matrix(phase).bytes() * groups;
    }
    return {bytes, 0, [*this](const void* from, std::byte* to) {
              Pack(static_cast<const float*>(from), to);
              return absl::OkStatus();
            }};
  }

  void Pack(const float* from, std::byte* to) const {
    for (int64_t phase = 0; phase < count(); ++phase) {
      const std::vector<float> taps = Filters(phase, from);
      const PackedMatrix matrix = Matrix(phase);
      for (int64_t group = 0; group < groups; ++group, to += matrix.bytes()) {
        matrix.Pack(taps.data() + group * matrix.columns() * matrix.depth(), 1,
                    matrix.depth(), to);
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
    offsets.push_back(offsets.back() +
                      gemms.back().b().bytes() * layout.groups);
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
      for (int64_t group = 0; group < layout.groups; ++group) {
        const int64_t column = group * matrix.columns();
        Finish finish = Shifted(epilogue.Bind(frame), pixel, column);
        finish.addend_stride *= step;
        gemms[phase].Multiply(
            {in + group * layout.channels,
             frame.Get<std::byte>(weights) + offsets[phase] +
                 group * matrix.bytes(),
             frame.Get(output.ref) + pixel * output.stride + column,
             step * output.stride, finish},
            {0, CeilDiv(end - first, step)});
      }
    };
    // Lines are cut too, since a sequence has only one.
    const int64_t tile = step * kMaxTileRows;
    const int64_t tiles = CeilDiv(shape[2], tile);
    ForRowsOfBlocks(
        frame.workers, shape[0] * shape[1], tiles,
        std::min(tile, shape[2]) * layout.groups * gemms[0].b().size(),
        [&](int64_t line, Range own) {
          const Range pixels = {own.begin * tile, std::min(own.end * tile, shape[2])};
          for (int64_t i = 0; i < std::min(step, pixels.size()); ++i) {
            convolve_line(line, pixels.begin + i, pixels.end);
          }
          epilogue.activation.Apply(
              frame.Get(output.ref) + (line * shape[2] + pixels.begin) * output.stride,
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
