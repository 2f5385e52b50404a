#include "ops/elementwise/quantize.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "device/reference/evaluate.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

template <typename T>
T Quantized(float x, float scale, T zero_point) {
  const float steps = std::nearbyint(x / scale);
  if (std::isnan(steps)) return zero_point;
  return static_cast<T>(std::clamp<double>(steps + zero_point,
                                           std::numeric_limits<T>::min(),
                                           std::numeric_limits<T>::max()));
}

// Calls body.operator()<T>(position, scale, zero point) for each element.
template <typename Body>
absl::Status ForEachStep(const KernelContext& op, const Body& body) {
  const Shape& shape = op.shape(0);
  const auto walk = [&]<typename T>(const T* zero_points) {
    Pace pace(op);
    for (Walk<2> at(shape, {StridesAs(op.shape(1), shape),
                            StridesAs(op.shape(2), shape)});
         at; ++at) {
      NNRT_RETURN_IF_ERROR(pace.Step());
      body(at.position(), op.In<float>(1)[at[0]], zero_points[at[1]]);
    }
    return absl::OkStatus();
  };
  switch (op.input(2).type) {
    case DataType::kInt8:
      return walk(op.In<int8_t>(2));
    case DataType::kUint8:
      return walk(op.In<uint8_t>(2));
    case DataType::kInt16:
      return walk(op.In<int16_t>(2));
    case DataType::kUint16:
      return walk(op.In<uint16_t>(2));
    default:
      return walk(op.In<int32_t>(2));
  }
}

absl::Status QuantizeLinear(const KernelContext& op) {
  return ForEachStep(op, [&]<typename T>(int64_t i, float scale, T zero_point) {
    op.Out<T>()[i] = Quantized(op.In<float>(0)[i], scale, zero_point);
  });
}

absl::Status DequantizeLinear(const KernelContext& op) {
  return ForEachStep(op, [&]<typename T>(int64_t i, float scale, T zero_point) {
    op.Out<float>()[i] =
        static_cast<float>(int64_t{op.In<T>(0)[i]} - zero_point) * scale;
  });
}

absl::Status DynamicQuantizeLinear(const KernelContext& op) {
  const int64_t rows = op.output(1).size();
  for (int64_t row = 0; row < rows; ++row) {
    const int64_t width = op.input(0).size() / rows;
    const absl::Span<const float> x(op.In<float>(0) + row * width, width);
    float low = 0;
    float high = 0;
    for (const float value : x) {
      low = std::min(low, value);
      high = std::max(high, value);
    }
    const auto steps = DynamicQuantizeLinearBuilder::Spanning(
        low, high, op.attrs<DynamicQuantizeAttrs>().symmetric);
    op.Out<float>(1)[row] = steps.scale;
    op.Out<uint8_t>(2)[row] = steps.zero_point;
    std::transform(x.begin(), x.end(), op.Out<uint8_t>() + row * width,
                   [&](float value) {
                     return Quantized(value, steps.scale, steps.zero_point);
                   });
  }
  return absl::OkStatus();
}

absl::Status MatMulInteger(const KernelContext& op) {
  const int64_t depth = op.shape(1)[0];
  const int64_t columns = op.shape(1)[1];
  const auto at = [&](int input, int64_t index) -> int64_t {
    if (op.input(input).type == DataType::kInt8) {
      return op.In<int8_t>(input)[index];
    }
    return op.In<uint8_t>(input)[index];
  };
  for (int64_t i = 0, size = op.output().size(); i < size; ++i) {
    const int64_t column = i % columns;
    if (column == 0) NNRT_RETURN_IF_ERROR(op.CheckStop());
    const int64_t a_zero = at(2, i / columns % op.input(2).size());
    const int64_t b_zero = at(3, column % op.input(3).size());
    int64_t sum = 0;
    for (int64_t k = 0; k < depth; ++k) {
      sum += (at(0, i / columns * depth + k) - a_zero) *
             (at(1, k * columns + column) - b_zero);
    }
    op.Out<int32_t>()[i] = static_cast<int32_t>(sum);
  }
  return absl::OkStatus();
}

absl::Status ConvInteger(const KernelContext& op) {
  std::array<TensorView, 3> inputs = ConvIntegerBuilder::RealInputs(op);
  for (int input = 0; input < 3; ++input) {
    NNRT_ASSIGN_OR_RETURN(const auto reals,
                          op.Scratch<double>(inputs[input].size()));
    inputs[input].data = reals.data();
    for (int64_t i = 0, size = std::ssize(reals); i < size; ++i) {
      const TensorView& zeros = op.input(input % 2 + 2);
      reals[i] = input == 2 ? 0
                            : op.input(input).Real(i) -
                                  zeros.Real(i / (size / zeros.size()));
    }
  }
  NNRT_ASSIGN_OR_RETURN(const auto sums,
                        op.Scratch<double>(op.output().size()));
  TensorView output = {DataType::kFloat64, op.output().shape, sums.data()};
  const OpView real(op.graph(), op.node(), inputs, {&output, 1});
  NNRT_RETURN_IF_ERROR(
      FindKernel({Conv2DBuilder::Make()})->run({real, op.environment(), {}}));
  std::ranges::transform(sums, op.Out<int32_t>(), [](double sum) {
    return static_cast<int32_t>(static_cast<int64_t>(sum));
  });
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {
    {kOpQuantizeLinear, Domain::kRaw, QuantizeLinear},
    {kOpDequantizeLinear, Domain::kRaw, DequantizeLinear},
    {kOpDynamicQuantizeLinear, Domain::kRaw, DynamicQuantizeLinear},
    {kOpReinterpret, Domain::kRaw, CopyBytes},
    {kOpMatMulInteger, Domain::kRaw, MatMulInteger},
    {kOpConvInteger, Domain::kRaw, ConvInteger},
};

}  // namespace

Kernels QuantizeKernels() { return kKernels; }

}  // namespace nnrt::reference
