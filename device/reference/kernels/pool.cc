#include "ops/nn/pool.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>

#include "device/reference/elements.h"
#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

// Sets each output to reduce(for_each_cell, padded cell count), where
// for_each_cell(visit) visits the window's cells that lie inside the input.
template <typename T, typename Reduce>
absl::Status Slide(const KernelContext& op, const Reduce& reduce) {
  const auto& attrs = op.attrs<PoolAttrs>();
  NNRT_ASSIGN_OR_RETURN(const Window window, PoolWindow(attrs, op.shape(0)));
  const Dims strides = DenseStrides(op.shape(0));
  const double cells = static_cast<double>(window.y.kernel) *
                       static_cast<double>(window.x.kernel);
  return WalkInParallel<0>(
      op, op.output().shape, {}, cells, [&](const Walk<0>& at) {
        const Dims& index = at.index();
        const T* plane = op.In<T>(0) + index[0] * strides[0] + index[3];
        const auto for_each_cell = [&](const auto& visit) {
          const Taps rows = window.y.TapsInside(index[1]);
          const Taps columns = window.x.TapsInside(index[2]);
          if (columns.count() == 0) return;  // An empty image may be very tall.
          for (int64_t ky = rows.begin; ky < rows.end; ++ky) {
            for (int64_t kx = columns.begin; kx < columns.end; ++kx) {
              visit(plane[window.y.Position(index[1], ky) * strides[1] +
                          window.x.Position(index[2], kx) * strides[2]]);
            }
          }
        };
        const int64_t padded = window.y.PaddedTapCount(index[1]) *
                               window.x.PaddedTapCount(index[2]);
        op.Out<T>()[at.position()] =
            Activate(attrs.activation, reduce(for_each_cell, padded));
      });
}

absl::Status AvgPool(const KernelContext& op) {
  const bool count_pads = op.attrs<PoolAttrs>().count_pads;
  return ForFloats(op.input(0).type, [&]<typename T>() {
    return Slide<T>(op, [&](const auto& for_each_cell, int64_t padded) {
      double sum = 0;
      int64_t inside = 0;
      for_each_cell([&](T cell) {
        sum += cell;
        ++inside;
      });
      const int64_t count = std::max<int64_t>(count_pads ? padded : inside, 1);
      return static_cast<T>(sum / static_cast<double>(count));
    });
  });
}

// The lowest finite value of the type that T stands in for.
template <typename T>
T Lowest(const OpView& op) {
  return StoredType(op).Saturate<T>(
      op.declared().type == DataType::kFloat16
          ? -Half::kLargest
          : static_cast<double>(std::numeric_limits<T>::lowest()));
}

absl::Status MaxPool(const KernelContext& op) {
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    const T lowest = Lowest<T>(op);
    return Slide<T>(op,
                    [lowest](const auto& for_each_cell, int64_t /*padded*/) {
                      std::optional<T> best;
                      for_each_cell([&](T cell) {
                        if (!best || cell > *best || std::isnan(cell)) {
                          best = cell;
                        }
                      });
                      return best.value_or(lowest);
                    });
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_AVG_POOL, Domain::kMath, AvgPool},
    {OH_NN_OPS_MAX_POOL, Domain::kMath, MaxPool},
};

}  // namespace

Kernels PoolKernels() { return kKernels; }

}  // namespace nnrt::reference
