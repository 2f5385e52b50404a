#include "test/unittest/ops/op_tester.h"
#include "test/unittest/ops/special_values.h"

namespace nnrt {

namespace {

using enum DataType;
using ::testing::AllOf;

OpTester OnMatrix(OpType type) {
  return OpTester(type).Constant({2, 3}, {-1, -2, -3, 4, 5, 6});
}

TEST(BiasAddBuilderTest, RepeatsOverTheLeadingAxes) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_BIAS_ADD).Constant({3}, {10, 20, 30}).Run(),
              HasValues({9, 18, 27, 14, 25, 36}));
}

TEST(BiasAddBuilderTest, DoesNotBroadcast) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_BIAS_ADD).Input({2, 1}).Infer(),
              FailsWith("expected shape [2, 3], found [2, 1]"));
  EXPECT_THAT(OnMatrix(OH_NN_OPS_BIAS_ADD).Input({1, 2, 3}).Infer(),
              FailsWith("expected rank 2 or less"));
}

TEST(ScaleBuilderTest, DefaultsToTheLastAxes) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_SCALE)
                  .Constant({3}, {1, 2, 3})
                  .Constant({3}, {0, 0, 1})
                  .Run(),
              HasValues({-1, -4, -8, 4, 10, 19}));
}

TEST(ScaleBuilderTest, StartsAtTheAxisAndActivates) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_SCALE)
                  .Constant({2}, {-1, 2})
                  .Constant({2}, {-2, -5})
                  .Param(OH_NN_SCALE_AXIS, kInt64, {-2})
                  .Param(OH_NN_SCALE_ACTIVATIONTYPE, kInt8, {2})
                  .Run(),
              HasValues({0, 0, 1, 3, 5, 6}));
}

TEST(ScaleBuilderTest, RejectsWeightsThatDoNotFit) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_SCALE)
                  .Input({3, 1})
                  .Input({3, 1})
                  .Attr("axis", {1})
                  .Infer(),
              FailsWith("expected rank 1 or less"));
  EXPECT_THAT(OnMatrix(OH_NN_OPS_SCALE).Input({3}).Input({1}).Infer(),
              FailsWith("'bias' (tensor 2): expected shape [3]"));
}

TEST(PReluBuilderTest, WeightsAreSharedOrFollowTheLastAxis) {
  EXPECT_THAT(OnMatrix(OH_NN_OPS_PRELU).Constant({1}, {2}).Run(),
              HasValues({-2, -4, -6, 4, 5, 6}));
  EXPECT_THAT(OnMatrix(OH_NN_OPS_PRELU).Constant({3}, {1, 2, -3}).Run(),
              HasValues({-1, -4, 9, 4, 5, 6}));
}

TEST(PReluBuilderTest, ADynamicWeightMayTurnOutToBeOneElement) {
  EXPECT_THAT(OpTester(OH_NN_OPS_PRELU).Input({}).Input({kDynamic}).Infer(),
              HasShape({}));
}

TEST(PReluBuilderTest, NeverWidensX) {
  EXPECT_THAT(OpTester(OH_NN_OPS_PRELU).Input({2, 1}).Input({3}).Infer(),
              FailsWith("a shape that broadcasts to [2, 1], found [3]"));
  EXPECT_THAT(
      OpTester(OH_NN_OPS_PRELU).Constant({}, {-1}).Constant({1}, {2}).Run(),
      AllOf(HasShape({}), HasValues({-2})));
}

}  // namespace

}  // namespace nnrt
