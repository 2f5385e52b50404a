#include "ops/elementwise/functions.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "device/reference/elements.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

float RoundToBfloat16(float x) {
  const auto bits = std::bit_cast<uint32_t>(x);
  const uint32_t tie_to_even = 0x7fff + (bits >> 16 & 1);
  return std::isnan(x) ? x
                       : std::bit_cast<float>((bits + tie_to_even) & ~0xffffU);
}

double Evaluate(const RealFunctionAttrs& attrs, double x) {
  switch (attrs.function) {
    case RealFunction::kTan:
      return std::tan(x);
    case RealFunction::kAsin:
      return std::asin(x);
    case RealFunction::kAcos:
      return std::acos(x);
    case RealFunction::kAtan:
      return std::atan(x);
    case RealFunction::kSinh:
      return std::sinh(x);
    case RealFunction::kCosh:
      return std::cosh(x);
    case RealFunction::kAsinh:
      return std::asinh(x);
    case RealFunction::kAcosh:
      return std::acosh(x);
    case RealFunction::kAtanh:
      return std::atanh(x);
    case RealFunction::kSoftplus:
      return std::max(x, 0.0) + std::log1p(std::exp(-std::abs(x)));
    case RealFunction::kElu:
      return x < 0 ? attrs.alpha * std::expm1(x) : x;
    case RealFunction::kExpm1:
      return std::expm1(x);
    case RealFunction::kLog1p:
      return std::log1p(x);
    case RealFunction::kRoundToBfloat16:
      return RoundToBfloat16(static_cast<float>(x));
    case RealFunction::kCelu:
      break;
  }
  return x < 0 ? attrs.alpha * std::expm1(x / attrs.alpha) : x;
}

absl::Status MapFunction(const KernelContext& op) {
  const auto& attrs = op.attrs<RealFunctionAttrs>();
  return ForFloats(op.input(0).type, [&]<typename T>() {
    return MapAs<T>(op,
                    [&](T x) { return static_cast<T>(Evaluate(attrs, x)); });
  });
}

uint64_t Combine(BitFunction function, bool is_signed, uint64_t a, uint64_t b) {
  constexpr uint64_t kBits = 64;
  switch (function) {
    case BitFunction::kAnd:
      return a & b;
    case BitFunction::kOr:
      return a | b;
    case BitFunction::kXor:
      return a ^ b;
    case BitFunction::kShiftLeft:
      return b < kBits ? a << b : 0;
    case BitFunction::kShiftRight:
      break;
  }
  const uint64_t sign = is_signed ? -(a >> (kBits - 1)) : 0;
  return b < kBits ? ((a ^ sign) >> b) ^ sign : sign;
}

absl::Status Bitwise(const KernelContext& op) {
  const BitFunction function = op.attrs<BitwiseAttrs>().function;
  const bool is_signed = op.input(0).type == DataType::kInt64;
  return ZipAs<uint64_t>(op, [=](uint64_t a, uint64_t b) {
    return Combine(function, is_signed, a, b);
  });
}

constexpr Kernel kKernels[] = {
    {kOpRealFunction, Domain::kMath, MapFunction},
    {kOpBitwise, Domain::kMath, Bitwise},
    {kOpBitCast, Domain::kRaw, CopyBytes},
};

}  // namespace

Kernels FunctionKernels() { return kKernels; }

}  // namespace nnrt::reference
