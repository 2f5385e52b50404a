#include "ops/reduce/reduce.h"

#include <algorithm>

#include "device/reference/kernels/families.h"
#include "device/reference/loops.h"

namespace nnrt::reference {

namespace {

// A reducer has Start<T>(), Add(state, x) and Finish<T>(state,
// count).
struct Sum {
  template <typename T>
  static Wide<T> Start() {
    return 0;
  }
  template <typename T>
  static Wide<T> Add(Wide<T> state, T x) {
    return state + static_cast<Wide<T>>(x);
  }
  template <typename T>
  static T Finish(Wide<T> state, int64_t /*count*/) {
    return static_cast<T>(state);
  }
};

struct Mean : Sum {
  template <typename T>
  static T Finish(Wide<T> state, int64_t count) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(state) /
             static_cast<T>(std::max<int64_t>(count, 1));
    } else {
      return static_cast<T>(state / static_cast<double>(count));
    }
  }
};

template <typename T>
T Scaled(T value, float factor) {
  if (factor == 1) return value;
  const double scaled = static_cast<double>(value) * factor;
  ConvertElements(DataType::kFloat64, &scaled, DataTypeOf<T>(), &value, 1);
  return value;
}

template <typename Reducer>
absl::Status Reduce(const KernelContext& op) {
  NNRT_ASSIGN_OR_RETURN(const uint32_t reduced, ReducedAxes(op));
  Shape kept = op.shape(0);
  Shape dropped = op.shape(0);
  for (int axis = 0; axis < kept.rank(); ++axis) {
    (HasAxis(reduced, axis) ? kept : dropped)[axis] = 1;
  }
  const Dims strides = DenseStrides(op.shape(0));
  const float factor = op.attrs<ReduceAttrs>().Factor();
  return ForNumbers(op.input(0).type, [&]<typename T>() {
    for (Walk<1> out(kept, {strides}); out; ++out) {
      auto state = Reducer::template Start<T>();
      for (Walk<1> in(dropped, {strides}); in; ++in) {
        state = Reducer::Add(state, op.In<T>(0)[out[0] + in[0]]);
      }
      op.Out<T>()[out.position()] = Scaled(
          Reducer::template Finish<T>(state, dropped.NumElements()), factor);
    }
    return absl::OkStatus();
  });
}

constexpr Kernel kKernels[] = {
    {OH_NN_OPS_REDUCE_MEAN, Domain::kMath, Reduce<Mean>},
    {OH_NN_OPS_REDUCE_SUM, Domain::kMath, Reduce<Sum>},
};

}  // namespace

Kernels ReduceKernels() { return kKernels; }

}  // namespace nnrt::reference
