#include "ops/nn/resize.h"

#include <algorithm>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

double SourcePosition(Coordinates coordinates, double index, double in,
                      double out) {
  if (coordinates == Coordinates::kAsymmetric) return index * in / out;
  if (coordinates == Coordinates::kAlignCorners) {
    return out == 1 ? 0 : index * (in - 1) / (out - 1);
  }
  return std::max((index + 0.5) * in / out - 0.5, 0.0);
}

// The two inputs that an output lies between on one axis.
struct Neighbours {
  Neighbours(const KernelContext& op, int axis, int64_t index) {
    const int64_t extent = op.shape(0)[axis];
    const double position =
        SourcePosition(op.attrs<ResizeBilinearAttrs>().coordinates,
                       static_cast<double>(index), static_cast<double>(extent),
                       static_cast<double>(op.output().shape[axis]));
    low = std::min(static_cast<int64_t>(position), extent - 1);
    high = std::min(low + 1, extent - 1);
    fraction = position - static_cast<double>(low);
  }

  double Blend(double at_low, double at_high) const {
    return (1 - fraction) * at_low + fraction * at_high;
  }

  int64_t low;
  int64_t high;
  double fraction;
};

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
