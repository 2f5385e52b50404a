// Convolution as a matrix product whose rows are read in place: a window is a
// few runs of the input. Only padding costs a copy, of the input's own size.
#include <algorithm>

#include "device/cpu/operators/conv.h"

#include "device/cpu/operators/padding.h"

namespace nnrt::cpu {

namespace {

// The padded extent that the windows reach, or the input's if that is more.
int64_t Reach(const WindowAxis& axis) {
  return axis.before +
         std::max(axis.Position(axis.output - 1, axis.kernel - 1) + 1,
                  axis.input);
}

}  // namespace

Packing DirectPacking(const Target& target, const Shape& weights,
                      int64_t groups, bool half) {
  const PackedMatrix packed(*target.kernels, weights.Product(1, 4),
                            weights[0] / groups, Coding::HalfIf(half));
  return {packed.bytes() * groups,
          static_cast<int32_t>(half ? ConvMethod::kDirectHalf
                                    : ConvMethod::kDirect),
          [packed, groups](const void* from, std::byte* to) {
            for (int64_t group = 0; group < groups; ++group) {
              packed.Pack(static_cast<const float*>(from) +
                              group * packed.columns() * packed.depth(),
                          1, packed.depth(), to + group * packed.bytes());
            }
            return absl::OkStatus();
          },
          {groups}};
}

DirectProduct ReadDirect(Planner& planner, const Convolution& conv) {
  const WindowAxis& y = conv.window.y;
  const WindowAxis& x = conv.window.x;
  const Strided input =
      ReadPadded(planner, conv.input, y.before, x.before,
                 {conv.batch, Reach(y), Reach(x), conv.channels});
  const int64_t depth = conv.channels / conv.groups;
  std::vector<Run> runs;
  for (int64_t ky = 0; ky < y.kernel; ++ky) {
    for (int64_t kx = 0; kx < x.kernel; ++kx) {
      runs.push_back({ky * y.dilation * input.strides[1] +
                          kx * x.dilation * input.strides[2],
                      depth});
    }
  }
  const PackedMatrix packed(planner.kernels(), depth * std::ssize(runs),
                            conv.filters / conv.groups, conv.coding);
  const RowWalk pixels = {x.stride * input.strides[2], x.output,
                          y.stride * input.strides[1], y.output,
                          input.strides[0]};
  return {input, Gemm(planner.target(), packed, pixels, runs)};
}

void LowerDirect(Planner& planner, const Convolution& conv) {
  const DirectProduct product = ReadDirect(planner, conv);
  const Gemm gemm = product.gemm;
  const PackedMatrix packed = gemm.b();
  const int64_t depth = conv.channels / conv.groups;
  const ThreadScratch scratch = planner.ScratchPerThread(gemm.scratch_floats());
  const OutputRows output = WriteRows(planner, conv.epilogue);
  planner.Emit(
      "direct conv", [=, input = product.input.ref](const Frame& frame) {
        const auto operands = [&](int64_t group) -> GemmOperands {
          const int64_t column = group * packed.columns();
          return {frame.Get(input) + group * depth,
                  frame.Get<std::byte>(conv.weights) + group * packed.bytes(),
                  frame.Get(output.ref) + column,
                  output.stride,
                  Shifted(conv.epilogue.Bind(frame), 0, column),
                  conv.epilogue.activation};
        };
        if (conv.groups == 1) {
          gemm.MultiplyOnThreads(operands(0), conv.pixels(), frame, scratch);
          return absl::OkStatus();
        }
        // All groups of a few pixels in turn, since they share cache lines.
        constexpr int64_t kPixelBlock = int64_t{16} * kMaxTileRows;
        const int64_t blocks = CeilDiv(conv.pixels(), kPixelBlock);
        frame.workers.ForRanges(
            blocks * conv.groups, conv.pixels() / blocks * packed.size(),
            [&](Range items, int thread) {
              for (int64_t item = items.begin; item < items.end; ++item) {
                gemm.Multiply(operands(item % conv.groups),
                              Part(conv.pixels(), blocks, item / conv.groups),
                              scratch.Get(frame, thread));
              }
            });
        return absl::OkStatus();
      });
}

}  // namespace nnrt::cpu
