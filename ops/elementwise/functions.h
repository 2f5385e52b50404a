// Extensions: the functions of elements that OpenHarmony has no operator for.
#ifndef NNRT_OPS_ELEMENTWISE_FUNCTIONS_H_
#define NNRT_OPS_ELEMENTWISE_FUNCTIONS_H_

#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/extension_types.h"

namespace nnrt {

// Model files store the values of these enums.
enum class RealFunction : int8_t {
  kTan,
  kAsin,
  kAcos,
  kAtan,
  kSinh,
  kCosh,
  kAsinh,
  kAcosh,
  kAtanh,
  kSoftplus,
  kElu,
  kCelu,
  kExpm1,
  kLog1p,
  kRoundToBfloat16
};
enum class BitFunction : int8_t { kAnd, kOr, kXor, kShiftLeft, kShiftRight };

struct RealFunctionAttrs {
  RealFunction function = RealFunction::kTan;
  float alpha = 1;
};
class RealFunctionBuilder final
    : public Builder<RealFunctionBuilder, RealFunctionAttrs> {
 public:
  static constexpr Signature kSignature =
      Unary(kOpRealFunction, "RealFunction",
            "By `function`, from 0: tan, asin, acos, atan, sinh, cosh, asinh, "
            "acosh, atanh, softplus, ELU and CELU with `alpha`, exp(x) - 1, "
            "log(1 + x), and the nearest bfloat16.",
            kReals,
            {Extension<&Attrs::function>("function")
                 .UpTo(static_cast<int8_t>(RealFunction::kRoundToBfloat16)),
             Extension<&Attrs::alpha>("alpha")});
};

struct BitwiseAttrs {
  BitFunction function = BitFunction::kAnd;
};
class BitwiseBuilder final : public Builder<BitwiseBuilder, BitwiseAttrs> {
 public:
  static constexpr Signature kSignature =
      Binary(kOpBitwise, "Bitwise",
             "By `function`, from 0: a and b, a or b, a xor b, a shifted left "
             "by b bits, and right.",
             {Extension<&Attrs::function>("function")
                  .UpTo(static_cast<int8_t>(BitFunction::kShiftRight))},
             kIntegers);

  absl::Status Infer(const OpView& op) const override;
};

class BitCastBuilder final : public Builder<BitCastBuilder> {
 public:
  static constexpr Signature kSignature = {
      .type = kOpBitCast,
      .name = "BitCast",
      .summary =
          "The bits of x, read as the output's type, which has the same size.",
      .inputs = {In("x")},
      .outputs = {Out("y").Declared(kFloats | kIntegers)},
      .traits = kElementwise};

  absl::Status Infer(const OpView& op) const override;
};

using FunctionOps = OpList<RealFunctionBuilder, BitwiseBuilder, BitCastBuilder>;

}  // namespace nnrt

#endif  // NNRT_OPS_ELEMENTWISE_FUNCTIONS_H_
