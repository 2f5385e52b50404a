#include "ops/elementwise/choose.h"

#include <cstring>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

absl::Status Choose(const KernelContext& op) {
  const TensorView& y = op.output();
  Shape condition = op.shape(0);
  if (ChoosesAlongFirstAxis(op)) condition.dims().resize(y.shape.rank(), 1);
  Pace pace(op);
  for (Walk<3> at(y.shape, {StridesAs(condition, y.shape),
                            StridesAs(op.shape(1), y.shape),
                            StridesAs(op.shape(2), y.shape)});
       at; ++at) {
    NNRT_RETURN_IF_ERROR(pace.Step());
    const int chosen = op.In<uint8_t>(0)[at[0]] != 0 ? 1 : 2;
    std::memcpy(y.At(at.position()), op.input(chosen).At(at[chosen]),
                SizeOf(y.type));
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_WHERE, Domain::kBytes, Choose},
    {OH_NN_OPS_SELECT, Domain::kBytes, Choose},
};

}  // namespace

Kernels ChooseKernels() { return kKernels; }

}  // namespace nnrt::reference
