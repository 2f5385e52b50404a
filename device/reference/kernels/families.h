// Each file in this folder lists the kernels of one family of operators.
// Operators that only reshape or select need none.
#ifndef NNRT_DEVICE_REFERENCE_KERNELS_FAMILIES_H_
#define NNRT_DEVICE_REFERENCE_KERNELS_FAMILIES_H_

#include "device/reference/kernel.h"

namespace nnrt::reference {

Kernels BinaryKernels();
Kernels ConcatKernels();
Kernels ControlFlowKernels();
Kernels ConvKernels();
Kernels ConvertKernels();
Kernels GenerateKernels();
Kernels IndexKernels();
Kernels MatMulKernels();
Kernels NormKernels();
Kernels PoolKernels();
Kernels ReduceKernels();
Kernels UnaryKernels();

// clang-format off
inline constexpr Kernels (*kFamilies[])() = {
    BinaryKernels,
    ConcatKernels,
    ControlFlowKernels,
    ConvKernels,
    ConvertKernels,
    GenerateKernels,
    IndexKernels,
    MatMulKernels,
    NormKernels,
    PoolKernels,
    ReduceKernels,
    UnaryKernels,
};
// clang-format on

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_KERNELS_FAMILIES_H_
