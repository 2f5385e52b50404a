#include "graph/shape.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_join.h"
#include "graph/limits.h"
#include "graph/status.h"

namespace nnrt {
namespace {

int64_t SaturatingProduct(int64_t a, int64_t b) {
  int64_t product = 0;
  return __builtin_mul_overflow(a, b, &product)
             ? std::numeric_limits<int64_t>::max()
             : product;
}

}  // namespace

Shape Shape::UnknownRank() {
  Shape shape;
  shape.has_rank_ = false;
  return shape;
}

bool Shape::IsStatic() const {
  return has_rank_ && std::all_of(dims_.begin(), dims_.end(),
                                  [](int64_t dim) { return dim >= 0; });
}

int64_t Shape::Product(int begin, int end) const {
  int64_t product = 1;
  for (int axis = begin; axis < end; ++axis) {
    if (dims_[axis] < 0) return kDynamic;
    product = SaturatingProduct(product, dims_[axis]);
  }
  return product;
}

Shape Shape::Slice(int begin, int end) const {
  return Shape(Dims(dims_.begin() + begin, dims_.begin() + end));
}

Shape& Shape::Append(const Shape& tail) {
  dims_.insert(dims_.end(), tail.dims_.begin(), tail.dims_.end());
  return *this;
}

std::string Shape::ToString() const {
  if (!has_rank_) return "[...]";
  const auto format = [](std::string* out, int64_t dim) {
    out->append(dim == kDynamic ? "?" : absl::StrCat(dim));
  };
  return absl::StrCat("[", absl::StrJoin(dims_, ", ", format), "]");
}

std::optional<Shape> Merge(const Shape& a, const Shape& b) {
  if (!a.has_rank()) return b;
  if (!b.has_rank()) return a;
  if (a.rank() != b.rank()) return std::nullopt;
  Shape merged = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (!MayEqual(a[axis], b[axis])) return std::nullopt;
    if (a[axis] == kDynamic) merged[axis] = b[axis];
  }
  return merged;
}

Shape Join(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank() || a.rank() != b.rank()) {
    return Shape::UnknownRank();
  }
  Shape joined = a;
  for (int axis = 0; axis < a.rank(); ++axis) {
    if (a[axis] != b[axis]) joined[axis] = kDynamic;
  }
  return joined;
}

std::optional<Shape> Broadcast(const Shape& a, const Shape& b) {
  if (!a.has_rank() || !b.has_rank()) return Shape::UnknownRank();
  const Shape& shorter = a.rank() < b.rank() ? a : b;
  Shape result = a.rank() < b.rank() ? b : a;
  for (int axis = 0; axis < shorter.rank(); ++axis) {
    const int64_t other = shorter[axis];
    int64_t& dim = result[result.rank() - shorter.rank() + axis];
    if (other == 1) continue;
    if (dim == 1 || dim == kDynamic) {
      dim = other;
    } else if (!MayEqual(dim, other)) {
      return std::nullopt;
    }
  }
  return result;
}

Dims DenseStrides(const Shape& shape) {
  Dims strides(shape.rank(), 1);
  for (int axis = shape.rank() - 1; axis > 0; --axis) {
    strides[axis - 1] = strides[axis] * shape[axis];
  }
  return strides;
}

Dims BroadcastStrides(const Shape& shape, const Dims& strides, int rank) {
  Dims result(rank, 0);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != 1) result[rank - shape.rank() + axis] = strides[axis];
  }
  return result;
}

absl::Status CheckLimits(const Shape& shape) {
  if (shape.rank() > kMaxRank) {
    return InvalidError("rank ", shape.rank(), " is over the limit of ",
                        kMaxRank);
  }
  int64_t elements = 1;
  for (const int64_t dim : shape.dims()) {
    if (dim < kDynamic) {
      return InvalidError("shape ", shape.ToString(),
                          " has a negative dimension");
    }
    elements = SaturatingProduct(elements, std::max<int64_t>(dim, 1));
  }
  if (elements > kMaxElements) {
    return InvalidError("shape ", shape.ToString(), " is over the limit of ",
                        kMaxElements, " elements");
  }
  return absl::OkStatus();
}

std::string ToString(absl::Span<const int64_t> values) {
  return absl::StrCat("[", absl::StrJoin(values, ", "), "]");
}

}  // namespace nnrt
