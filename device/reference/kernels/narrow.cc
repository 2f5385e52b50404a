#include <numeric>

#include "device/reference/kernels/families.h"
#include "device/reference/pace.h"
#include "ops/nn/narrow.h"

namespace nnrt::reference {

namespace {

absl::Status BlockMatMul(const KernelContext& op) {
  const NarrowMatrix matrix(op);
  const int64_t depth = matrix.depth();
  const int64_t size = op.output().size();
  NNRT_ASSIGN_OR_RETURN(const auto weights, op.Scratch<float>(depth));
  Pace pace(op);
  for (int64_t row = 0; row < matrix.rows() && size > 0; ++row) {
    matrix.DecodeRow(row, weights.data());
    for (int64_t i = row; i < size; i += matrix.rows()) {
      NNRT_RETURN_IF_ERROR(pace.Step(depth + 1));
      op.Out<float>()[i] = static_cast<float>(std::inner_product(
          weights.begin(), weights.end(),
          op.In<float>(0) + i / matrix.rows() * depth, 0.0, std::plus<>(),
          std::multiplies<double>()));  // NOLINT(*-transparent-functors)
    }
  }
  return absl::OkStatus();
}

absl::Status BlockGather(const KernelContext& op) {
  const NarrowMatrix matrix(op);
  const int64_t rows = matrix.rows();
  Pace pace(op);
  for (int64_t i = 0, count = op.input(0).size(); i < count; ++i) {
    const int64_t index = op.input(0).Int(i);
    NNRT_RETURN_IF_ERROR(CheckInRange("indices", index, -rows, rows - 1));
    NNRT_RETURN_IF_ERROR(pace.Step(matrix.depth() + 1));
    matrix.DecodeRow(index < 0 ? index + rows : index,
                     op.Out<float>() + i * matrix.depth());
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {kOpBlockMatMul, Domain::kRaw, BlockMatMul},
    {kOpBlockGather, Domain::kRaw, BlockGather},
};

}  // namespace

Kernels NarrowKernels() { return kKernels; }

}  // namespace nnrt::reference
