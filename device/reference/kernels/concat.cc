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
  NNRT_ASSIGN_OR_RETURN(const auto widths,
                        op.Scratch<int64_t>(op.num_inputs()));
  for (int i = 0; i < op.num_inputs(); ++i) {
    widths[i] = static_cast<int64_t>(op.input(i).bytes()) / rows;
  }
  auto* to = op.Out<std::byte>();
  for (int64_t row = 0; row < rows; ++row) {
    for (int i = 0; i < op.num_inputs(); ++i) {
      to = std::copy_n(op.In<std::byte>(i) + row * widths[i], widths[i], to);
    }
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
