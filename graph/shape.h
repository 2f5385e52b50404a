#ifndef NNRT_GRAPH_SHAPE_H_
#define NNRT_GRAPH_SHAPE_H_

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"

namespace nnrt {

// A dimension that is known only at run time.
inline constexpr int64_t kDynamic = -1;

// One integer per axis: extents, strides, an index, a permutation.
using Dims = absl::InlinedVector<int64_t, 8>;

// The extents of a tensor. The default is a scalar.
class Shape {
 public:
  Shape() = default;
  Shape(std::initializer_list<int64_t> dims) : dims_(dims) {}
  explicit Shape(Dims dims) : dims_(std::move(dims)) {}
  explicit Shape(absl::Span<const int64_t> dims)
      : dims_(dims.begin(), dims.end()) {}

  static Shape UnknownRank();
  static Shape Dynamic(int rank) { return Shape(Dims(rank, kDynamic)); }

  bool has_rank() const { return has_rank_; }
  // 0 when the rank is unknown.
  int rank() const { return static_cast<int>(dims_.size()); }
  const Dims& dims() const { return dims_; }
  Dims& dims() { return dims_; }
  int64_t operator[](int64_t axis) const { return dims_[axis]; }
  int64_t& operator[](int64_t axis) { return dims_[axis]; }
  int64_t back() const { return dims_.back(); }

  bool IsStatic() const;

  // The product of axes [begin, end), or kDynamic. Saturates on overflow.
  int64_t Product(int begin, int end) const;
  int64_t NumElements() const {
    return has_rank_ ? Product(0, rank()) : kDynamic;
  }

  // Axes [begin, end).
  Shape Slice(int begin, int end) const;
  Shape& Append(const Shape& tail);

  // "[1, ?, 3]", or "[...]" when the rank is unknown.
  std::string ToString() const;

  bool operator==(const Shape& other) const = default;

 private:
  Dims dims_;
  bool has_rank_ = true;
};

// Whether two dimensions may be equal at run time.
constexpr bool MayEqual(int64_t a, int64_t b) {
  return a == b || a == kDynamic || b == kDynamic;
}

// What is known of a shape that is both `a` and `b`; none if they conflict.
std::optional<Shape> Merge(const Shape& a, const Shape& b);

// What is known of a shape that is either `a` or `b`.
Shape Join(const Shape& a, const Shape& b);

// NumPy's rule; none if the shapes do not broadcast.
std::optional<Shape> Broadcast(const Shape& a, const Shape& b);

// Row-major strides of a static shape, in elements.
Dims DenseStrides(const Shape& shape);

// Strides that read a tensor of `shape` and `strides` as if it were broadcast
// to `rank` axes.
Dims BroadcastStrides(const Shape& shape, const Dims& strides, int rank);

// Fails for a shape past graph/limits.h or with a dimension below kDynamic.
absl::Status CheckLimits(const Shape& shape);

// "[1, 2, 3]".
std::string ToString(absl::Span<const int64_t> values);

}  // namespace nnrt

#endif  // NNRT_GRAPH_SHAPE_H_
