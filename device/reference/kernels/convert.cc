#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

absl::Status Cast(const KernelContext& op) {
  const TensorView& x = op.input(0);
  ConvertElements(x.type, x.data, op.output().type, op.output().data, x.size());
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {{OH_NN_OPS_CAST, Domain::kRaw, Cast}};

}  // namespace

Kernels ConvertKernels() { return kKernels; }

}  // namespace nnrt::reference
