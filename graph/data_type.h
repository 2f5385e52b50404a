#ifndef NNRT_GRAPH_DATA_TYPE_H_
#define NNRT_GRAPH_DATA_TYPE_H_

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "absl/types/span.h"
#include "neural_network_runtime/neural_network_runtime_type.h"

namespace nnrt {

enum class DataType : uint8_t {
  kUnknown = OH_NN_UNKNOWN,
  kBool = OH_NN_BOOL,
  kInt8 = OH_NN_INT8,
  kInt16 = OH_NN_INT16,
  kInt32 = OH_NN_INT32,
  kInt64 = OH_NN_INT64,
  kUint8 = OH_NN_UINT8,
  kUint16 = OH_NN_UINT16,
  kUint32 = OH_NN_UINT32,
  kUint64 = OH_NN_UINT64,
  kFloat16 = OH_NN_FLOAT16,
  kFloat32 = OH_NN_FLOAT32,
  kFloat64 = OH_NN_FLOAT64,
};
inline constexpr int kDataTypeCount = OH_NN_FLOAT64 + 1;

// IEEE binary16, for storage only.
struct Half {
  static constexpr float kLargest = 65504;

  static Half FromFloat(float value);
  float ToFloat() const;

  uint16_t bits;
};

// Whether float16 can stand in for these weights: the largest neither overflows
// nor loses most of its digits as a subnormal number.
bool SuitsHalves(absl::Span<const float> weights);

// As the C API spells it, less the prefix: "FLOAT32".
const char* Name(DataType type);

constexpr size_t SizeOf(DataType type) {
  constexpr uint8_t kSizes[kDataTypeCount] = {0, 1, 1, 2, 4, 8, 1,
                                              2, 4, 8, 2, 4, 8};
  return kSizes[static_cast<int>(type)];
}

constexpr bool IsFloat(DataType type) { return type >= DataType::kFloat16; }

constexpr bool IsInteger(DataType type) {
  return type >= DataType::kInt8 && type <= DataType::kUint64;
}

template <typename T>
constexpr DataType DataTypeOf() {
  if constexpr (std::is_same_v<T, bool>) return DataType::kBool;
  if constexpr (std::is_same_v<T, int8_t>) return DataType::kInt8;
  if constexpr (std::is_same_v<T, int16_t>) return DataType::kInt16;
  if constexpr (std::is_same_v<T, int32_t>) return DataType::kInt32;
  if constexpr (std::is_same_v<T, int64_t>) return DataType::kInt64;
  if constexpr (std::is_same_v<T, uint8_t>) return DataType::kUint8;
  if constexpr (std::is_same_v<T, uint16_t>) return DataType::kUint16;
  if constexpr (std::is_same_v<T, uint32_t>) return DataType::kUint32;
  if constexpr (std::is_same_v<T, uint64_t>) return DataType::kUint64;
  if constexpr (std::is_same_v<T, Half>) return DataType::kFloat16;
  if constexpr (std::is_same_v<T, float>) return DataType::kFloat32;
  if constexpr (std::is_same_v<T, double>) return DataType::kFloat64;
  return DataType::kUnknown;
}

// Converts `count` elements. Float to integer truncates, saturates and turns
// NaN into 0; integer to integer wraps; anything non-zero is true.
void ConvertElements(DataType from_type, const void* from, DataType to_type,
                     void* to, int64_t count);

}  // namespace nnrt

#endif  // NNRT_GRAPH_DATA_TYPE_H_
