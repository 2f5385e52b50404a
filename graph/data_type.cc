#include "graph/data_type.h"

#include <fp16.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace nnrt {
namespace {

// A caller's BOOL may hold any byte, which `bool` may not.
struct Flag {
  uint8_t byte;
};

template <typename Visitor>
void VisitStorageType(DataType type, const Visitor& visit) {
  switch (type) {
    // clang-format off
    case DataType::kUnknown: return;
    case DataType::kBool: return visit(Flag{});
    case DataType::kInt8: return visit(int8_t{});
    case DataType::kInt16: return visit(int16_t{});
    case DataType::kInt32: return visit(int32_t{});
    case DataType::kInt64: return visit(int64_t{});
    case DataType::kUint8: return visit(uint8_t{});
    case DataType::kUint16: return visit(uint16_t{});
    case DataType::kUint32: return visit(uint32_t{});
    case DataType::kUint64: return visit(uint64_t{});
    case DataType::kFloat16: return visit(Half{});
    case DataType::kFloat32: return visit(float{});
    case DataType::kFloat64: return visit(double{});
      // clang-format on
  }
}

// Rounds to odd, so that a second rounding to binary16 is still correct.
float NarrowToOdd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || !std::isfinite(nearest)) return nearest;
  const uint32_t overshoot = std::abs(nearest) > std::abs(value) ? 1 : 0;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(nearest) - overshoot) |
                              1U);
}

template <typename To, typename From>
To Convert(From value) {
  if constexpr (std::is_same_v<From, Flag>) {
    return Convert<To>(value.byte != 0 ? 1 : 0);
  } else if constexpr (std::is_same_v<From, Half>) {
    return Convert<To>(value.ToFloat());
  } else if constexpr (std::is_same_v<To, Flag>) {
    return {static_cast<uint8_t>(value != 0)};
  } else if constexpr (std::is_same_v<To, Half>) {
    return Half::FromFloat(NarrowToOdd(static_cast<double>(value)));
  } else if constexpr (std::is_floating_point_v<From> &&
                       std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (std::isnan(value)) return 0;
    if (value <= static_cast<From>(Limits::min())) return Limits::min();
    if (value >= static_cast<From>(Limits::max())) return Limits::max();
    return static_cast<To>(value);
  } else {
    return static_cast<To>(value);
  }
}

}  // namespace

Half Half::FromFloat(float value) { return {fp16_ieee_from_fp32_value(value)}; }

float Half::ToFloat() const { return fp16_ieee_to_fp32_value(bits); }

bool SuitsHalves(absl::Span<const float> weights) {
  float largest = 0;
  for (const float weight : weights) {
    largest = std::max(largest, std::abs(weight));
  }
  return largest >= 0x1p-10F && largest <= Half::kLargest;
}

const char* Name(DataType type) {
  constexpr const char* kNames[kDataTypeCount] = {
      "UNKNOWN", "BOOL",   "INT8",   "INT16",   "INT32",   "INT64",  "UINT8",
      "UINT16",  "UINT32", "UINT64", "FLOAT16", "FLOAT32", "FLOAT64"};
  return kNames[static_cast<int>(type)];
}

void ConvertElements(DataType from_type, const void* from, DataType to_type,
                     void* to, int64_t count) {
  if (count == 0) return;
  if (from_type == to_type) {
    std::memcpy(to, from, count * SizeOf(to_type));
    return;
  }
  VisitStorageType(from_type, [&]<typename From>(From) {
    VisitStorageType(to_type, [&]<typename To>(To) {
      for (int64_t i = 0; i < count; ++i) {
        static_cast<To*>(to)[i] =
            Convert<To>(static_cast<const From*>(from)[i]);
      }
    });
  });
}

}  // namespace nnrt
