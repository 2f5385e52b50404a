// An array is a Tensor that has a static shape and its data.
#ifndef NNRT_TOOLS_NNRT_IO_ARRAY_H_
#define NNRT_TOOLS_NNRT_IO_ARRAY_H_

#include <utility>

#include "graph/tensor.h"

namespace nnrt::cli {

// A new array, whose elements `fill` writes through a TensorView.
template <typename Fill>
absl::StatusOr<Tensor> MakeArray(DataType type, const Shape& shape,
                                 const Fill& fill) {
  NNRT_RETURN_IF_ERROR(CheckLimits(shape));
  TensorView view = {.type = type, .shape = shape};
  Block block;
  NNRT_RETURN_IF_ERROR(block.Reserve(view.bytes()));
  view.data = block.data();
  fill(view);
  return Tensor{.type = type,
                .shape = shape,
                .data = Buffer(std::move(block), view.bytes())};
}

inline void SetElement(const TensorView& view, int64_t index, double value) {
  ConvertElements(DataType::kFloat64, &value, view.type, view.At(index), 1);
}

// A long double holds every 64-bit integer.
long double ExactElement(const TensorView& view, int64_t index);

// Integers in full, and floats to six digits.
std::string ElementText(const TensorView& view, int64_t index);

// Fails at the first value that `type` cannot hold. Only a float that becomes
// a narrower float may be rounded.
absl::StatusOr<Tensor> ConvertArray(const Tensor& array, DataType type);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_ARRAY_H_
