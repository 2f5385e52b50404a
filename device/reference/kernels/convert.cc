#include "device/reference/domain.h"
#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

absl::Status Cast(const KernelContext& op) {
  const TensorView& x = op.input(0);
  ConvertElements(x.type, x.data, op.output().type, op.output().data, x.size());
  return absl::OkStatus();
}

absl::Status QuantDTypeCast(const KernelContext& op) {
  const OpBuilder& builder = BuilderOf(op.node());
  NNRT_ASSIGN_OR_RETURN(const auto reals,
                        op.Scratch<double>(op.input(0).size()));
  Dequantize(op.input(0), builder.ChannelAxis(op, 0), reals.data());
  Quantize(reals.data(), builder.ChannelAxis(op, 1), op.output());
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_CAST, Domain::kRaw, Cast},
    {OH_NN_OPS_QUANT_DTYPE_CAST, Domain::kRaw, QuantDTypeCast},
};

}  // namespace

Kernels ConvertKernels() { return kKernels; }

}  // namespace nnrt::reference
