// A transposed convolution with strides (sy, sx) is sy * sx plain ones, each
// with its own taps, whose outputs interleave. None multiplies an inserted
// zero.
#include <algorithm>
#include <vector>

#include "device/cpu/operators/gemm.h"
#include "device/cpu/operators/lowering.h"
#include "device/cpu/operators/padding.h"
#include "ops/nn/conv.h"

namespace nnrt::cpu {

namespace {

// Output o belongs to phase (o + before) % stride, and is the sum over j of
// input (o + before) / stride - j times tap phase + j * stride.
struct Phases {
  int64_t kernel;
  int64_t stride;

  int64_t Taps(int64_t phase) const { return CeilDiv(kernel - phase, stride); }
};

// The packed matrices, by phase and then by group.
class Layout {
 public:
  Layout(const Kernels& kernels, const OpView& op)
      : kernels_(&kernels), weights_(op.shape(1)) {
    const auto& attrs = AttrsOf<ConvAttrs>(op.node());
    y = {weights_[1], attrs.strides.empty() ? 1 : attrs.strides[0]};
    x = {weights_[2], attrs.strides.empty() ? 1 : attrs.strides[1]};
    groups = attrs.groups;
  }

  // Every phase must have a tap.
  static bool Suits(const OpView& op) {
    const auto& attrs = AttrsOf<ConvAttrs>(op.node());
    const Shape& weights = op.shape(1);
    return IsFloat32(op.input(0)) && IsFloat32(op.input(1)) &&
           op.input(1).size() > 0 && op.shape(0).rank() == 4 &&
           std::all_of(attrs.dilations.begin(), attrs.dilations.end(),
                       [](int64_t d) { return d == 1; }) &&
           (attrs.strides.empty() ||
            (attrs.strides[0] <= weights[1] && attrs.strides[1] <= weights[2]));
  }

  int64_t phases() const { return y.stride * x.stride; }
  int64_t depth() const { return weights_[3]; }
  PackedMatrix Matrix(int64_t phase) const {
    return {*kernels_,
            y.Taps(phase / x.stride) * x.Taps(phase % x.stride) * depth(),
            weights_[0] / groups};
  }

  // Calls visit(j along y, j along x) for a phase's taps, in the order packed:
  // backwards, so that the inputs they meet run forwards.
  template <typename Visit>
  void ForEachTap(int64_t phase, const Visit& visit) const {
    for (int64_t jy = y.Taps(phase / x.stride); jy-- > 0;) {
      for (int64_t jx = x.Taps(phase % x.stride); jx-- > 0;) visit(jy, jx);
    }
  }

  Packing MakePacking() const {
    size_t bytes = 0;
    for (int64_t phase = 0; phase < phases(); ++phase) {
      bytes += Matrix(phase).bytes() * groups;
    }
    return {bytes, 0, [*this](const void* from, std::byte* to) {
              Pack(static_cast<const float*>(from), to);
              return absl::OkStatus();
            }};
  }

  Phases y;
  Phases x;
  int64_t groups;

 private:
  void Pack(const float* from, std::byte* to) const {
    std::vector<float> taps;
    for (int64_t phase = 0; phase < phases(); ++phase) {
      taps.clear();
      for (int64_t filter = 0; filter < weights_[0]; ++filter) {
        ForEachTap(phase, [&](int64_t jy, int64_t jx) {
          const int64_t row =
              filter * y.kernel + phase / x.stride + jy * y.stride;
          const float* tap =
              from +
              (row * x.kernel + phase % x.stride + jx * x.stride) * depth();
          taps.insert(taps.end(), tap, tap + depth());
        });
      }
      const PackedMatrix matrix = Matrix(phase);
      for (int64_t group = 0; group < groups; ++group, to += matrix.bytes()) {
        matrix.Pack(taps.data() + group * matrix.columns() * matrix.depth(), 1,
                    matrix.depth(), to);
      }
    }
  }

  const Kernels* kernels_;
  Shape weights_;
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
  for (int64_t phase = 0; phase < layout.phases(); ++phase) {
    std::vector<Run> runs;
    layout.ForEachTap(phase, [&](int64_t jy, int64_t jx) {
      runs.push_back(
          {(top - jy) * input.strides[1] + (left - jx) * input.strides[2],
           layout.depth()});
    });
    gemms.emplace_back(planner.target(), layout.Matrix(phase),
                       RowWalk{input.strides[2]}, runs);
    offsets.push_back(offsets.back() +
                      gemms.back().b().bytes() * layout.groups);
  }
  planner.Emit("transposed conv", [=](const Frame& frame) {
    const int64_t step = layout.x.stride;
    const auto convolve_line = [&](int64_t line, int64_t first) {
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
            {in + group * layout.depth(),
             frame.Get<std::byte>(weights) + offsets[phase] +
                 group * matrix.bytes(),
             frame.Get(output.ref) + pixel * output.stride + column,
             step * output.stride, finish},
            {0, CeilDiv(shape[2] - first, step)});
      }
    };
    frame.workers.ForRanges(
        shape[0] * shape[1], shape[2] * layout.groups * gemms[0].b().size(),
        [&](Range lines, int) {
          for (int64_t line = lines.begin; line < lines.end; ++line) {
            for (int64_t first = 0; first < std::min(step, shape[2]); ++first) {
              convolve_line(line, first);
            }
            epilogue.activation.Apply(
                frame.Get(output.ref) + line * shape[2] * output.stride,
                shape[2], shape[3], output.stride);
          }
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
