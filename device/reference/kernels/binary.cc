#include "ops/elementwise/binary.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "device/reference/elements.h"
#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

// y = function(a, b), for any number type.
template <typename Function>
absl::Status Zip(const KernelContext& op, const Function& function) {
  return ForNumbers(op.input(0).type,
                    [&]<typename T>() { return ZipAs<T>(op, function); });
}

// As a separate Relu would: after an integer has wrapped.
template <typename T>
void ActivateOutput(const KernelContext& op, Fuse fuse) {
  const StoredType stored(op);
  for (T& y : absl::MakeSpan(op.Out<T>(), op.output().size())) {
    y = Activate(fuse, stored.Wrap(y));
  }
}

template <absl::Status (*kKernel)(const KernelContext&)>
absl::Status Fused(const KernelContext& op) {
  NNRT_RETURN_IF_ERROR(kKernel(op));
  const Fuse fuse = op.attrs<ArithmeticAttrs>().activation;
  return ForNumbers(op.output().type, [&]<typename T>() {
    if (fuse != Fuse::kNone) ActivateOutput<T>(op, fuse);
    return absl::OkStatus();
  });
}

template <typename Operator>
absl::Status Arithmetic(const KernelContext& op) {
  return Zip(op, []<typename T>(T a, T b) {
    return static_cast<T>(
        Operator()(static_cast<Wide<T>>(a), static_cast<Wide<T>>(b)));
  });
}

constexpr auto kAdd = Arithmetic<std::plus<>>;
constexpr auto kSub = Arithmetic<std::minus<>>;
constexpr auto kMul = Arithmetic<std::multiplies<>>;

absl::Status CheckDivisor(const KernelContext& op) {
  if (IsFloat(op.input(1).type) || op.output().size() == 0) {
    return absl::OkStatus();
  }
  const auto* divisors = op.In<int64_t>(1);
  if (std::count(divisors, divisors + op.input(1).size(), 0) == 0) {
    return absl::OkStatus();
  }
  return op.InputError(1, "no integer division by zero", "a divisor of 0");
}

// The least integer divided by -1 would trap.
template <typename T>
constexpr bool IsMinusOne(T value) {
  return std::is_same_v<T, int64_t> && value == static_cast<T>(-1);
}

absl::Status Div(const KernelContext& op) {
  NNRT_RETURN_IF_ERROR(CheckDivisor(op));
  return Zip(op, []<typename T>(T a, T b) {
    return IsMinusOne(b) ? static_cast<T>(-static_cast<Wide<T>>(a)) : a / b;
  });
}

absl::Status Mod(const KernelContext& op) {
  NNRT_RETURN_IF_ERROR(CheckDivisor(op));
  const bool floored = op.attrs<ModAttrs>().floored;
  return Zip(op, [floored]<typename T>(T a, T b) {
    T rest = 0;
    if constexpr (std::is_floating_point_v<T>) {
      rest = std::fmod(a, b);
    } else if (!IsMinusOne(b)) {
      rest = a % b;
    }
    return floored && rest != 0 && (rest > 0) != (b > 0) ? rest + b : rest;
  });
}

// Exact, but for wrapping. A negative exponent truncates 1 / base^n.
template <typename T>
T IntegerPower(T base, T exponent) {
  if (static_cast<int64_t>(exponent) < 0 && std::is_signed_v<T>) {
    if (IsMinusOne(base)) return exponent % 2 == 0 ? 1 : base;
    return base == 1 ? 1 : 0;
  }
  uint64_t result = 1;
  for (auto square = static_cast<uint64_t>(base); exponent != 0;
       exponent /= 2, square *= square) {
    if (exponent % 2 != 0) result *= square;
  }
  return static_cast<T>(result);
}

absl::Status Pow(const KernelContext& op) {
  const auto& attrs = op.attrs<PowAttrs>();
  const bool plain = attrs.scale == 1 && attrs.shift == 0;
  const StoredType stored(op);
  return Zip(op, [&]<typename T>(T a, T b) {
    if constexpr (std::is_integral_v<T>) {
      if (plain) return IntegerPower(a, b);
    }
    const auto base = static_cast<double>(a);
    return stored.Saturate<T>(
        std::pow(plain ? base : attrs.scale * base + attrs.shift,
                 static_cast<double>(b)));
  });
}

absl::Status Maximum(const KernelContext& op) {
  return Zip(op, [](auto a, auto b) { return Larger(a, b); });
}

absl::Status Minimum(const KernelContext& op) {
  return Zip(op, [](auto a, auto b) { return Smaller(a, b); });
}

absl::Status SquaredDifference(const KernelContext& op) {
  return Zip(op, []<typename T>(T a, T b) {
    const auto difference = static_cast<Wide<T>>(a) - static_cast<Wide<T>>(b);
    return static_cast<T>(difference * difference);
  });
}

absl::Status Eltwise(const KernelContext& op) {
  const EltwiseMode mode = op.attrs<EltwiseAttrs>().mode;
  if (mode == EltwiseMode::kProduct) return kMul(op);
  return mode == EltwiseMode::kSum ? kAdd(op) : Maximum(op);
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_ADD, Domain::kMath, Fused<kAdd>},
    {OH_NN_OPS_SUB, Domain::kMath, Fused<kSub>},
    {OH_NN_OPS_MUL, Domain::kMath, Fused<kMul>},
    {OH_NN_OPS_DIV, Domain::kMath, Fused<Div>},
    {OH_NN_OPS_MOD, Domain::kMath, Mod},
    {OH_NN_OPS_POW, Domain::kMath, Pow},
    {OH_NN_OPS_MAXIMUM, Domain::kMath, Maximum},
    {OH_NN_OPS_MINIMUM, Domain::kMath, Minimum},
    {OH_NN_OPS_SQUARED_DIFFERENCE, Domain::kMath, SquaredDifference},
    {OH_NN_OPS_ELTWISE, Domain::kMath, Eltwise},
    {OH_NN_OPS_BIAS_ADD, Domain::kMath, kAdd},
};

}  // namespace

Kernels BinaryKernels() { return kKernels; }

}  // namespace nnrt::reference
