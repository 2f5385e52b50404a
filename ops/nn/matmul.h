// Matrix products.
#ifndef NNRT_OPS_NN_MATMUL_H_
#define NNRT_OPS_NN_MATMUL_H_

#include <optional>

#include "ops/nn/weighted.h"

namespace nnrt {

struct MatMulAttrs {
  bool transpose_a = false;
  bool transpose_b = false;
  Fuse activation = Fuse::kNone;
  // NumPy's rule for an operand of rank 1: a row on the left, a column on the
  // right, and the added axis is dropped from the result.
  bool numpy_vectors = false;
};

class MatMulBuilder final : public Builder<MatMulBuilder, MatMulAttrs> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_MATMUL,
      .name = "MatMul",
      .summary =
          "a [.., M, K] times b [.., K, N]; the leading axes broadcast. "
          "b alone may be quantised.",
      .inputs = {In("a", kNumbers), In("b", kNumbers)},
      .outputs = {Out("y")},
      .params = {
          Param<&Attrs::transpose_a>("transpose_a", OH_NN_MATMUL_TRANSPOSE_A),
          Param<&Attrs::transpose_b>("transpose_b", OH_NN_MATMUL_TRANSPOSE_B),
          FuseParam<&Attrs::activation>(OH_NN_MATMUL_ACTIVATION_TYPE),
          Extension<&Attrs::numpy_vectors>("numpy_vectors")}};

  absl::Status Infer(const OpView& op) const override;
  int ChannelAxis(const OpView& op, int operand) const override;
};

// An operand of MatMul as a stack of matrices, after any transpose.
struct MatrixStack {
  Shape batch;
  Dims batch_strides;
  int64_t rows = 1;
  int64_t columns = 1;
  int64_t row_stride = 0;
  int64_t column_stride = 0;
};

// `strides` are those of input `operand`, which has rank 1 or more.
MatrixStack MatMulOperand(const OpView& op, int operand, const Dims& strides);

struct FullConnectionAttrs {
  std::optional<bool> has_bias;
  std::optional<bool> use_axis;
  std::optional<int64_t> axis;
  Fuse activation = Fuse::kNone;
};

class FullConnectionBuilder final
    : public Builder<FullConnectionBuilder, FullConnectionAttrs,
                     WeightedBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = OH_NN_OPS_FULL_CONNECTION,
      .name = "FullConnection",
      .summary =
          "x, seen as rows of K, times the transpose of weight [O, K], plus "
          "the bias.",
      .inputs = {In("x", kReals), In("weight", kReals),
                 In("bias", kBiases).Optional()},
      .outputs = {Out("y")},
      .params =
          {Param<&Attrs::has_bias>("has_bias", OH_NN_FULL_CONNECTION_HAS_BIAS),
           Param<&Attrs::use_axis>("use_axis", OH_NN_FULL_CONNECTION_USE_AXIS),
           Param<&Attrs::axis>("axis", OH_NN_FULL_CONNECTION_AXIS),
           FuseParam<&Attrs::activation>(OH_NN_FULL_CONNECTION_ACTIVATIONTYPE)},
      .traits = kCountsInputsLate};

  // A third input is added unless `has_bias` is given as false.
  static bool AddsBias(const OpView& op);
  absl::Status Infer(const OpView& op) const override;

 private:
  absl::Status Check(const Operands& operands) const override;
};

using MatMulOps = OpList<MatMulBuilder, FullConnectionBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_MATMUL_H_
