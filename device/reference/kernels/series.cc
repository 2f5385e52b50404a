#include "ops/reduce/series.h"

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

absl::Status Progression(const KernelContext& op) {
  return ForNumbers(op.output().type, [&]<typename T>() {
    const auto start = static_cast<Wide<T>>(*op.In<T>(0));
    const auto delta = static_cast<Wide<T>>(*op.In<T>(2));
    Pace pace(op);
    for (int64_t i = 0, size = op.output().size(); i < size; ++i) {
      NNRT_RETURN_IF_ERROR(pace.Step());
      op.Out<T>()[i] = static_cast<T>(start + static_cast<Wide<T>>(i) * delta);
    }
    return absl::OkStatus();
  });
}

double LogAddExp(double a, double b) {
  // Infinities of one sign have no difference.
  const double gap = a == b ? 0 : std::abs(a - b);
  return std::max(a, b) + std::log1p(std::exp(-gap));
}

template <typename T>
void CumulateLine(const CumulateAttrs& attrs, const AroundAxis& split,
                  const T* x, T* y) {
  Wide<T> total = attrs.product ? 1 : 0;
  if constexpr (std::is_floating_point_v<T>) {
    if (attrs.logarithms) total = -std::numeric_limits<T>::infinity();
  }
  for (int64_t i = 0; i < split.extent; ++i) {
    const int64_t at = (attrs.reverse ? split.extent - 1 - i : i) * split.inner;
    const auto value = static_cast<Wide<T>>(x[at]);
    Wide<T> next = attrs.product ? total * value : total + value;
    if constexpr (std::is_floating_point_v<T>) {
      if (attrs.logarithms) next = LogAddExp(total, value);
    }
    y[at] = static_cast<T>(attrs.exclusive ? total : next);
    total = next;
  }
}

absl::Status Cumulate(const KernelContext& op) {
  // Infer may not have seen the axis.
  NNRT_ASSIGN_OR_RETURN(
      const int axis,
      NormalizeAxis("axis", op.input(1).Int(0), op.shape(0).rank()));
  const AroundAxis split(op.shape(0), axis);
  if (op.output().size() == 0) return absl::OkStatus();
  const auto& attrs = op.attrs<CumulateAttrs>();
  return ForNumbers(op.output().type, [&]<typename T>() {
    Pace pace(op);
    for (int64_t line = 0; line < split.lines(); ++line) {
      NNRT_RETURN_IF_ERROR(pace.Step(split.extent));
      const int64_t first = split.At(line, 0);
      CumulateLine(attrs, split, op.In<T>(0) + first, op.Out<T>() + first);
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {
    {kOpProgression, Domain::kMath, Progression},
    {kOpCumulate, Domain::kMath, Cumulate},
};

}  // namespace

Kernels SeriesKernels() { return kKernels; }

}  // namespace nnrt::reference
