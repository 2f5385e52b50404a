// Linear algebra beyond the matrix product.
#ifndef NNRT_OPS_NN_ALGEBRA_H_
#define NNRT_OPS_NN_ALGEBRA_H_

#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

struct FourierAttrs {
  bool inverse = false;
  // The signal is real, and the spectrum holds only its first half.
  bool onesided = false;
};

class FourierBuilder final : public Builder<FourierBuilder, FourierAttrs> {
 public:
  enum Input : uint8_t { kX, kAxis, kLength };

  static constexpr Signature kSignature = {
      .type = kOpFourier,
      .name = "Fourier",
      .summary =
          "The discrete Fourier transform along an axis of x, cut or padded to "
          "`length`. The last axis holds a real part, and maybe an imaginary "
          "one.",
      .inputs = {In("x", kFloats), In("axis", kIndices),
                 In("length", kIndices).Optional()},
      .outputs = {Out("y")},
      .params = {Extension<&Attrs::inverse>("inverse"),
                 Extension<&Attrs::onesided>("onesided")}};

  // The signal's, or kDynamic. `extent` is that of the transformed axis.
  static int64_t Length(const OpView& op, int64_t extent);
  absl::Status Infer(const OpView& op) const override;
};

class DeterminantBuilder final : public Builder<DeterminantBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpDeterminant,
      .name = "Determinant",
      .summary = "The determinant of each matrix of x [.., M, M].",
      .inputs = {In("x", kFloats)},
      .outputs = {Out("y")}};

  absl::Status Infer(const OpView& op) const override;
};

using AlgebraOps = OpList<FourierBuilder, DeterminantBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_NN_ALGEBRA_H_
