// What the elementwise kernels and the reductions share. The loops take their
// function by reference, so each is compiled once per type and not per
// operator.
#ifndef NNRT_DEVICE_REFERENCE_ELEMENTS_H_
#define NNRT_DEVICE_REFERENCE_ELEMENTS_H_

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "absl/functional/function_ref.h"
#include "device/reference/loops.h"
#include "device/reference/pace.h"

namespace nnrt::reference {

// Its types are named at the call, so that a lambda converts to it.
template <typename Prototype>
using Callback = std::type_identity_t<absl::FunctionRef<Prototype>>;

// y = function(x).
template <typename T, typename Result = T>
absl::Status MapAs(const KernelContext& op, Callback<Result(T)> function) {
  const T* x = op.In<T>(0);
  Result* y = op.Out<Result>();
  return CountInParallel(op, op.output().size(), 1,
                         [&](int64_t i) { y[i] = function(x[i]); });
}

// y = function(a, b), with broadcasting.
template <typename T, typename Result = T>
absl::Status ZipAs(const KernelContext& op, Callback<Result(T, T)> function) {
  const Shape& shape = op.output().shape;
  const T* a = op.In<T>(0);
  const T* b = op.In<T>(1);
  Result* y = op.Out<Result>();
  return WalkInParallel<2>(
      op, shape, {StridesAs(op.shape(0), shape), StridesAs(op.shape(1), shape)},
      1, [&](const Walk<2>& at) {
        y[at.position()] = function(a[at[0]], b[at[1]]);
      });
}

// NaN if either is.
template <typename T>
T Larger(T a, T b) {
  return a > b || std::isnan(a) ? a : b;
}
template <typename T>
T Smaller(T a, T b) {
  return a < b || std::isnan(a) ? a : b;
}

// Domain::kMath widens narrow integers and wraps the result at the end. A
// kernel that acts on an overflowed value, or must not wrap, needs the type
// that output 0 is stored in.
class StoredType {
 public:
  explicit StoredType(const OpView& op) : type_(op.declared().type) {}

  template <typename T>
  T Wrap(T value) const {
    return Through<T>(value);
  }

  // Integers also truncate, and NaN gives 0.
  template <typename T>
  T Saturate(double value) const {
    return Through<T>(value);
  }

 private:
  template <typename T, typename From>
  T Through(From value) const {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(value);
    } else {
      uint64_t stored = 0;
      ConvertElements(DataTypeOf<From>(), &value, type_, &stored, 1);
      T result = 0;
      ConvertElements(type_, &stored, DataTypeOf<T>(), &result, 1);
      return result;
    }
  }

  DataType type_;
};

// Splits a dense tensor into groups, each of the elements that differ only
// along some axes:
//   for (Walk<1> group = split.Groups(); group; ++group)
//     for (Walk<1> at = split.Members(); at; ++at) use(x[group[0] + at[0]]);
class AxisGroups {
 public:
  AxisGroups(const Shape& shape, uint32_t axes)
      : groups_(shape), members_(shape), strides_(DenseStrides(shape)) {
    for (int axis = 0; axis < shape.rank(); ++axis) {
      (HasAxis(axes, axis) ? groups_ : members_)[axis] = 1;
    }
  }

  Walk<1> Groups() const { return {groups_, {strides_}}; }
  Walk<1> Members() const { return {members_, {strides_}}; }
  int64_t group_size() const { return members_.NumElements(); }

 private:
  Shape groups_;
  Shape members_;
  Dims strides_;
};

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_ELEMENTS_H_
