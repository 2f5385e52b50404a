#include "graph/data_type.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace nnrt {

namespace {

template <typename To, typename From>
To Converted(From value) {
  To result{};
  ConvertElements(DataTypeOf<From>(), &value, DataTypeOf<To>(), &result, 1);
  return result;
}

TEST(DataTypeTest, FloatsTruncateAndSaturate) {
  EXPECT_EQ(Converted<int32_t>(-2.9F), -2);
  EXPECT_EQ(Converted<int32_t>(0x1p31F), INT32_MAX);
  EXPECT_EQ(Converted<int64_t>(0x1p63), INT64_MAX);
  EXPECT_EQ(Converted<int64_t>(-HUGE_VAL), INT64_MIN);
  EXPECT_EQ(Converted<uint64_t>(0x1p64F), UINT64_MAX);
  EXPECT_EQ(Converted<uint8_t>(-1.0), 0);
  EXPECT_EQ(Converted<int16_t>(std::numeric_limits<float>::quiet_NaN()), 0);
}

TEST(DataTypeTest, IntegersWrapAndKeepAllTheirBits) {
  EXPECT_EQ(Converted<int8_t>(int32_t{200}), -56);
  EXPECT_EQ(Converted<uint64_t>(int8_t{-1}), UINT64_MAX);
  EXPECT_EQ(Converted<int64_t>(uint64_t{INT64_MAX}), INT64_MAX);
}

TEST(DataTypeTest, AnythingButZeroIsTrue) {
  EXPECT_TRUE(Converted<bool>(int32_t{256}));
  EXPECT_TRUE(Converted<bool>(0.25F));
  EXPECT_FALSE(Converted<bool>(-0.0));
  const uint8_t flag = 0x80;
  float value = 0;
  ConvertElements(DataType::kBool, &flag, DataType::kFloat32, &value, 1);
  EXPECT_EQ(value, 1);
}

TEST(DataTypeTest, HalvesRoundOnceToEven) {
  EXPECT_EQ(Converted<Half>(1 + 0x1p-11).bits, 0x3c00);
  EXPECT_EQ(Converted<Half>(1 + 0x3p-11).bits, 0x3c02);
  // As a float, this would be a tie.
  EXPECT_EQ(Converted<Half>(1 + 0x1p-11 + 0x1p-40).bits, 0x3c01);
  EXPECT_EQ(Converted<Half>(0x1p-24F).bits, 0x0001);
  EXPECT_EQ(Converted<Half>(-1e-300).bits, 0x8000);
  EXPECT_EQ(Converted<Half>(int32_t{65519}).bits, 0x7bff);
  EXPECT_EQ(Converted<Half>(int32_t{65520}).bits, 0x7c00);
}

TEST(DataTypeTest, EveryHalfSurvivesAWiderType) {
  for (uint32_t bits = 0; bits <= UINT16_MAX; ++bits) {
    const auto wide = Converted<double>(Half{static_cast<uint16_t>(bits)});
    ASSERT_EQ(std::isnan(wide), (bits & 0x7fff) > 0x7c00);
    ASSERT_TRUE(std::isnan(wide) || Converted<Half>(wide).bits == bits) << bits;
  }
}

}  // namespace

}  // namespace nnrt
