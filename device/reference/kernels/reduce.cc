#include "ops/reduce/reduce.h"

#include <cmath>
#include <functional>
#include <limits>

#include "device/reference/elements.h"
#include "device/reference/kernels/families.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The elements of x that make one element of the result.
template <typename T>
struct Group {
  template <typename State, typename Step>
  State Fold(State state, const Step& step) const {
    for (Walk<1> at = split.Members(); at; ++at) {
      state = step(state, first[at[0]]);
    }
    return state;
  }

  const AxisGroups& split;
  const T* first;
  StoredType stored;
};

// y = reducer(group), for each group.
template <typename T, typename Result>
absl::Status ReduceAs(const KernelContext& op,
                      Result (*reducer)(const Group<T>&), float factor) {
  NNRT_ASSIGN_OR_RETURN(const uint32_t axes, ReducedAxes(op));
  const AxisGroups split(op.shape(0), axes);
  const StoredType stored(op);
  Pace pace(op);
  for (Walk<1> at = split.Groups(); at; ++at) {
    NNRT_RETURN_IF_ERROR(pace.Step(1 + split.group_size()));
    const Result y = reducer({split, op.In<T>(0) + at[0], stored});
    op.Out<Result>()[at.position()] =
        factor == 1 ? y
                    : stored.Saturate<Result>(static_cast<double>(y) * factor);
  }
  return absl::OkStatus();
}

template <template <typename> class Reducer>
absl::Status Reduce(const KernelContext& op) {
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    return ReduceAs(op, Reducer<T>::Of, op.attrs<ReduceAttrs>().Factor());
  });
}

template <typename T>
struct Sum {
  static T Of(const Group<T>& group) {
    return static_cast<T>(group.Fold(Wide<T>{0}, std::plus<Wide<T>>()));
  }
};

template <typename T>
struct Product {
  static T Of(const Group<T>& group) {
    return static_cast<T>(group.Fold(Wide<T>{1}, std::multiplies<Wide<T>>()));
  }
};

template <typename T>
struct Mean {
  // A mean of integers fits their type, so their sum must not wrap.
  using Total = std::conditional_t<std::is_integral_v<T>, __int128_t, double>;

  static T Of(const Group<T>& group) {
    const auto count = static_cast<Total>(group.split.group_size());
    if (std::is_integral_v<T> && count == 0) return 0;
    return static_cast<T>(group.Fold(Total{0}, std::plus<Total>()) / count);
  }
};

template <typename T>
struct Max {
  static T Of(const Group<T>& group) {
    return group.Fold(group.stored.template Saturate<T>(-kInfinity), Larger<T>);
  }
};

template <typename T>
struct Min {
  static T Of(const Group<T>& group) {
    return group.Fold(group.stored.template Saturate<T>(kInfinity), Smaller<T>);
  }
};

template <typename T>
T Length(const Group<T>& group) {
  return static_cast<T>(std::sqrt(
      group.Fold(0.0, [](double sum, double x) { return sum + x * x; })));
}

absl::Status ReduceL2(const KernelContext& op) {
  return ForFloats(op.input(0).type, [&]<typename T>() {
    return ReduceAs(op, Length<T>, op.attrs<ReduceAttrs>().Factor());
  });
}

// Domain::kMath shows the BOOL output as INT64.
template <typename T>
int64_t NoneIsZero(const Group<T>& group) {
  return group.Fold(true, std::logical_and<>());
}

absl::Status All(const KernelContext& op) {
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    return ReduceAs(op, NoneIsZero<T>, 1);
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_REDUCE_MEAN, Domain::kMath, Reduce<Mean>},
    {OH_NN_OPS_REDUCE_SUM, Domain::kMath, Reduce<Sum>},
    {OH_NN_OPS_REDUCE_PROD, Domain::kMath, Reduce<Product>},
    {OH_NN_OPS_REDUCE_MAX, Domain::kMath, Reduce<Max>},
    {OH_NN_OPS_REDUCE_MIN, Domain::kMath, Reduce<Min>},
    {OH_NN_OPS_REDUCE_L2, Domain::kMath, ReduceL2},
    {OH_NN_OPS_REDUCE_ALL, Domain::kMath, All},
    {OH_NN_OPS_ALL, Domain::kMath, All},
};

}  // namespace

Kernels ReduceKernels() { return kKernels; }

}  // namespace nnrt::reference
