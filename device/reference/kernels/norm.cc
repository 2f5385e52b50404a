#include "ops/nn/norm.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

absl::Status Softmax(const KernelContext& op) {
  const AroundAxis split(op.shape(0), op.attrs<SoftmaxAttrs>().axis);
  return ForFloats(op.input(0).type, [&]<typename T>() {
    for (int64_t line = 0; line < split.lines(); ++line) {
      const auto x = [&](int64_t i) -> double {
        return op.In<T>(0)[split.At(line, i)];
      };
      double max = -std::numeric_limits<double>::infinity();
      for (int64_t i = 0; i < split.extent; ++i) max = std::max(max, x(i));
      double sum = 0;
      for (int64_t i = 0; i < split.extent; ++i) sum += std::exp(x(i) - max);
      for (int64_t i = 0; i < split.extent; ++i) {
        op.Out<T>()[split.At(line, i)] =
            static_cast<T>(std::exp(x(i) - max) / sum);
      }
    }
    return absl::OkStatus();
  });
}

absl::Status LayerNorm(const KernelContext& op) {
  const int64_t width = op.input(1).size();
  const double epsilon = op.attrs<LayerNormAttrs>().epsilon;
  return ForFloats(op.input(0).type, [&]<typename T>() {
    for (int64_t start = 0, size = op.output().size(); start < size;
         start += width) {
      const T* x = op.In<T>(0) + start;
      double mean = 0;
      for (int64_t i = 0; i < width; ++i) mean += x[i];
      mean /= static_cast<double>(width);
      double squares = 0;
      for (int64_t i = 0; i < width; ++i)
        squares += (x[i] - mean) * (x[i] - mean);
      const double deviation =
          std::sqrt(squares / static_cast<double>(width) + epsilon);
      for (int64_t i = 0; i < width; ++i) {
        op.Out<T>()[start + i] = static_cast<T>(
            (x[i] - mean) / deviation * op.In<T>(1)[i] + op.In<T>(2)[i]);
      }
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_SOFTMAX, Domain::kMath, Softmax},
    {OH_NN_OPS_LAYER_NORM, Domain::kMath, LayerNorm},
};

}  // namespace

Kernels NormKernels() { return kKernels; }

}  // namespace nnrt::reference
