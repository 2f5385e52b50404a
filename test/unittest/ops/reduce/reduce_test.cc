#include "test/unittest/ops/op_tester.h"
#include "test/unittest/ops/special_values.h"

namespace nnrt {

namespace {

using enum DataType;
using ::testing::AllOf;

OpTester OnMatrix(OpType type, const Values& axes) {
  return OpTester(type).Constant({2, 3}, {1, 2, 3, 4, 5, 6}).Ints(axes);
}

OpTester OnList(OpType type, const Values& x, DataType data_type = kFloat32) {
  return OpTester(type).Constant({std::ssize(x)}, x, data_type).Ints({0});
}

TEST(ReduceSumBuilderTest, DropsOrKeepsTheAxes) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_REDUCE_SUM, {0}).Run(),
              AllOf(HasShape({3}), HasValues({5, 7, 9})));
  EXPECT_THAT(OnMatrix(OH_NN_OPS_REDUCE_SUM, {-1, 1})
                  .Param(OH_NN_REDUCE_SUM_KEEP_DIMS, kBool, {1})
                  .Run(),
              AllOf(HasShape({2, 1}), HasValues({6, 15})));
  EXPECT_THAT(OnMatrix(OH_NN_OPS_REDUCE_SUM, {1, 0}).Run(),
              AllOf(HasShape({}), HasValues({21})));
  EXPECT_THAT(OnMatrix(OH_NN_OPS_REDUCE_SUM, {}).Run(), HasShape({2, 3}));
}

TEST(ReduceSumBuilderTest, CoeffCountsOnlyWithReduceToEnd) {
  OpTester op = OnMatrix(OH_NN_OPS_REDUCE_SUM, {0})
                    .Param(OH_NN_REDUCE_SUM_COEFF, kFloat32, {2});
  EXPECT_THAT(op.Run(), HasValues({5, 7, 9}));
  op.Param(OH_NN_REDUCE_SUM_REDUCE_TO_END, kBool, {1});
  EXPECT_THAT(op.Run(), HasValues({42}));
  EXPECT_THAT(op.Attr("coeff", {1e-6}).Run(), HasValues({21}));
}

TEST(ReduceSumBuilderTest, ReduceToEndReadsOnlyTheFirstAxis) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_REDUCE_SUM, {1, 99})
                  .Attr("reduce_to_end", {1})
                  .Attr("keep_dims", {1})
                  .Run(),
              AllOf(HasShape({2, 1}), HasValues({6, 15})));
}

TEST(ReduceSumBuilderTest, AxesMayComeAtRunTime) {
  OpTester op = OpTester(OH_NN_OPS_REDUCE_SUM).Input({2, 3}).Input({1}, kInt32);
  EXPECT_THAT(op.Infer(), HasShape(Shape::UnknownRank()));
  EXPECT_THAT(op.Attr("keep_dims", {1}).Infer(), HasShape(Shape::Dynamic(2)));
}

TEST(ReduceSumBuilderTest, RejectsBadAxes) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_REDUCE_SUM, {2}).Run(),
              FailsWith("'axes': expected a value in [-2, 1], found 2"));
  EXPECT_THAT(
      OpTester(OH_NN_OPS_REDUCE_SUM).Input({2}).Constant({1}, {0}).Infer(),
      FailsWith("expected INT32 or INT64, found FLOAT32"));
}

TEST(ReduceSumBuilderTest, HalvesAreSummedInAWiderType) {
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_SUM, {2048, 1, 1}, kFloat16).Run(),
              HasValues({2050}));
}

TEST(ReduceMeanBuilderTest, IntegersTruncateAndDoNotOverflow) {
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_MEAN, {-1, -2}, kInt32).Run(),
              HasValues({-1}));
  EXPECT_THAT(
      OnList(OH_NN_OPS_REDUCE_MEAN, {0x1p62, 0x1p62, 0x1p62}, kInt64).Run(),
      HasValues({0x1p62}));
}

TEST(ReduceMeanBuilderTest, OfNothing) {
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_MEAN, {}).Run(), HasValues({kNan}));
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_MEAN, {}, kInt32).Run(), HasValues({0}));
}

TEST(ReduceProdBuilderTest, StartsFromOne) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_REDUCE_PROD, {1}).Run(), HasValues({6, 120}));
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_PROD, {}).Run(), HasValues({1}));
}

TEST(ReduceMaxBuilderTest, KeepsNan) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_REDUCE_MAX, {0}).Run(), HasValues({4, 5, 6}));
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_MAX, {1, kNan, 2}).Run(),
              HasValues({kNan}));
}

TEST(ReduceMaxBuilderTest, OfNothingIsTheLeastOfTheType) {
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_MAX, {}).Run(), HasValues({-kInf}));
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_MAX, {}, kInt8).Run(), HasValues({-128}));
}

TEST(ReduceMaxBuilderTest, AScaledIntegerSaturates) {
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_MAX, {100}, kInt8)
                  .Attr("reduce_to_end", {1})
                  .Attr("coeff", {2})
                  .Run(),
              HasValues({127}));
}

TEST(ReduceMinBuilderTest, KeepsNan) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_REDUCE_MIN, {1}).Run(), HasValues({1, 4}));
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_MIN, {1, kNan, 0}).Run(),
              HasValues({kNan}));
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_MIN, {}, kInt16).Run(),
              HasValues({32767}));
}

TEST(ReduceL2BuilderTest, OfOneElementIsItsMagnitude) {
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_L2, {-3}).Run(), HasValues({3}));
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_L2, {3e30, 4e30}).Run(),
              HasValues({5e30}));
}

TEST(ReduceAllBuilderTest, IgnoresCoeff) {
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_ALL, {1, 0}, kBool).Run(),
              HasValues({0}));
  EXPECT_THAT(OnList(OH_NN_OPS_REDUCE_ALL, {1, 1}, kBool)
                  .Attr("reduce_to_end", {1})
                  .Attr("coeff", {0.5})
                  .Run(),
              HasValues({1}));
  EXPECT_THAT(OnMatrix(OH_NN_OPS_REDUCE_ALL, {0}).Run(),
              FailsWith("expected BOOL, found FLOAT32"));
}

TEST(AllBuilderTest, TakesNumbersAndAnInt64Flag) {
  EXPECT_THAT(OnList(OH_NN_OPS_ALL, {0.5, 0}).Run(), HasValues({0}));
  EXPECT_THAT(OnList(OH_NN_OPS_ALL, {}).Run(), HasValues({1}));
  EXPECT_THAT(OnMatrix(OH_NN_OPS_ALL, {1})
                  .Param(OH_NN_ALL_KEEP_DIMS, kInt64, {256})
                  .Run(),
              AllOf(HasShape({2, 1}), HasValues({1, 1})));
}

TEST(AllBuilderTest, MayDeclareAScalarAsOneElement) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_ALL, {0, 1}).Output({1}, kBool).Run(),
              AllOf(HasShape({1}), HasValues({1})));
}

}  // namespace

}  // namespace nnrt
