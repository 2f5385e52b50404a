// Float weights that were dequantised are still whole multiples of a step in
// each column. As bytes again, they are read in a quarter of the time. The
// rows that meet them keep 24 bits, so the results are those of floats.
#ifndef NNRT_DEVICE_CPU_OPERATORS_INTEGER_STEPPED_H_
#define NNRT_DEVICE_CPU_OPERATORS_INTEGER_STEPPED_H_

#include <optional>

#include "device/cpu/weights/packed_words.h"

namespace nnrt::cpu {

class SteppedMatrix {
 public:
  // Element (k, column) is at k * depth_stride + column * column_stride.
  struct Source {
    const float* data;
    int64_t depth_stride;
    int64_t column_stride;
  };

  SteppedMatrix(int64_t depth, int64_t columns);

  // Whether the weights are such, and this CPU gains by it.
  bool Suits(const Source& weights) const;
  // In floats.
  int64_t size() const { return words_.Offset(1, 0) + 2 * words_.columns(); }
  absl::Status Pack(const Source& weights, float* to) const;

  // In floats, of a row that is ready for Multiply.
  int64_t row_size() const { return kDigits * digit_stride(); }
  void Prepare(const float* x, float* row) const;
  // c = rows * weights + bias, for columns that start at a multiple of
  // kMaxPanel. The bias may be null.
  void Multiply(const float* rows, int64_t count, const float* packed,
                const float* bias, Range columns, float* c,
                int64_t c_stride) const;

 private:
  // The column is step * (byte - zero).
  struct Steps {
    float step;
    float zero;
  };

  std::optional<Steps> FindSteps(const Source& weights, int64_t column) const;
  // A row's first digits are followed by its unit and its total.
  int64_t digit_stride() const {
    return RoundUp(words_.words() + 2, kMaxLanes);
  }

  int64_t columns_;
  // Padded to whole panels.
  PackedWords words_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_INTEGER_STEPPED_H_
