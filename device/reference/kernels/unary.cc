#include "ops/elementwise/unary.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "device/reference/elements.h"
#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

// y = function(x), for any number type.
template <typename Function>
absl::Status Map(const KernelContext& op, const Function& function) {
  return ForNumbers(op.input(0).type,
                    [&]<typename T>() { return MapAs<T>(op, function); });
}

// y = function(x), computed in double.
absl::Status MapReals(const KernelContext& op,
                      absl::FunctionRef<double(double)> function) {
  return ForFloats(op.input(0).type, [&]<typename T>() {
    return MapAs<T>(op,
                    [function](T x) { return static_cast<T>(function(x)); });
  });
}

template <double (*kFunction)(double)>
absl::Status Real(const KernelContext& op) {
  return MapReals(op, kFunction);
}

template <Fuse kFuse>
absl::Status Rectify(const KernelContext& op) {
  return Map(op, [](auto x) { return Activate(kFuse, x); });
}

double Sigmoid(double x) { return 1 / (1 + std::exp(-x)); }
double Swish(double x) { return x * Sigmoid(x); }
double HardSigmoid(double x) { return Activate(Fuse::kRelu6, x + 3) / 6; }
double HSwish(double x) { return x * HardSigmoid(x); }
double Rsqrt(double x) { return 1 / std::sqrt(x); }
double Reciprocal(double x) { return 1 / x; }

absl::Status Abs(const KernelContext& op) {
  return Map(op, []<typename T>(T x) {
    if constexpr (std::is_floating_point_v<T>) return std::abs(x);
    return x > 0 ? x : static_cast<T>(-static_cast<Wide<T>>(x));
  });
}

absl::Status Neg(const KernelContext& op) {
  return Map(op, []<typename T>(T x) {
    return static_cast<T>(-static_cast<Wide<T>>(x));
  });
}

absl::Status Square(const KernelContext& op) {
  return Map(op, []<typename T>(T x) {
    const auto wide = static_cast<Wide<T>>(x);
    return static_cast<T>(wide * wide);
  });
}

absl::Status Exp(const KernelContext& op) {
  const auto& attrs = op.attrs<ExpAttrs>();
  return MapReals(op, [&attrs](double x) {
    const double exponent = attrs.scale * x + attrs.shift;
    return attrs.base == ExpAttrs::kNaturalBase
               ? std::exp(exponent)
               : std::pow(double{attrs.base}, exponent);
  });
}

absl::Status Gelu(const KernelContext& op) {
  if (!op.attrs<GeluAttrs>().approximate) {
    return MapReals(op, [](double x) {
      return x * (std::erfc(-x / std::numbers::sqrt2) / 2);
    });
  }
  return MapReals(op, [](double x) {
    const double inner =
        std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    return x * Sigmoid(2 * inner);  // (1 + tanh) / 2, without cancellation.
  });
}

absl::Status LeakyRelu(const KernelContext& op) {
  const double slope = op.attrs<LeakyReluAttrs>().slope;
  return MapReals(op, [slope](double x) { return x >= 0 ? x : slope * x; });
}

absl::Status Clip(const KernelContext& op) {
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    const T min = StoredType(op).Saturate<T>(op.attrs<ClipAttrs>().min);
    const T max = StoredType(op).Saturate<T>(op.attrs<ClipAttrs>().max);
    return MapAs<T>(op, [=](T x) { return std::clamp(x, min, max); });
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_RELU, Domain::kMath, Rectify<Fuse::kRelu>},
    {OH_NN_OPS_RELU6, Domain::kMath, Rectify<Fuse::kRelu6>},
    {OH_NN_OPS_SIGMOID, Domain::kMath, Real<Sigmoid>},
    {OH_NN_OPS_TANH, Domain::kMath, Real<std::tanh>},
    {OH_NN_OPS_SWISH, Domain::kMath, Real<Swish>},
    {OH_NN_OPS_HARD_SIGMOID, Domain::kMath, Real<HardSigmoid>},
    {OH_NN_OPS_HSWISH, Domain::kMath, Real<HSwish>},
    {OH_NN_OPS_ERF, Domain::kMath, Real<std::erf>},
    {OH_NN_OPS_SQRT, Domain::kMath, Real<std::sqrt>},
    {OH_NN_OPS_RSQRT, Domain::kMath, Real<Rsqrt>},
    {OH_NN_OPS_RECIPROCAL, Domain::kMath, Real<Reciprocal>},
    {OH_NN_OPS_LOG, Domain::kMath, Real<std::log>},
    {OH_NN_OPS_SIN, Domain::kMath, Real<std::sin>},
    {OH_NN_OPS_COS, Domain::kMath, Real<std::cos>},
    {OH_NN_OPS_CEIL, Domain::kMath, Real<std::ceil>},
    {OH_NN_OPS_FLOOR, Domain::kMath, Real<std::floor>},
    {OH_NN_OPS_ROUND, Domain::kMath, Real<std::nearbyint>},
    {OH_NN_OPS_ABS, Domain::kMath, Abs},
    {OH_NN_OPS_NEG, Domain::kMath, Neg},
    {OH_NN_OPS_SQUARE, Domain::kMath, Square},
    {OH_NN_OPS_EXP, Domain::kMath, Exp},
    {OH_NN_OPS_GELU, Domain::kMath, Gelu},
    {OH_NN_OPS_LEAKY_RELU, Domain::kMath, LeakyRelu},
    {OH_NN_OPS_CLIP, Domain::kMath, Clip},
};

}  // namespace

Kernels UnaryKernels() { return kKernels; }

}  // namespace nnrt::reference
