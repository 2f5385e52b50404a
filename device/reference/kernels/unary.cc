#include "ops/elementwise/unary.h"

#include <cmath>
#include <numbers>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

// y = function(x), for any number type.
template <typename Function>
absl::Status Map(const KernelContext& op, const Function& function) {
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    for (int64_t i = 0, size = op.output().size(); i < size; ++i) {
      op.Out<T>()[i] = function(op.In<T>(0)[i]);
    }
    return absl::OkStatus();
  });
}

// y = function(x), computed in double.
template <typename Function>
absl::Status MapReals(const KernelContext& op, const Function& function) {
  return ForFloats(op.input(0).type, [&]<typename T>() {
    for (int64_t i = 0, size = op.output().size(); i < size; ++i) {
      op.Out<T>()[i] = static_cast<T>(function(double{op.In<T>(0)[i]}));
    }
    return absl::OkStatus();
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

absl::Status Gelu(const KernelContext& op) {
  if (!op.attrs<GeluAttrs>().approximate) {
    return MapReals(op, [](double x) {
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    });
  }
  return MapReals(op, [](double x) {
    const double inner =
        std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x);
    return x * (1 + std::tanh(inner)) / 2;
  });
}

absl::Status LeakyRelu(const KernelContext& op) {
  const double slope = op.attrs<LeakyReluAttrs>().slope;
  return MapReals(op, [slope](double x) { return x >= 0 ? x : slope * x; });
}

absl::Status Clip(const KernelContext& op) {
  const float bounds[] = {op.attrs<ClipAttrs>().min, op.attrs<ClipAttrs>().max};
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    T limits[2];
    ConvertElements(DataType::kFloat32, bounds, DataTypeOf<T>(), limits, 2);
    for (int64_t i = 0, size = op.output().size(); i < size; ++i) {
      op.Out<T>()[i] = std::clamp(op.In<T>(0)[i], limits[0], limits[1]);
    }
    return absl::OkStatus();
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
    {OH_NN_OPS_GELU, Domain::kMath, Gelu},
    {OH_NN_OPS_LEAKY_RELU, Domain::kMath, LeakyRelu},
    {OH_NN_OPS_CLIP, Domain::kMath, Clip},
};

}  // namespace

Kernels UnaryKernels() { return kKernels; }

}  // namespace nnrt::reference
