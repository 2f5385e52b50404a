#include "ops/nn/matmul.h"

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

template <typename T>
Wide<T> Dot(const T* a, int64_t a_stride, const T* b, int64_t b_stride,
            int64_t depth) {
  Wide<T> sum = 0;
  for (int64_t k = 0; k < depth; ++k) {
    sum += static_cast<Wide<T>>(a[k * a_stride]) *
           static_cast<Wide<T>>(b[k * b_stride]);
  }
  return sum;
}

absl::Status MatMul(const KernelContext& op) {
  const MatrixStack a = MatMulOperand(op, 0, DenseStrides(op.shape(0)));
  const MatrixStack b = MatMulOperand(op, 1, DenseStrides(op.shape(1)));
  Shape shape = *Broadcast(a.batch, b.batch);
  Dims a_strides = BroadcastStrides(a.batch, a.batch_strides, shape.rank());
  Dims b_strides = BroadcastStrides(b.batch, b.batch_strides, shape.rank());
  shape.Append({a.rows, b.columns});
  a_strides.insert(a_strides.end(), {a.row_stride, 0});
  b_strides.insert(b_strides.end(), {0, b.column_stride});
  const Fuse fuse = op.attrs<MatMulAttrs>().activation;
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    return WalkInParallel<2>(
        op, shape, {a_strides, b_strides}, static_cast<double>(a.columns),
        [&](const Walk<2>& at) {
          const auto sum = Dot(op.In<T>(0) + at[0], a.column_stride,
                               op.In<T>(1) + at[1], b.row_stride, a.columns);
          op.Out<T>()[at.position()] = Activate(fuse, static_cast<T>(sum));
        });
  });
}

absl::Status FullConnection(const KernelContext& op) {
  const int64_t units = op.shape(1)[0];
  const int64_t depth = op.shape(1)[1];
  const bool adds_bias = FullConnectionBuilder::AddsBias(op);
  const Fuse fuse = op.attrs<FullConnectionAttrs>().activation;
  return ForFloats(op.input(0).type, [&]<typename T>() {
    return CountInParallel(
        op, op.output().size(), static_cast<double>(depth), [&](int64_t i) {
          const int64_t unit = i % units;
          const double sum = Dot(op.In<T>(0) + i / units * depth, 1,
                                 op.In<T>(1) + unit * depth, 1, depth);
          op.Out<T>()[i] = static_cast<T>(
              Activate(fuse, adds_bias ? sum + op.In<T>(2)[unit] : sum));
        });
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_MATMUL, Domain::kMath, MatMul},
    {OH_NN_OPS_FULL_CONNECTION, Domain::kWeighted, FullConnection},
};

}  // namespace

Kernels MatMulKernels() { return kKernels; }

}  // namespace nnrt::reference
