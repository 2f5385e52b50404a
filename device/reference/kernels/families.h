// Each file in this folder lists the kernels of one family of operators.
// Operators that only reshape or select need none.
#ifndef NNRT_DEVICE_REFERENCE_KERNELS_FAMILIES_H_
#define NNRT_DEVICE_REFERENCE_KERNELS_FAMILIES_H_

#include "device/reference/kernel.h"

namespace nnrt::reference {

Kernels AffineKernels();
Kernels AlgebraKernels();
Kernels AxesKernels();
Kernels BinaryKernels();
Kernels BlockKernels();
Kernels ChooseKernels();
Kernels CompareKernels();
Kernels ConcatKernels();
Kernels ControlFlowKernels();
Kernels ConvKernels();
Kernels ConvertKernels();
Kernels DetectionKernels();
Kernels FunctionKernels();
Kernels GenerateKernels();
Kernels IndexKernels();
Kernels LargestKernels();
Kernels MatMulKernels();
Kernels NarrowKernels();
Kernels NormKernels();
Kernels PadKernels();
Kernels PatchKernels();
Kernels PoolKernels();
Kernels QuantizeKernels();
Kernels RecurrentKernels();
Kernels ReduceKernels();
Kernels ResampleKernels();
Kernels ResizeKernels();
Kernels SampleKernels();
Kernels ScatterKernels();
Kernels SequenceKernels();
Kernels RandomKernels();
Kernels SeriesKernels();
Kernels SuppressionKernels();
Kernels TransformerKernels();
Kernels UnaryKernels();
Kernels UniqueKernels();

// clang-format off
inline constexpr Kernels (*kFamilies[])() = {
    AffineKernels,
    AlgebraKernels,
    AxesKernels,
    BinaryKernels,
    BlockKernels,
    ChooseKernels,
    CompareKernels,
    ConcatKernels,
    ControlFlowKernels,
    ConvKernels,
    ConvertKernels,
    DetectionKernels,
    FunctionKernels,
    GenerateKernels,
    IndexKernels,
    LargestKernels,
    MatMulKernels,
    NarrowKernels,
    NormKernels,
    PadKernels,
    PatchKernels,
    PoolKernels,
    QuantizeKernels,
    RecurrentKernels,
    ReduceKernels,
    ResampleKernels,
    ResizeKernels,
    SampleKernels,
    ScatterKernels,
    SequenceKernels,
    RandomKernels,
    SeriesKernels,
    SuppressionKernels,
    TransformerKernels,
    UnaryKernels,
    UniqueKernels,
};
// clang-format on

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_KERNELS_FAMILIES_H_
