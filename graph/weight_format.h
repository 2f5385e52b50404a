// The forms in which weights stay narrow. A new one is a row here, and a case
// of Unpack in device/cpu/kernels/block/unpack-inl.h.
#ifndef NNRT_GRAPH_WEIGHT_FORMAT_H_
#define NNRT_GRAPH_WEIGHT_FORMAT_H_

#include <bit>
#include <cstdint>
#include <iterator>

#include "graph/data_type.h"

namespace nnrt {

// Model files store these numbers.
enum class WeightFormat : int8_t {
  kFloat16,
  kBfloat16,
  kInt8,
  kUint8,
  kUint4,
  kFloat32
};

struct WeightTraits {
  // Of the tensor that holds the codes.
  DataType type;
  int bits;
  // A weight is (code - zero point) * scale, and not the code itself.
  bool is_scaled;
  // The zero point where none is given.
  float middle;
  float (*decode)(uint32_t code);

  // The weights in one element of the tensor; the first has the low bits.
  constexpr int per_element() const { return bits < 8 ? 8 / bits : 1; }
  constexpr int element_bytes() const { return bits * per_element() / 8; }
};

template <typename T>
float DecodeInteger(uint32_t code) {
  return static_cast<T>(code);
}

inline constexpr WeightTraits kWeightTraits[] = {
    {DataType::kFloat16, 16, false, 0,
     [](uint32_t code) { return Half{static_cast<uint16_t>(code)}.ToFloat(); }},
    {DataType::kUint16, 16, false, 0,
     [](uint32_t code) { return std::bit_cast<float>(code << 16); }},
    {DataType::kInt8, 8, true, 0, DecodeInteger<int8_t>},
    {DataType::kUint8, 8, true, 128, DecodeInteger<uint8_t>},
    {DataType::kUint8, 4, true, 8, DecodeInteger<uint8_t>},
    // No narrower, but so a lookup and a product can share one copy.
    {DataType::kFloat32, 32, false, 0,
     [](uint32_t code) { return std::bit_cast<float>(code); }}};
inline constexpr int kWeightFormatCount = std::size(kWeightTraits);

constexpr const WeightTraits& TraitsOf(WeightFormat format) {
  return kWeightTraits[static_cast<int>(format)];
}

}  // namespace nnrt

#endif  // NNRT_GRAPH_WEIGHT_FORMAT_H_
