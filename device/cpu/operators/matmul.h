#ifndef NNRT_DEVICE_CPU_OPERATORS_MATMUL_H_
#define NNRT_DEVICE_CPU_OPERATORS_MATMUL_H_

#include "device/cpu/operators/gemm.h"

namespace nnrt::cpu {

// As [rows, depth], with dense rows.
Strided AsRows(Planner& planner, const Strided& value, int64_t rows,
               int64_t depth);

// All rows of the node's first input meet the same packed matrix.
void LowerOneProduct(Planner& planner, const OpView& op,
                     const PackedMatrix& packed, Packing packing);

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_MATMUL_H_
