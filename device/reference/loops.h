// The loops and the arithmetic that reference kernels share.
#ifndef NNRT_DEVICE_REFERENCE_LOOPS_H_
#define NNRT_DEVICE_REFERENCE_LOOPS_H_

#include <array>
#include <cstdint>
#include <type_traits>

#include "device/reference/parallel_for.h"

namespace nnrt::reference {

// Calls `body.operator()<T>()` with the element type of a Domain::kMath
// operand.
template <typename Body>
absl::Status ForFloats(DataType type, const Body& body) {
  return type == DataType::kFloat32 ? body.template operator()<float>()
                                    : body.template operator()<double>();
}
template <typename Body>
absl::Status ForNumbers(DataType type, const Body& body) {
  if (IsFloat(type)) return ForFloats(type, body);
  return type == DataType::kInt64 ? body.template operator()<int64_t>()
                                  : body.template operator()<uint64_t>();
}

// What sums and products of T are kept in: integers wrap, floats gain bits.
template <typename T>
using Wide = std::conditional_t<std::is_integral_v<T>, uint64_t, double>;

// NaN stays NaN.
template <typename T>
T Activate(Fuse fuse, T value) {
  if (fuse != Fuse::kNone && value < T{0}) return 0;
  return fuse == Fuse::kRelu6 && value > T{6} ? T{6} : value;
}

// Visits a shape in row-major order, keeping an offset into each of kCount
// strided tensors:
//   for (Walk<2> at(shape, {strides_a, strides_b}); at; ++at) use(a[at[0]]);
template <size_t kCount>
class Walk {
 public:
  Walk(const Shape& shape, std::array<Dims, kCount> strides)
      : dims_(shape.dims()),
        strides_(std::move(strides)),
        index_(shape.rank()),
        size_(shape.NumElements()) {}
  // Only these positions, of which there is one at least.
  Walk(const Shape& shape, std::array<Dims, kCount> strides,
       ParallelFor::Items items)
      : Walk(shape, std::move(strides)) {
    position_ = items.begin;
    size_ = items.end;
    int64_t rest = position_;
    for (size_t axis = dims_.size(); rest > 0; rest /= dims_[axis]) {
      --axis;
      index_[axis] = rest % dims_[axis];
      for (size_t i = 0; i < kCount; ++i) {
        offsets_[i] += index_[axis] * strides_[i][axis];
      }
    }
  }

  explicit operator bool() const { return position_ < size_; }
  int64_t operator[](size_t tensor) const { return offsets_[tensor]; }
  // The offset into a dense tensor of the shape.
  int64_t position() const { return position_; }
  const Dims& index() const { return index_; }

  void operator++() {
    ++position_;
    for (size_t axis = dims_.size(); axis-- > 0;) {
      const bool wraps = ++index_[axis] == dims_[axis];
      const int64_t steps = wraps ? 1 - dims_[axis] : 1;
      for (size_t i = 0; i < kCount; ++i) {
        offsets_[i] += steps * strides_[i][axis];
      }
      if (!wraps) return;
      index_[axis] = 0;
    }
  }

 private:
  Dims dims_;
  std::array<Dims, kCount> strides_;
  Dims index_;
  std::array<int64_t, kCount> offsets_{};
  int64_t position_ = 0;
  int64_t size_;
};

// Calls body(at) for each position of a Walk, in a ParallelFor.
template <size_t kCount, typename Body>
absl::Status WalkInParallel(const KernelContext& op, const Shape& shape,
                            const std::array<Dims, kCount>& strides,
                            double steps, const Body& body) {
  return ParallelFor(op, shape.NumElements(), steps)
      .Run([&](ParallelFor::Items items) {
        for (Walk<kCount> at(shape, strides, items); at; ++at) body(at);
        return absl::OkStatus();
      });
}

// Calls body(i) for each i below `count`, in a ParallelFor.
template <typename Body>
absl::Status CountInParallel(const KernelContext& op, int64_t count,
                             double steps, const Body& body) {
  return ParallelFor(op, count, steps).Run([&](ParallelFor::Items items) {
    for (int64_t i = items.begin; i < items.end; ++i) body(i);
    return absl::OkStatus();
  });
}

// Strides that read a dense tensor as if it had the shape `to`.
inline Dims StridesAs(const Shape& shape, const Shape& to) {
  // One element may have any rank, even one above that of `to`.
  if (shape.NumElements() == 1) return Dims(to.rank());
  return BroadcastStrides(shape, DenseStrides(shape), to.rank());
}

// A shape as [outer, extent, inner] around one axis, which may be negative.
struct AroundAxis {
  AroundAxis(const Shape& shape, int64_t signed_axis)
      : axis(static_cast<int>(signed_axis < 0 ? signed_axis + shape.rank()
                                              : signed_axis)),
        outer(shape.Product(0, axis)),
        extent(shape[axis]),
        inner(shape.Product(axis + 1, shape.rank())) {}

  // Lines run along the axis, `inner` elements apart.
  int64_t lines() const { return outer * inner; }
  int64_t At(int64_t line, int64_t i) const {
    return (line / inner * extent + i) * inner + line % inner;
  }

  int axis;
  int64_t outer;
  int64_t extent;
  int64_t inner;
};

// The kernel of an operator whose output has the bytes of input 0.
absl::Status CopyBytes(const KernelContext& op);

// Fills the dense tensor `to` from elements of its type that lie `strides`
// apart, starting at `from`.
void CopyStrided(const std::byte* from, const Dims& strides,
                 const TensorView& to);

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_LOOPS_H_
