// The operands of MatMul, read in place through their strides.
#ifndef NNRT_DEVICE_CPU_OPERATORS_MATRICES_H_
#define NNRT_DEVICE_CPU_OPERATORS_MATRICES_H_

#include "device/cpu/planner.h"
#include "ops/nn/matmul.h"

namespace nnrt::cpu {

// [.., rows, columns], after any transpose.
inline Strided ReadMatrices(Planner& planner, const OpView& op, int operand) {
  Strided value = planner.Read(op.node().inputs[operand]);
  MatrixStack stack = MatMulOperand(op, operand, value.strides);
  value.shape = stack.batch.Append({stack.rows, stack.columns});
  value.strides = stack.batch_strides;
  value.strides.insert(value.strides.end(),
                       {stack.row_stride, stack.column_stride});
  return value;
}

inline Strided WithDenseRows(Planner& planner, const Strided& value) {
  return value.HasDenseRows() ? value : planner.Densify(value);
}

inline Shape BatchOf(const Strided& matrices) {
  return matrices.shape.Slice(0, matrices.shape.rank() - 2);
}

// A stack of matrices, broadcast to `batch`.
struct Matrices {
  Matrices(const Strided& value, const Shape& whole_batch)
      : ref(value.ref),
        batch(whole_batch.dims()),
        batch_strides(BroadcastStrides(BatchOf(value), value.strides,
                                       whole_batch.rank())),
        rows(value.shape.dims().end()[-2]),
        columns(value.shape.back()),
        row_stride(value.strides.end()[-2]),
        column_stride(value.strides.back()) {}

  template <typename T = float>
  T* Get(const Frame& frame, int64_t matrix) const {
    return frame.Get<T>(ref) +
           OffsetOf(matrix, batch, batch_strides, batch.size());
  }

  Ref ref;
  Dims batch;
  Dims batch_strides;
  int64_t rows;
  int64_t columns;
  int64_t row_stride;
  int64_t column_stride;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_MATRICES_H_
