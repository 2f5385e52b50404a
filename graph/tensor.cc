#include "graph/tensor.h"

#include <cstring>

namespace nnrt {

int64_t TensorView::Int(int64_t index) const {
  if (type == DataType::kInt64) return As<int64_t>()[index];
  if (type == DataType::kInt32) return As<int32_t>()[index];
  int64_t value = 0;
  ConvertElements(type, At(index), DataType::kInt64, &value, 1);
  return value;
}

double TensorView::Real(int64_t index) const {
  double value = 0;
  ConvertElements(type, At(index), DataType::kFloat64, &value, 1);
  return value;
}

Dims TensorView::Ints() const {
  Dims values(size());
  ConvertElements(type, data, DataType::kInt64, values.data(), size());
  return values;
}

std::string TensorView::ToString() const {
  return absl::StrCat(Name(type), " ", shape.ToString());
}

TensorView Tensor::View() const {
  // Views serve outputs too; nothing writes through a view of a constant.
  return {.type = type,
          .shape = shape,
          .data = const_cast<std::byte*>(data.data()),
          .quantization = is_quantized() ? quantization.get() : nullptr,
          .format = format};
}

absl::Status OutputBuffer::Claim(const TensorView& like) {
  view_ = like;
  view_.data = offered_;
  const size_t bytes = like.bytes();
  if (offered_ != nullptr && bytes <= offered_capacity_) {
    return absl::OkStatus();
  }
  absl::Status status = spill_.Reserve(bytes);
  view_.data = spill_.data();
  return status;
}

absl::Status OutputBuffer::CopyFrom(const TensorView& value) {
  NNRT_RETURN_IF_ERROR(Claim(value));
  std::memcpy(view_.data, value.data, value.bytes());
  return absl::OkStatus();
}

}  // namespace nnrt
