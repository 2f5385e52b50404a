#include "ops/elementwise/binary.h"

#include <algorithm>
#include <cmath>
#include <functional>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

// y = function(a, b), with broadcasting.
template <typename Function>
absl::Status Zip(const KernelContext& op, const Function& function) {
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    const Shape& shape = op.output().shape;
    for (Walk<2> at(shape, {StridesAs(op.shape(0), shape),
                            StridesAs(op.shape(1), shape)});
         at; ++at) {
      op.Out<T>()[at.position()] =
          function(op.In<T>(0)[at[0]], op.In<T>(1)[at[1]]);
    }
    return absl::OkStatus();
  });
}

template <typename Operator>
absl::Status Arithmetic(const KernelContext& op) {
  const Fuse fuse = op.attrs<ArithmeticAttrs>().activation;
  return Zip(op, [fuse]<typename T>(T a, T b) {
    return Activate(fuse, static_cast<T>(Operator()(static_cast<Wide<T>>(a),
                                                    static_cast<Wide<T>>(b))));
  });
}

absl::Status CheckDivisor(const KernelContext& op) {
  if (IsFloat(op.input(1).type) || op.output().size() == 0)
    return absl::OkStatus();
  const int64_t* divisors = op.In<int64_t>(1);
  if (std::count(divisors, divisors + op.input(1).size(), 0) == 0)
    return absl::OkStatus();
  return op.InputError(1, "no integer division by zero", "a divisor of 0");
}

// The least integer divided by -1 would trap.
template <typename T>
constexpr bool IsMinusOne(T value) {
  return std::is_same_v<T, int64_t> && value == static_cast<T>(-1);
}

absl::Status Div(const KernelContext& op) {
  NNRT_RETURN_IF_ERROR(CheckDivisor(op));
  const Fuse fuse = op.attrs<ArithmeticAttrs>().activation;
  return Zip(op, [fuse]<typename T>(T a, T b) {
    return Activate(
        fuse, IsMinusOne(b) ? static_cast<T>(-static_cast<Wide<T>>(a)) : a / b);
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
  const auto [scale, shift] = op.attrs<PowAttrs>();
  const bool plain = scale == 1 && shift == 0;
  return Zip(op, [=, scale = double{scale}, shift = shift]<typename T>(T a,
                                                                       T b) {
    if constexpr (std::is_integral_v<T>) {
      if (plain) return IntegerPower(a, b);
    }
    const auto base = static_cast<double>(a);
    const double power =
        std::pow(plain ? base : scale * base + shift, static_cast<double>(b));
    T result;
    ConvertElements(DataType::kFloat64, &power, DataTypeOf<T>(), &result, 1);
    return result;
  });
}

template <typename Compare>
absl::Status Extreme(const KernelContext& op) {
  return Zip(op, [](auto a, auto b) {
    return Compare()(a, b) || std::isnan(a) ? a : b;
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_ADD, Domain::kMath, Arithmetic<std::plus<>>},
    {OH_NN_OPS_SUB, Domain::kMath, Arithmetic<std::minus<>>},
    {OH_NN_OPS_MUL, Domain::kMath, Arithmetic<std::multiplies<>>},
    {OH_NN_OPS_DIV, Domain::kMath, Div},
    {OH_NN_OPS_MOD, Domain::kMath, Mod},
    {OH_NN_OPS_POW, Domain::kMath, Pow},
    {OH_NN_OPS_MAXIMUM, Domain::kMath, Extreme<std::greater<>>},
    {OH_NN_OPS_MINIMUM, Domain::kMath, Extreme<std::less<>>},
};

}  // namespace

Kernels BinaryKernels() { return kKernels; }

}  // namespace nnrt::reference
