// Functions of two elements. The inputs have one type, and broadcast.
#ifndef NNRT_OPS_ELEMENTWISE_BINARY_H_
#define NNRT_OPS_ELEMENTWISE_BINARY_H_

#include "ops/op_builder.h"

namespace nnrt {

constexpr Signature Binary(OpType type, const char* name, const char* summary,
                           decltype(Signature::params) params = {},
                           TypeSet types = kNumbers) {
  return {type,        name,
          summary,     {In("a", types), In("b", types).TypeOf(0)},
          {Out("y")},  params,
          kElementwise};
}

struct ArithmeticAttrs {
  Fuse activation = Fuse::kNone;
};

class AddBuilder final : public Builder<AddBuilder, ArithmeticAttrs> {
 public:
  static constexpr Signature kSignature = Binary(
      OH_NN_OPS_ADD, "Add", "a + b.",
      {FuseParam<&Attrs::activation>(OH_NN_ADD_ACTIVATIONTYPE).AnyCount()});
};

class SubBuilder final : public Builder<SubBuilder, ArithmeticAttrs> {
 public:
  static constexpr Signature kSignature =
      Binary(OH_NN_OPS_SUB, "Sub", "a - b.",
             {FuseParam<&Attrs::activation>(OH_NN_SUB_ACTIVATIONTYPE)});
};

class MulBuilder final : public Builder<MulBuilder, ArithmeticAttrs> {
 public:
  static constexpr Signature kSignature =
      Binary(OH_NN_OPS_MUL, "Mul", "a * b.",
             {FuseParam<&Attrs::activation>(OH_NN_MUL_ACTIVATION_TYPE)});
};

class DivBuilder final : public Builder<DivBuilder, ArithmeticAttrs> {
 public:
  static constexpr Signature kSignature =
      Binary(OH_NN_OPS_DIV, "Div",
             "a / b. Integers truncate, and a zero divisor fails the run.",
             {FuseParam<&Attrs::activation>(OH_NN_DIV_ACTIVATIONTYPE)});
};

class MaximumBuilder final : public Builder<MaximumBuilder> {
 public:
  static constexpr Signature kSignature =
      Binary(OH_NN_OPS_MAXIMUM, "Maximum", "max(a, b); NaN if either is.");
};

class MinimumBuilder final : public Builder<MinimumBuilder> {
 public:
  static constexpr Signature kSignature =
      Binary(OH_NN_OPS_MINIMUM, "Minimum", "min(a, b); NaN if either is.");
};

class SquaredDifferenceBuilder final
    : public Builder<SquaredDifferenceBuilder> {
 public:
  static constexpr Signature kSignature =
      Binary(OH_NN_OPS_SQUARED_DIFFERENCE, "SquaredDifference",
             "(a - b) squared.", {}, kAnyType);
};

enum class EltwiseMode : int8_t { kProduct, kSum, kMaximum, kUnknown };
struct EltwiseAttrs {
  EltwiseMode mode = EltwiseMode::kProduct;
};
class EltwiseBuilder final : public Builder<EltwiseBuilder, EltwiseAttrs> {
 public:
  static constexpr Signature kSignature =
      Binary(OH_NN_OPS_ELTWISE, "Eltwise",
             "By `mode`: 0 is a * b, 1 is a + b, 2 is max(a, b).",
             {Param<&Attrs::mode>("mode", OH_NN_ELTWISE_MODE).UpTo(3)});

  absl::Status Infer(const OpView& op) const override;
};

struct PowAttrs {
  float scale = 1;
  float shift = 0;
};
class PowBuilder final : public Builder<PowBuilder, PowAttrs> {
 public:
  static constexpr Signature kSignature =
      Binary(OH_NN_OPS_POW, "Pow", "(scale * a + shift) to the power b.",
             {Param<&Attrs::scale>("scale", OH_NN_POW_SCALE),
              Param<&Attrs::shift>("shift", OH_NN_POW_SHIFT)});
};

struct ModAttrs {
  bool floored = false;
};
class ModBuilder final : public Builder<ModBuilder, ModAttrs> {
 public:
  static constexpr Signature kSignature = Binary(
      OH_NN_OPS_MOD, "Mod",
      "The remainder of a / b, with the sign of a, or of b if `floored`.",
      {Extension<&Attrs::floored>("floored")});
};

using BinaryOps =
    OpList<AddBuilder, SubBuilder, MulBuilder, DivBuilder, MaximumBuilder,
           MinimumBuilder, SquaredDifferenceBuilder, EltwiseBuilder, PowBuilder,
           ModBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_ELEMENTWISE_BINARY_H_
