#include "ops/elementwise/convert.h"

#include "test/unittest/ops/op_tester.h"
#include "test/unittest/ops/special_values.h"

namespace nnrt {

namespace {

using enum DataType;

OpTester Casting(const Values& x, DataType from, DataType to) {
  const Shape shape = {std::ssize(x)};
  return OpTester(OH_NN_OPS_CAST)
      .Constant(shape, x, from)
      .Constant({}, {static_cast<double>(to)}, kInt32)
      .Output(shape, to);
}

OpTester QuantCast(const Shape& shape, const Values& x, DataType type) {
  return OpTester(OH_NN_OPS_QUANT_DTYPE_CAST).Constant(shape, x, type);
}

TEST(CastBuilderTest, FloatsTruncateAndSaturate) {
  EXPECT_THAT(Casting({-1.9, 1.9, 300, -kInf, kNan}, kFloat32, kInt8).Run(),
              HasValues({-1, 1, 127, -128, 0}));
  EXPECT_THAT(Casting({0, -0.5, kNan}, kFloat16, kBool).Run(),
              HasValues({0, 1, 1}));
}

TEST(CastBuilderTest, IgnoresQuantization) {
  EXPECT_THAT(Casting({3}, kFloat32, kInt8).Quantized({{0.5}, {7}}).Run(),
              HasValues({3}));
}

TEST(CastBuilderTest, NeedsItsTypeWhenAdded) {
  const OpTester op = OpTester(OH_NN_OPS_CAST).Input({2});
  EXPECT_THAT(OpTester(op).Input({}, kInt32).Build(),
              FailsWith("expected data set before"));
  for (const double code : {-1, 13}) {
    EXPECT_THAT(OpTester(op).Constant({}, {code}, kInt32).Build(),
                FailsWith("expected an OH_NN_DataType"));
  }
  EXPECT_THAT(OpTester(op).Constant({}, {12}, kInt8).Build(), IsOk());
}

TEST(CastBuilderTest, RejectsAnOutputOfAnotherTypeOnlyAtCompilation) {
  const OpTester op = OpTester(OH_NN_OPS_CAST)
                          .Input({2})
                          .Constant({}, {OH_NN_INT64}, kInt32)
                          .Output({2}, kInt32);
  EXPECT_THAT(op.Build(), IsOk());
  EXPECT_THAT(op.Infer(),
              FailsWith("expected 4, as the output is INT32, found 5"));
}

TEST(QuantDTypeCastBuilderTest, AddsTheZeroPointAndThenRoundsAwayFromZero) {
  EXPECT_THAT(QuantCast({6}, {-0.25, 0.25, -1.25, 100, -kInf, kNan}, kFloat32)
                  .Output({6}, kInt8)
                  .Quantized({{0.5}, {1}})
                  .Run(),
              HasValues({1, 2, -2, 127, -128, 1}));
}

TEST(QuantDTypeCastBuilderTest, KeepsTheBitsOfFloat64) {
  EXPECT_THAT(QuantCast({1}, {0.5 - 1e-12}, kFloat64)
                  .Output({1}, kUint8)
                  .Quantized({{1}, {0}})
                  .Run(),
              HasValues({0}));
}

TEST(QuantDTypeCastBuilderTest, ChannelsFollowTheAxis) {
  const OpTester op = QuantCast({2, 2}, {1, 2, 3, 4}, kUint8)
                          .Quantized({{1, 10}, {0, 1}})
                          .Output({2, 2}, kFloat32);
  EXPECT_THAT(op.Run(), HasValues({1, 2, 20, 30}));
  EXPECT_THAT(
      OpTester(op).Param(OH_NN_QUANT_DTYPE_CAST_AXIS, kInt64, {-1}).Run(),
      HasValues({1, 10, 3, 30}));
  EXPECT_THAT(OpTester(op).Attr("axis", {2}).Run(),
              FailsWith("'axis': expected a value in [-2, 1], found 2"));
}

TEST(QuantDTypeCastBuilderTest, IgnoresTheAxisForOneEntry) {
  EXPECT_THAT(QuantCast({1}, {-3}, kInt8)
                  .Quantized({{2}, {-5}})
                  .Output({1}, kUint8)
                  .Quantized({{0.5}, {100}})
                  .Attr("axis", {-0x1p63})
                  .Run(),
              HasValues({108}));
}

TEST(QuantDTypeCastBuilderTest, NeedsBothTypesAtFinish) {
  for (const QuantDTypeCastAttrs& attrs :
       {QuantDTypeCastAttrs{.source_type = 0},
        QuantDTypeCastAttrs{.target_type = 0}}) {
    EXPECT_EQ(
        PinnedReturnCode(QuantDTypeCastBuilder::Make(attrs)->CheckAtFinish()),
        OH_NN_FAILED);
  }
  EXPECT_THAT(QuantDTypeCastBuilder::Make({-7, 99})->CheckAtFinish(), IsOk());
}

}  // namespace

}  // namespace nnrt
