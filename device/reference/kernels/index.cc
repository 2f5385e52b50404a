#include "ops/shape/index.h"

#include <algorithm>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

absl::Status Gather(const KernelContext& op) {
  const TensorView& x = op.input(0);
  const TensorView& indices = op.input(1);
  const AroundAxis split(x.shape, op.input(2).Int(0));
  auto* to = op.Out<std::byte>();
  for (int64_t outer = 0; outer < split.outer; ++outer) {
    for (int64_t i = 0, count = indices.size(); i < count; ++i) {
      const int64_t index = indices.Int(i);
      if (index < -split.extent || index >= split.extent) {
        return op.InputError(1,
                             absl::StrCat("indices in [", -split.extent, ", ",
                                          split.extent - 1, "]"),
                             absl::StrCat(index));
      }
      const int64_t row =
          outer * split.extent + (index < 0 ? index + split.extent : index);
      to =
          std::copy(x.At(row * split.inner), x.At((row + 1) * split.inner), to);
    }
  }
  return absl::OkStatus();
}

absl::Status NonZero(const KernelContext& op) {
  const TensorView& x = op.input(0);
  int64_t count = 0;
  for (int64_t i = 0, size = x.size(); i < size; ++i)
    count += x.Real(i) != 0 ? 1 : 0;
  NNRT_RETURN_IF_ERROR(op.AllocateOutput(0, {x.shape.rank(), count}));
  int64_t column = 0;
  for (Walk<0> at(x.shape, {}); at; ++at) {
    if (x.Real(at.position()) == 0) continue;
    for (int axis = 0; axis < x.shape.rank(); ++axis) {
      op.Out<int64_t>()[axis * count + column] = at.index()[axis];
    }
    ++column;
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_GATHER, Domain::kBytes, Gather},
    {kOpNonZero, Domain::kRaw, NonZero},
};

}  // namespace

Kernels IndexKernels() { return kKernels; }

}  // namespace nnrt::reference
