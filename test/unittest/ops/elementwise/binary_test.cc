#include "test/unittest/ops/op_tester.h"
#include "test/unittest/ops/special_values.h"

namespace nnrt {

namespace {

using enum DataType;
using ::testing::AllOf;

OpTester On(OpType type, const Values& a, const Values& b,
            DataType data_type = kFloat32) {
  return OpTester(type)
      .Constant({std::ssize(a)}, a, data_type)
      .Constant({std::ssize(b)}, b, data_type);
}

TEST(AddBuilderTest, BroadcastsBothWays) {
  EXPECT_THAT(OpTester(OH_NN_OPS_ADD)
                  .Constant({2, 1}, {10, 20})
                  .Constant({3}, {1, 2, 3})
                  .Run(),
              AllOf(HasShape({2, 3}), HasValues({11, 12, 13, 21, 22, 23})));
  EXPECT_THAT(OpTester(OH_NN_OPS_ADD)
                  .Input({kDynamic, 1, kDynamic})
                  .Input({0, 4})
                  .Infer(),
              HasShape({kDynamic, 0, 4}));
}

TEST(AddBuilderTest, RejectsMismatchesOnlyAtCompilation) {
  const OpTester op = OpTester(OH_NN_OPS_ADD).Input({2, 3}).Input({2});
  EXPECT_THAT(op.Build(), IsOk());
  EXPECT_THAT(op.Infer(),
              FailsWith("Add (node 0): 'b' (tensor 1): expected a shape that "
                        "broadcasts with [2, 3], found [2]"));
  EXPECT_THAT(OpTester(OH_NN_OPS_ADD).Input({2}).Input({2}, kInt32).Infer(),
              FailsWith("expected FLOAT32, the type of 'a', found INT32"));
}

TEST(AddBuilderTest, ActivationMayHoldSeveralElements) {
  EXPECT_THAT(On(OH_NN_OPS_ADD, {-3, 3}, {1, 4})
                  .Param(OH_NN_ADD_ACTIVATIONTYPE, kInt8, {2, 9})
                  .Run(),
              HasValues({0, 6}));
}

TEST(AddBuilderTest, EachOperandHasItsOwnQuantization) {
  EXPECT_THAT(OpTester(OH_NN_OPS_ADD)
                  .Constant({2}, {4, 4}, kInt8)
                  .Quantized({{0.5, 2}, {0, 1}})
                  .Constant({}, {3}, kInt8)
                  .Quantized({{1}, {-1}})
                  .Output({2}, kInt8)
                  .Quantized({{0.25}, {-100}})
                  .Run(),
              HasValues({-76, -60}));
}

TEST(SubBuilderTest, IntegersWrapBeforeTheActivation) {
  EXPECT_THAT(On(OH_NN_OPS_SUB, {3, 5}, {5, 3}, kUint8)
                  .Param(OH_NN_SUB_ACTIVATIONTYPE, kInt8, {2})
                  .Run(),
              HasValues({6, 2}));
  EXPECT_THAT(On(OH_NN_OPS_SUB, {0x1p31 - 1}, {-1}, kInt32)
                  .Attr("activation", {1})
                  .Run(),
              HasValues({0}));
}

TEST(MulBuilderTest, Activates) {
  EXPECT_THAT(On(OH_NN_OPS_MUL, {-2, 2, 0}, {3, 4, kInf})
                  .Param(OH_NN_MUL_ACTIVATION_TYPE, kInt8, {1})
                  .Run(),
              HasValues({0, 8, kNan}));
}

TEST(DivBuilderTest, IntegersTruncateAndNeverTrap) {
  EXPECT_THAT(On(OH_NN_OPS_DIV, {-7, 7, -0x1p63}, {2, -2, -1}, kInt64).Run(),
              HasValues({-3, -3, -0x1p63}));
}

TEST(DivBuilderTest, OnlyIntegersFailOnZero) {
  EXPECT_THAT(On(OH_NN_OPS_DIV, {1, -1, 0}, {0}).Run(),
              HasValues({kInf, -kInf, kNan}));
  EXPECT_THAT(On(OH_NN_OPS_DIV, {1}, {0}, kInt32).Run(),
              FailsWith("a divisor of 0"));
  EXPECT_THAT(On(OH_NN_OPS_DIV, {}, {0}, kInt32).Run(), HasValues({}));
}

TEST(ModBuilderTest, HasTheSignOfTheDividend) {
  EXPECT_THAT(On(OH_NN_OPS_MOD, {-7, 7, -0x1p63}, {3, -3, -1}, kInt64).Run(),
              HasValues({-1, 1, 0}));
  EXPECT_THAT(On(OH_NN_OPS_MOD, {-7.5, 1}, {2, 0}).Run(),
              HasValues({-1.5, kNan}));
  EXPECT_THAT(On(OH_NN_OPS_MOD, {1}, {0}, kUint8).Run(),
              FailsWith("a divisor of 0"));
}

TEST(ModBuilderTest, FlooredHasTheSignOfTheDivisor) {
  for (const DataType type : {kInt32, kFloat32}) {
    EXPECT_THAT(On(OH_NN_OPS_MOD, {-7, 7, -6, 7}, {3, -3, 3, 3}, type)
                    .Attr("floored", {1})
                    .Run(),
                HasValues({2, -2, 0, 1}));
  }
}

TEST(MaximumBuilderTest, KeepsNanFromEitherSide) {
  EXPECT_THAT(On(OH_NN_OPS_MAXIMUM, {1, kNan, 1}, {2, 2, kNan}).Run(),
              HasValues({2, kNan, kNan}));
}

TEST(MinimumBuilderTest, KeepsNanFromEitherSide) {
  EXPECT_THAT(On(OH_NN_OPS_MINIMUM, {1, kNan, 1}, {2, 2, kNan}).Run(),
              HasValues({1, kNan, kNan}));
}

TEST(SquaredDifferenceBuilderTest, TakesBoolsToo) {
  EXPECT_THAT(On(OH_NN_OPS_SQUARED_DIFFERENCE, {1, 5}, {3}).Run(),
              HasValues({4, 4}));
  EXPECT_THAT(On(OH_NN_OPS_SQUARED_DIFFERENCE, {0, 1}, {1}, kBool).Run(),
              HasValues({1, 0}));
}

TEST(EltwiseBuilderTest, DefaultsToTheProduct) {
  EXPECT_THAT(On(OH_NN_OPS_ELTWISE, {2, 5}, {3}).Run(), HasValues({6, 15}));
  EXPECT_THAT(On(OH_NN_OPS_ELTWISE, {2, 5}, {3})
                  .Param(OH_NN_ELTWISE_MODE, kInt8, {1})
                  .Run(),
              HasValues({5, 8}));
  EXPECT_THAT(On(OH_NN_OPS_ELTWISE, {2, 5}, {3})
                  .Param(OH_NN_ELTWISE_MODE, kInt8, {2})
                  .Run(),
              HasValues({3, 5}));
}

TEST(EltwiseBuilderTest, RejectsModeThreeOnlyAtCompilation) {
  const OpTester op =
      On(OH_NN_OPS_ELTWISE, {1}, {1}).Param(OH_NN_ELTWISE_MODE, kInt8, {3});
  EXPECT_THAT(op.Build(), IsOk());
  EXPECT_THAT(op.Infer(),
              FailsWith("'mode': expected a value in [0, 2], found 3"));
}

TEST(PowBuilderTest, ScalesAndShiftsTheBase) {
  EXPECT_THAT(On(OH_NN_OPS_POW, {-2, -2}, {3, 0.5}).Run(),
              HasValues({-8, kNan}));
  EXPECT_THAT(On(OH_NN_OPS_POW, {1, 2}, {2})
                  .Param(OH_NN_POW_SCALE, kFloat32, {3})
                  .Param(OH_NN_POW_SHIFT, kFloat32, {1})
                  .Run(),
              HasValues({16, 49}));
}

TEST(PowBuilderTest, IntegersTakeAnyExponent) {
  EXPECT_THAT(On(OH_NN_OPS_POW, {3, 2, -1, 1, 0, -1},
                 {4, -1, -3, -0x1p63, 0, 0x1p62}, kInt64)
                  .Run(),
              HasValues({81, 0, -1, 1, 1, 1}));
  EXPECT_THAT(On(OH_NN_OPS_POW, {1, 10}, {3}, kInt8).Attr("scale", {2}).Run(),
              HasValues({8, 127}));
}

TEST(EqualBuilderTest, LeavesNanUnordered) {
  EXPECT_THAT(On(OH_NN_OPS_EQUAL, {-1, -0.0, 1, kNan}, {0}).Run(),
              HasValues({0, 1, 0, 0}));
}

TEST(NotEqualBuilderTest, LeavesNanUnordered) {
  EXPECT_THAT(On(OH_NN_OPS_NOT_EQUAL, {-1, -0.0, 1, kNan}, {0}).Run(),
              HasValues({1, 0, 1, 1}));
}

TEST(LessBuilderTest, LeavesNanUnordered) {
  EXPECT_THAT(On(OH_NN_OPS_LESS, {-1, -0.0, 1, kNan}, {0}).Run(),
              HasValues({1, 0, 0, 0}));
}

TEST(LessEqualBuilderTest, LeavesNanUnordered) {
  EXPECT_THAT(On(OH_NN_OPS_LESS_EQUAL, {-1, -0.0, 1, kNan}, {0}).Run(),
              HasValues({1, 1, 0, 0}));
}

TEST(GreaterBuilderTest, LeavesNanUnordered) {
  EXPECT_THAT(On(OH_NN_OPS_GREATER, {-1, -0.0, 1, kNan}, {0}).Run(),
              HasValues({0, 0, 1, 0}));
}

TEST(GreaterEqualBuilderTest, LeavesNanUnordered) {
  EXPECT_THAT(On(OH_NN_OPS_GREATER_EQUAL, {-1, -0.0, 1, kNan}, {0}).Run(),
              HasValues({0, 1, 1, 0}));
}

TEST(LessEqualBuilderTest, ComparesRealValuesAndIgnoresTheOutputsEntries) {
  EXPECT_THAT(OpTester(OH_NN_OPS_LESS_EQUAL)
                  .Constant({2}, {8, 9}, kInt8)
                  .Quantized({{0.5}, {0}})
                  .Constant({1}, {1}, kInt8)
                  .Quantized({{2}, {-1}})
                  .Output({2}, kBool)
                  .Quantized({{9}, {9}})
                  .Run(),
              HasValues({1, 0}));
}

TEST(EqualBuilderTest, GivesOnlyBool) {
  EXPECT_THAT(On(OH_NN_OPS_EQUAL, {1}, {1}).Infer(), HasType(kBool));
  EXPECT_THAT(On(OH_NN_OPS_EQUAL, {1}, {1}).Output({1}, kFloat32).Infer(),
              FailsWith("expected BOOL, found FLOAT32"));
}

TEST(LogicalAndBuilderTest, IsNotBitwise) {
  EXPECT_THAT(On(OH_NN_OPS_LOGICAL_AND, {1, 0, 1}, {2, 2, 0}, kInt32).Run(),
              HasValues({1, 0, 0}));
}

TEST(LogicalOrBuilderTest, CountsNanAsTrue) {
  EXPECT_THAT(On(OH_NN_OPS_LOGICAL_OR, {0, 0, kNan}, {0, 0.5, 0}).Run(),
              HasValues({0, 1, 1}));
}

TEST(LogicalNotBuilderTest, TestsTheRealValue) {
  EXPECT_THAT(OpTester(OH_NN_OPS_LOGICAL_NOT)
                  .Constant({2}, {0, 7}, kUint8)
                  .Quantized({{1}, {7}})
                  .Run(),
              AllOf(HasType(kBool), HasValues({0, 1})));
}

}  // namespace

}  // namespace nnrt
