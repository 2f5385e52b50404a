#include "ops/reduce/largest.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>
#include <numeric>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

// Whether element i of a line comes before element j.
template <typename T, bool kSmallest>
bool Precedes(const std::byte* line, int64_t stride, int64_t i, int64_t j) {
  const T a = reinterpret_cast<const T*>(line)[(kSmallest ? j : i) * stride];
  const T b = reinterpret_cast<const T*>(line)[(kSmallest ? i : j) * stride];
  if (std::isnan(a) != std::isnan(b)) return std::isnan(a);
  return a > b || (!(b > a) && i < j);
}

// Fills `values` and `indices`, either of which may be null.
absl::Status FindFirst(const KernelContext& op, const TopKAttrs& attrs,
                       std::byte* values, int64_t* indices) {
  if (op.output().size() == 0) return absl::OkStatus();
  const TensorView& x = op.input(0);
  decltype(&Precedes<float, false>) precedes = nullptr;
  NNRT_RETURN_IF_ERROR(ForNumbers(x.type, [&]<typename T>() {
    precedes = attrs.smallest ? Precedes<T, true> : Precedes<T, false>;
    return absl::OkStatus();
  }));
  const AroundAxis from(x.shape, attrs.axis);
  AroundAxis to = from;
  to.extent = op.output().size() / from.lines();
  const ParallelFor loop(op, from.lines(), static_cast<double>(from.extent));
  NNRT_ASSIGN_OR_RETURN(const auto orders,
                        op.Scratch<int64_t>(loop.parts() * from.extent));
  const size_t size = SizeOf(x.type);
  const auto sort_line = [&](int64_t line, absl::Span<int64_t> order) {
    const auto best = order.first(to.extent);
    Pace pace(op);
    const std::byte* first = x.At(from.At(line, 0));
    std::iota(order.begin(), order.end(), int64_t{0});
    NNRT_RETURN_IF_ERROR(SortFirst(
        order, best.size(),
        [&](int64_t i, int64_t j) { return precedes(first, from.inner, i, j); },
        pace));
    if (!attrs.sorted) {
      NNRT_RETURN_IF_ERROR(SortFirst(best, best.size(), std::less<>(), pace));
    }
    for (int64_t i = 0; i < to.extent; ++i) {
      if (indices != nullptr) indices[to.At(line, i)] = best[i];
      if (values != nullptr) {
        std::memcpy(values + to.At(line, i) * size,
                    x.At(from.At(line, best[i])), size);
      }
    }
    return absl::OkStatus();
  };
  return loop.Run([&](ParallelFor::Items lines) {
    for (int64_t line = lines.begin; line < lines.end; ++line) {
      NNRT_RETURN_IF_ERROR(sort_line(
          line, orders.subspan(lines.part * from.extent, from.extent)));
    }
    return absl::OkStatus();
  });
}

absl::Status TopK(const KernelContext& op) {
  return FindFirst(op, op.attrs<TopKAttrs>(), op.Out<std::byte>(0),
                   op.Out<int64_t>(1));
}

absl::Status ArgMax(const KernelContext& op) {
  const auto& attrs = op.attrs<ArgMaxAttrs>();
  return attrs.out_max_value
             ? FindFirst(op, {.axis = attrs.axis}, op.Out<std::byte>(), nullptr)
             : FindFirst(op, {.axis = attrs.axis}, nullptr, op.Out<int64_t>());
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_TOP_K, Domain::kMath, TopK},
    {OH_NN_OPS_ARG_MAX, Domain::kMath, ArgMax},
};

}  // namespace

Kernels LargestKernels() { return kKernels; }

}  // namespace nnrt::reference
