#include "ops/shape/concat.h"

#include <algorithm>

#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

// The output is a row of each input in turn; a row holds the axes from the
// joined one on.
absl::Status Join(const KernelContext& op) {
  if (op.output().size() == 0) return absl::OkStatus();
  const int rank =
      op.shape(0).rank() + (op.node().type() == OH_NN_OPS_STACK ? 1 : 0);
  const auto axis = static_cast<int>(op.attrs<ConcatAttrs>().axis);
  const int64_t rows = op.shape(0).Product(0, axis < 0 ? axis + rank : axis);
  const int64_t stride = static_cast<int64_t>(op.output().bytes()) / rows;
  auto* to = op.Out<std::byte>();
  for (const TensorView& input : op.inputs()) {
    NNRT_RETURN_IF_ERROR(op.CheckStop());
    const int64_t width = static_cast<int64_t>(input.bytes()) / rows;
    for (int64_t row = 0; row < rows && width > 0; ++row) {
      std::copy_n(input.As<std::byte>() + row * width, width,
                  to + row * stride);
    }
    to += width;
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_CONCAT, Domain::kBytes, Join},
    {OH_NN_OPS_STACK, Domain::kBytes, Join},
};

}  // namespace

Kernels ConcatKernels() { return kKernels; }

}  // namespace nnrt::reference
