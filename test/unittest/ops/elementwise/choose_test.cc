#include "test/unittest/ops/op_tester.h"
#include "test/unittest/ops/special_values.h"

namespace nnrt {

namespace {

using enum DataType;

OpTester Choosing(OpType type, const Shape& condition, const Values& flags) {
  return OpTester(type).Constant(condition, flags, kBool);
}

// Between two tensors of shape [2, 2].
OpTester OnSquares(OpType type, const Shape& condition, const Values& flags) {
  return Choosing(type, condition, flags)
      .Constant({2, 2}, {1, 2, 3, 4})
      .Constant({2, 2}, {5, 6, 7, 8});
}

TEST(WhereBuilderTest, BroadcastsAllThree) {
  EXPECT_THAT(Choosing(OH_NN_OPS_WHERE, {2, 1}, {1, 0})
                  .Constant({2}, {1, 2})
                  .Constant({}, {9})
                  .Run(),
              HasValues({1, 2, 9, 9}));
  EXPECT_THAT(OnSquares(OH_NN_OPS_WHERE, {2}, {1, 0}).Run(),
              HasValues({1, 6, 3, 8}));
}

TEST(WhereBuilderTest, FollowsTheFirstAxisIfNothingElseFits) {
  EXPECT_THAT(Choosing(OH_NN_OPS_WHERE, {2}, {0, 1})
                  .Constant({2, 3}, {1, 2, 3, 4, 5, 6})
                  .Constant({1}, {9})
                  .Run(),
              HasValues({9, 9, 9, 4, 5, 6}));
  EXPECT_THAT(OnSquares(OH_NN_OPS_WHERE, {3}, {1, 0, 1}).Infer(),
              FailsWith("a shape that broadcasts with [2, 2], found [3]"));
}

TEST(WhereBuilderTest, LeavesADynamicLastAxisOpenForEitherRule) {
  EXPECT_THAT(Choosing(OH_NN_OPS_WHERE, {2}, {0, 1})
                  .Input({2, kDynamic})
                  .Input({1})
                  .Infer(),
              HasShape({2, kDynamic}));
}

TEST(WhereBuilderTest, RequantizesEachSide) {
  EXPECT_THAT(Choosing(OH_NN_OPS_WHERE, {2}, {1, 0})
                  .Constant({}, {3}, kInt8)
                  .Quantized({{2}, {0}})
                  .Constant({}, {3}, kInt8)
                  .Quantized({{4}, {1}})
                  .Output({2}, kInt8)
                  .Quantized({{2}, {0}})
                  .Run(),
              HasValues({3, 4}));
}

TEST(SelectBuilderTest, TakesThreeFormsOfCondition) {
  EXPECT_THAT(OnSquares(OH_NN_OPS_SELECT, {2, 2}, {1, 0, 0, 1}).Run(),
              HasValues({1, 6, 7, 4}));
  EXPECT_THAT(OnSquares(OH_NN_OPS_SELECT, {1, 1, 1}, {0}).Run(),
              HasValues({5, 6, 7, 8}));
  EXPECT_THAT(OnSquares(OH_NN_OPS_SELECT, {2}, {1, 0}).Run(),
              HasValues({1, 2, 7, 8}));
}

TEST(SelectBuilderTest, DoesNotBroadcast) {
  EXPECT_THAT(OnSquares(OH_NN_OPS_SELECT, {1, 2}, {1, 0}).Infer(),
              FailsWith("'condition' (tensor 0): expected shape [2, 2]"));
  EXPECT_THAT(Choosing(OH_NN_OPS_SELECT, {}, {1}).Input({2}).Input({1}).Infer(),
              FailsWith("expected shape [2], found [1]"));
}

}  // namespace

}  // namespace nnrt
