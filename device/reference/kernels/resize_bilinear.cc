#include "ops/nn/resize_bilinear.h"

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

absl::Status ResizeBilinear(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const Dims strides = DenseStrides(op.shape(0));
  const int64_t channels = op.shape(0).back();
  return ForFloats(op.input(0).type, [&]<typename T>() {
    T* to = op.Out<T>();
    for (Walk<0> at(op.output().shape.Slice(0, 3), {}); at; ++at) {
      const Dims& index = at.index();
      if (index[2] == 0) NNRT_RETURN_IF_ERROR(op.CheckStop());
      const Neighbours y(op, 1, index[1]);
      const Neighbours x(op, 2, index[2]);
      const T* top = op.In<T>(0) + index[0] * strides[0] + y.low * strides[1];
      const T* bottom = top + (y.high - y.low) * strides[1];
      for (int64_t c = 0; c < channels; ++c) {
        const int64_t left = x.low * channels + c;
        const int64_t right = x.high * channels + c;
        *to++ = static_cast<T>(y.Blend(x.Blend(top[left], top[right]),
                                       x.Blend(bottom[left], bottom[right])));
      }
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_RESIZE_BILINEAR, Domain::kMath, ResizeBilinear}};

}  // namespace

Kernels ResizeKernels() { return kKernels; }

}  // namespace nnrt::reference
