#include "test/unittest/ops/op_tester.h"

namespace nnrt {

namespace {

TEST(ShapeBuilderTest, IsAConstantOnceTheShapeIsStatic) {
  const auto result = OpTester(OH_NN_OPS_SHAPE).Input({2, 3}).Infer();
  EXPECT_THAT(result, HasType(DataType::kInt32));
  EXPECT_THAT(result, HasValues({2, 3}));
  EXPECT_THAT(OpTester(OH_NN_OPS_SHAPE).Input(Shape::UnknownRank()).Infer(),
              HasShape({kDynamic}));
}

TEST(ShapeBuilderTest, NeedsInt64ForAHugeExtent) {
  OpTester op = OpTester(OH_NN_OPS_SHAPE).Input({int64_t{1} << 31});
  EXPECT_THAT(op.Infer(), FailsWith("expected INT64"));
  EXPECT_THAT(op.Output({1}, DataType::kInt64).Infer(), HasValues({0x1p31}));
}

TEST(RankBuilderTest, WritesTheDeclaredTypeAndShape) {
  OpTester op = OpTester(OH_NN_OPS_RANK).Input({2, 3, 4});
  EXPECT_THAT(op.Infer(), HasShape({}));
  const auto result = op.Output({kDynamic}, DataType::kFloat16).Infer();
  EXPECT_THAT(result, HasShape({1}));
  EXPECT_THAT(result, HasValues({3}));
}

TEST(RankBuilderTest, RejectsAQuantizedOutput) {
  EXPECT_THAT(OpTester(OH_NN_OPS_RANK)
                  .Input({2})
                  .Output({1}, DataType::kInt8)
                  .Quantized({{0.5}, {0}})
                  .Infer(),
              FailsWith("no quantisation"));
}

TEST(FillBuilderTest, TakesOneValueAndAShape) {
  const OpTester op = OpTester(OH_NN_OPS_FILL).Constant({}, {7});
  EXPECT_THAT(OpTester(op).Ints({3}).Run(), HasValues({7, 7, 7}));
  EXPECT_THAT(OpTester(op).Ints({}).Run(), HasShape({}));
  EXPECT_THAT(OpTester(op).Ints({-1}).Infer(), FailsWith("no negative entry"));
  EXPECT_THAT(OpTester(op).Ints({0x1p40}).Infer(), FailsWith("over the limit"));
  EXPECT_THAT(OpTester(OH_NN_OPS_FILL).Input({2}).Ints({2}).Infer(),
              FailsWith("one element"));
}

OpTester Range(double start, double limit, double delta) {
  return OpTester(OH_NN_OPS_RANGE)
      .Input({1})
      .Param(OH_NN_RANGE_START, DataType::kInt64, {start})
      .Param(OH_NN_RANGE_LIMIT, DataType::kInt64, {limit})
      .Param(OH_NN_RANGE_DELTA, DataType::kInt64, {delta});
}

TEST(RangeBuilderTest, RoundsTheLengthUp) {
  EXPECT_THAT(Range(5, 0, -2).Infer(), HasValues({5, 3, 1}));
  EXPECT_THAT(Range(5, 0, 2).Infer(), HasShape({0}));
  EXPECT_THAT(Range(0, 5, 0).Infer(), FailsWith("other than 0"));
}

TEST(RangeBuilderTest, SpansAllOfInt64) {
  EXPECT_THAT(
      Range(-0x1p63, 0x1p63, 0x1p62).Output({4}, DataType::kInt64).Infer(),
      HasValues({-0x1p63, -0x1p62, 0, 0x1p62}));
  EXPECT_THAT(Range(0x1p63, -0x1p63, -0x1p63).Infer(), HasShape({2}));
  EXPECT_THAT(Range(-0x1p63, 0x1p63, 1).Infer(), FailsWith("over the limit"));
}

TEST(ConstantOfShapeBuilderTest, ConvertsTheValueToTheDeclaredType) {
  OpTester op = OpTester(OH_NN_OPS_CONSTANT_OF_SHAPE).Ints({2});
  op.Output({2}, DataType::kInt8).Attr("type_code", {45});
  EXPECT_THAT(op.Run(), HasValues({0, 0}));
  EXPECT_THAT(op.Attr("value", {-2.75}).Run(), HasValues({-2, -2}));
  EXPECT_THAT(op.Attr("value", {1e30}).Run(), HasValues({127, 127}));
  EXPECT_THAT(op.Attr("value", {1, 2}).Infer(),
              FailsWith("expected 1 element"));
}

}  // namespace

}  // namespace nnrt
