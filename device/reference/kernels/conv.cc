#include "ops/nn/conv.h"

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

template <typename T>
double ConvolveAt(const KernelContext& op, const Window& window,
                  const Dims& index) {
  const int64_t channels = op.shape(0).back();
  const int64_t depth = op.shape(1).back();
  const int64_t filter = index[3];
  const int64_t group = filter / (op.shape(1)[0] / ConvGroups(op));
  const T* weight = op.In<T>(1) + filter * op.shape(1).Product(1, 4);
  double sum = op.In<T>(2)[filter];
  for (int64_t ky = 0; ky < window.y.kernel; ++ky) {
    for (int64_t kx = 0; kx < window.x.kernel; ++kx, weight += depth) {
      const int64_t y = window.y.Position(index[1], ky);
      const int64_t x = window.x.Position(index[2], kx);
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
    for (Walk<0> at(op.output().shape, {}); at; ++at) {
      if (at.index()[3] == 0) NNRT_RETURN_IF_ERROR(op.CheckStop());
      op.Out<T>()[at.position()] =
          static_cast<T>(Activate(fuse, ConvolveAt<T>(op, window, at.index())));
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_CONV2D, Domain::kWeighted, Conv},
    {OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE, Domain::kWeighted, Conv},
};

}  // namespace

Kernels ConvKernels() { return kKernels; }

}  // namespace nnrt::reference
