#include "frameworks/runtime/tensor_desc.h"

#include <utility>

namespace nnrt {

namespace {

absl::Status OverflowError(const TensorDesc& desc) {
  return InvalidError("the size of shape ", desc.shape().ToString(),
                      " overflows");
}

}  // namespace

TensorDesc TensorDesc::Of(const Tensor& tensor) {
  TensorDesc desc = {
      .name = tensor.name, .type = tensor.type, .format = tensor.format};
  desc.set_shape(tensor.shape);
  return desc;
}

Shape TensorDesc::shape() const {
  return rank == Rank::kUnknown ? Shape::UnknownRank()
                                : Shape(Dims(dims.begin(), dims.end()));
}

void TensorDesc::set_shape(const Shape& shape) {
  dims.resize(shape.rank());
  rank = shape.has_rank() ? Rank::kKnown : Rank::kUnknown;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    dims[axis] = static_cast<int32_t>(
        std::in_range<int32_t>(shape[axis]) ? shape[axis] : kDynamic);
  }
}

absl::StatusOr<size_t> TensorDesc::ElementCount() const {
  if (rank == Rank::kNeverSet) {
    return InvalidError("the descriptor has no shape");
  }
  size_t count = rank == Rank::kKnown ? 1 : 0;
  for (const int32_t dim : dims) {
    if (dim <= 0) return 0;
    if (__builtin_mul_overflow(count, dim, &count)) return OverflowError(*this);
  }
  return count;
}

absl::StatusOr<size_t> TensorDesc::ByteSize() const {
  NNRT_ASSIGN_OR_RETURN(size_t size, ElementCount());
  if (size != 0 && type == DataType::kUnknown) {
    return InvalidError("the descriptor has no data type");
  }
  if (__builtin_mul_overflow(size, SizeOf(type), &size)) {
    return OverflowError(*this);
  }
  return size;
}

}  // namespace nnrt
