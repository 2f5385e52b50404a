#include "ops/shape/unique.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "device/reference/domain.h"
#include "device/reference/kernels/families.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

// Fills `firsts` with the index of the first slice that equals each one, and
// `order` with the slices' indices by rising value.
template <typename T>
absl::Status Match(const KernelContext& op, absl::Span<int64_t> order,
                   absl::Span<int64_t> firsts) {
  const TensorView& x = op.input(0);
  NNRT_ASSIGN_OR_RETURN(const auto values, op.Scratch<T>(x.size()));
  if constexpr (std::is_floating_point_v<T>) {
    Dequantize(x, BuilderOf(op.node()).ChannelAxis(op, 0), values.data());
  } else {
    ConvertElements(x.type, x.data, DataTypeOf<T>(), values.data(), x.size());
  }
  const int64_t width = x.shape.Product(1, x.shape.rank());
  const auto precedes = [&](int64_t i, int64_t j) {
    return std::ranges::lexicographical_compare(
        values.subspan(i * width, width), values.subspan(j * width, width),
        [](T a, T b) { return a < b || (std::isnan(b) && !std::isnan(a)); });
  };
  std::iota(order.begin(), order.end(), int64_t{0});
  Pace pace(op);
  NNRT_RETURN_IF_ERROR(SortFirst(
      order, order.size(),
      [&](int64_t i, int64_t j) {
        return i < j ? !precedes(j, i)
                     : precedes(i, j);  // Equals keep their order.
      },
      pace));
  for (size_t i = 0; i < order.size(); ++i) {
    const bool starts = i == 0 || precedes(order[i - 1], order[i]);
    firsts[order[i]] = starts ? order[i] : firsts[order[i - 1]];
  }
  return absl::OkStatus();
}

absl::Status Unique(const KernelContext& op) {
  const TensorView& x = op.input(0);
  const int64_t slices = x.shape[0];
  NNRT_ASSIGN_OR_RETURN(const auto order, op.Scratch<int64_t>(slices));
  NNRT_ASSIGN_OR_RETURN(const auto firsts, op.Scratch<int64_t>(slices));
  auto* match = x.type == DataType::kUint64 ? Match<uint64_t> : Match<int64_t>;
  if (IsFloat(x.type) || x.quantization != nullptr) match = Match<double>;
  NNRT_RETURN_IF_ERROR(match(op, order, firsts));
  if (!op.attrs<UniqueAttrs>().sorted) {
    std::iota(order.begin(), order.end(), int64_t{0});
  }
  const int64_t count = std::count_if(
      order.begin(), order.end(), [&](int64_t i) { return firsts[i] == i; });
  NNRT_RETURN_IF_ERROR(op.AllocateOutput(0, {count}));
  NNRT_RETURN_IF_ERROR(op.AllocateOutput(2, {count}));
  auto* groups = op.Out<int64_t>(1);
  auto* counts = op.Out<int64_t>(2);
  std::fill_n(counts, count, 0);
  // In either order, a group's first slice comes before its others.
  int64_t next = 0;
  for (const int64_t i : order) {
    if (firsts[i] == i) op.Out<int64_t>(0)[next] = i;
    groups[i] = firsts[i] == i ? next++ : groups[firsts[i]];
    ++counts[groups[i]];
  }
  return absl::OkStatus();
}

constexpr Kernel kKernels[] = {{kOpUnique, Domain::kRaw, Unique}};

}  // namespace

Kernels UniqueKernels() { return kKernels; }

}  // namespace nnrt::reference
