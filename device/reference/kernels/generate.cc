#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

absl::Status ShapeOf(const KernelContext& op) {
  ConvertElements(DataType::kInt64, op.shape(0).dims().data(), op.output().type,
                  op.output().data, op.shape(0).rank());
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {{OH_NN_OPS_SHAPE, Domain::kRaw, ShapeOf}};

}  // namespace

Kernels GenerateKernels() { return kKernels; }

}  // namespace nnrt::reference
