// BiasAdd runs on the kernel of Add.
#include "ops/elementwise/affine.h"

#include "device/reference/elements.h"
#include "device/reference/kernels/families.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

absl::Status Scale(const KernelContext& op) {
  const auto& attrs = op.attrs<ScaleAttrs>();
  NNRT_ASSIGN_OR_RETURN(const int first, FirstWeightAxis(op, attrs.axis));
  const Shape& shape = op.shape(0);
  const int64_t run = shape.Product(first + op.shape(1).rank(), shape.rank());
  const int64_t weights = op.input(1).size();
  return ForFloats(op.input(0).type, [&]<typename T>() {
    Pace pace(op);
    for (int64_t i = 0, size = op.output().size(); i < size; ++i) {
      NNRT_RETURN_IF_ERROR(pace.Step());
      const int64_t weight = i / run % weights;
      const double y =
          double{op.In<T>(0)[i]} * op.In<T>(1)[weight] + op.In<T>(2)[weight];
      op.Out<T>()[i] = static_cast<T>(Activate(attrs.activation, y));
    }
    return absl::OkStatus();
  });
}

absl::Status PRelu(const KernelContext& op) {
  return ForFloats(op.input(0).type, [&]<typename T>() {
    return ZipAs<T>(op, [](T x, T weight) { return x > 0 ? x : weight * x; });
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_SCALE, Domain::kMath, Scale},
    {OH_NN_OPS_PRELU, Domain::kMath, PRelu},
};

}  // namespace

Kernels AffineKernels() { return kKernels; }

}  // namespace nnrt::reference
