// The lowerings of quantised operators, and what they share.
#ifndef NNRT_DEVICE_CPU_OPERATORS_INTEGER_LOWERING_H_
#define NNRT_DEVICE_CPU_OPERATORS_INTEGER_LOWERING_H_

#include <array>
#include <optional>

#include "device/cpu/kernels/integer/kernels.h"
#include "device/cpu/operators/lowering.h"
#include "ops/elementwise/quantize.h"
#include "ops/nn/window.h"

namespace nnrt::cpu {

using ByteTable = std::array<uint8_t, 256>;
// The table that changes nothing.
ByteTable AllBytes();
// `y` may be `x`.
Task TableTask(const ByteTable& table, Ref x, Ref y, int64_t size);

inline ByteCode CodeOf(DataType type, int32_t zero_point) {
  return {-LowestByte(type), zero_point - LowestByte(type)};
}

// To the whole range of the type.
Rounding RoundingOf(DataType type, int32_t zero_point);

// Whether the tensor has entries, with zero points that its type can hold.
bool HasByteEntries(const TensorView& view);

// The functions below are for the tensors that pass this.
inline bool HasOneEntry(const TensorView& view) {
  return HasByteEntries(view) && !view.quantization->per_channel();
}
inline double ScaleOf(const TensorView& view) {
  return view.quantization->scales[0];
}
inline ByteCode CodeOf(const TensorView& view) {
  return CodeOf(view.type, view.quantization->zero_points[0]);
}
Rounding RoundingOf(const TensorView& view, Fuse fuse);
// How many steps of the tensor a real `unit` is. It is kept finite, even times
// any sum.
float StepsPer(double unit, const TensorView& view);

// For a quantised operator whose kernel computes in floats, a few lines at a
// time in the cache.
class ByteEnds {
 public:
  // None unless its first input and its output have one entry each.
  static std::optional<ByteEnds> Of(const OpView& op);

  void Load(const uint8_t* x, int64_t count, float* to) const {
    kernels_->dequantize(x, code_, x_scale_, to, count);
  }
  void Store(const float* from, int64_t count, uint8_t* y) const {
    quantize_(from, y_scale_, rounding_, y, count);
  }

 private:
  explicit ByteEnds(const OpView& op);

  const IntegerKernels* kernels_ = &BestIntegerKernels();
  decltype(IntegerKernels::quantize_away) quantize_;
  ByteCode code_;
  Rounding rounding_;
  float x_scale_;
  float y_scale_;
};

}  // namespace nnrt::cpu

#endif  // NNRT_DEVICE_CPU_OPERATORS_INTEGER_LOWERING_H_
