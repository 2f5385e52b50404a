#include "ops/nn/conv.h"

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

// The input position that a tap brings to output `out`; it may lie outside.
int64_t Source(const WindowAxis& axis, bool transposed, int64_t out,
               int64_t tap) {
  if (!transposed) return axis.Position(out, tap);
  const int64_t distance = out - axis.Position(0, tap);
  return distance % axis.stride == 0 ? distance / axis.stride : -1;
}

template <typename T>
double ConvolveAt(const KernelContext& op, const Window& window,
                  const Dims& index) {
  const bool transposed = op.node().type() == OH_NN_OPS_CONV2D_TRANSPOSE;
  const int64_t channels = op.shape(0).back();
  const int64_t depth = op.shape(1).back();
  const int64_t filter = index[3];
  const int64_t group = filter / (op.shape(1)[0] / ConvGroups(op));
  const T* weight = op.In<T>(1) + filter * op.shape(1).Product(1, 4);
  double sum = op.In<T>(2)[filter];
  if (depth == 0) return sum;  // Empty weights may have any number of taps.
  for (int64_t ky = 0; ky < window.y.kernel; ++ky) {
    const int64_t y = Source(window.y, transposed, index[1], ky);
    for (int64_t kx = 0; kx < window.x.kernel; ++kx, weight += depth) {
      const int64_t x = Source(window.x, transposed, index[2], kx);
      if (!window.y.IsInside(y) || !window.x.IsInside(x)) continue;
      const int64_t pixel =
          (index[0] * window.y.input + y) * window.x.input + x;
      const T* input = op.In<T>(0) + pixel * channels + group * depth;
      for (int64_t c = 0; c < depth; ++c) sum += double{input[c]} * weight[c];
    }
  }
  return sum;
}

absl::Status Conv(const KernelContext& op) {
  NNRT_ASSIGN_OR_RETURN(const Window window, ConvWindow(op));
  const Fuse fuse = op.attrs<ConvAttrs>().activation;
  return ForFloats(op.input(0).type, [&]<typename T>() {
    return WalkInParallel<0>(
        op, op.output().shape, {},
        static_cast<double>(op.shape(1).Product(1, 4)), [&](const Walk<0>& at) {
          op.Out<T>()[at.position()] = static_cast<T>(
              Activate(fuse, ConvolveAt<T>(op, window, at.index())));
        });
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_CONV2D, Domain::kWeighted, Conv},
    {OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE, Domain::kWeighted, Conv},
    {OH_NN_OPS_CONV2D_TRANSPOSE, Domain::kWeighted, Conv},
};

}  // namespace

Kernels ConvKernels() { return kKernels; }

}  // namespace nnrt::reference
