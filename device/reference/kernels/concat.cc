#include "ops/shape/concat.h"

#include <algorithm>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

absl::Status Concat(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const int64_t rows =
      AroundAxis(op.output().shape, op.attrs<ConcatAttrs>().axis).outer;
  auto* to = op.Out<std::byte>();
  for (int64_t row = 0; row < rows; ++row) {
    for (const TensorView& input : op.inputs()) {
      const int64_t width = input.size() / rows;
      to = std::copy(input.At(row * width), input.At((row + 1) * width), to);
    }
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {{OH_NN_OPS_CONCAT, Domain::kBytes, Concat}};

}  // namespace

Kernels ConcatKernels() { return kKernels; }

}  // namespace nnrt::reference
