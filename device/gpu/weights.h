// Constants as the device keeps them.
#ifndef NNRT_DEVICE_GPU_WEIGHTS_H_
#define NNRT_DEVICE_GPU_WEIGHTS_H_

#include <functional>
#include <string>

#include "graph/tensor.h"
#include "ops/op_view.h"

namespace nnrt::gpu {

// Rows of floats, or of codes: a weight is then (code - centre) * scale +
// offset, with those two factors for each run. shaders/matrix.glsl reads both.
struct Matrix {
  // A word of a plane has one bit of each of this many codes.
  static constexpr int64_t kGroup = 32;

  bool has_codes() const { return bits != 0; }
  // In words of a row.
  int64_t planes_at() const;
  int64_t factors_at() const;
  size_t row_bytes() const;
  size_t bytes() const { return rows * row_bytes(); }
  // Equal for equal forms.
  std::string Key() const;

  int64_t rows = 0;
  int64_t depth = 0;
  // Of the floats, or of the factors.
  DataType type = DataType::kFloat32;
  // 4, 5, 6 or 8; or 16, for bfloat16 without factors.
  int32_t bits = 0;
  int32_t centre = 0;
  int64_t run = 1;
  // 2 if there are offsets.
  int32_t factors = 1;
};

struct Packing {
  // Of the node.
  int input = 1;
  Matrix matrix;
  // With the input and the form, it tells whether two packings are the same.
  std::string source;
  // The row starts out as zeros.
  std::function<void(int64_t row, std::byte* to)> pack_row;
};

// A matrix whose rows are `value`'s elements in order or, if `transposes`, the
// columns of those. With `may_narrow` it is float16 if that holds each weight.
Packing PackFloats(const TensorView& value, int64_t rows, bool transposes,
                   bool may_narrow);
// Any constant, as a column of its `stored` type.
Packing PackElements(const TensorView& value, DataType stored);
// Of BlockMatMul and BlockGather.
Packing PackNarrow(const OpView& op, bool may_narrow);

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_WEIGHTS_H_
