#include <functional>

#include "device/reference/elements.h"
#include "device/reference/kernels/families.h"

namespace nnrt::reference {

namespace {

// Domain::kMath shows the BOOL output as INT64.
template <typename Predicate>
absl::Status Test(const KernelContext& op) {
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    return ZipAs<T, int64_t>(op, Predicate());
  });
}

absl::Status LogicalNot(const KernelContext& op) {
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    return MapAs<T, int64_t>(op, std::logical_not<>());
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_EQUAL, Domain::kMath, Test<std::equal_to<>>},
    {OH_NN_OPS_NOT_EQUAL, Domain::kMath, Test<std::not_equal_to<>>},
    {OH_NN_OPS_LESS, Domain::kMath, Test<std::less<>>},
    {OH_NN_OPS_LESS_EQUAL, Domain::kMath, Test<std::less_equal<>>},
    {OH_NN_OPS_GREATER, Domain::kMath, Test<std::greater<>>},
    {OH_NN_OPS_GREATER_EQUAL, Domain::kMath, Test<std::greater_equal<>>},
    {OH_NN_OPS_LOGICAL_AND, Domain::kMath, Test<std::logical_and<>>},
    {OH_NN_OPS_LOGICAL_OR, Domain::kMath, Test<std::logical_or<>>},
    {OH_NN_OPS_LOGICAL_NOT, Domain::kMath, LogicalNot},
};

}  // namespace

Kernels CompareKernels() { return kKernels; }

}  // namespace nnrt::reference
