#include "test/unittest/ops/op_tester.h"
#include "test/unittest/ops/special_values.h"

namespace nnrt {

namespace {

using enum DataType;
using ::testing::AllOf;

OpTester TopK(const Values& x, double k) {
  return OpTester(OH_NN_OPS_TOP_K)
      .Constant({1, std::ssize(x)}, x)
      .Constant({}, {k}, kInt8)
      .Output()
      .Output();
}

OpTester ArgMax() {
  return OpTester(OH_NN_OPS_ARG_MAX).Constant({2, 3}, {1, 7, 7, 4, 2, 9});
}

TEST(TopKBuilderTest, NanLeadsAndTiesGoToTheLowerIndex) {
  EXPECT_THAT(TopK({2, kInf, 2, kNan, 1, kNan}, 4).Run(),
              AllOf(HasValues({kNan, kNan, kInf, 2}),
                    HasValues({3, 5, 1, 0}, 1), HasType(kInt32, 1)));
}

TEST(TopKBuilderTest, UnsortedKeepsTheOrderOfX) {
  EXPECT_THAT(TopK({5, 1, 9, 7}, 3).Param(OH_NN_TOP_K_SORTED, kBool, {0}).Run(),
              AllOf(HasValues({5, 9, 7}), HasValues({0, 2, 3}, 1)));
}

TEST(TopKBuilderTest, RejectsKOutOfRange) {
  for (const double k : {-1, 0, 3}) {
    EXPECT_THAT(TopK({1, 2}, k).Infer(),
                FailsWith("'k': expected a value in [1, 2]"));
  }
  EXPECT_THAT(TopK({}, 0).Run(), HasShape({1, 0}, 1));
}

TEST(TopKBuilderTest, KMayComeAtRunTime) {
  EXPECT_THAT(OpTester(OH_NN_OPS_TOP_K)
                  .Input({5, 3})
                  .Input({1}, kInt64)
                  .Output()
                  .Output()
                  .Param(OH_NN_TOP_K_AXIS, kInt64, {0})
                  .Infer(),
              HasShape({kDynamic, 3}, 1));
}

TEST(ArgMaxBuilderTest, DefaultsToTheLastAxisAndDropsIt) {
  EXPECT_THAT(ArgMax().Run(),
              AllOf(HasShape({2}), HasType(kInt32), HasValues({1, 2})));
  EXPECT_THAT(ArgMax()
                  .Param(OH_NN_ARG_MAX_AXIS, kInt64, {0})
                  .Param(OH_NN_ARG_MAX_KEEPDIMS, kBool, {1})
                  .Output({1, 3}, kInt64)
                  .Run(),
              HasValues({1, 0, 1}));
}

TEST(ArgMaxBuilderTest, GivesSeveralIndicesOrValues) {
  OpTester op = ArgMax().Param(OH_NN_ARG_MAX_TOP_K, kInt64, {2});
  EXPECT_THAT(op.Run(), AllOf(HasShape({2, 2}), HasValues({1, 2, 2, 0})));
  EXPECT_THAT(op.Param(OH_NN_ARG_MAX_OUT_MAX_VALUE, kBool, {1}).Run(),
              AllOf(HasType(kFloat32), HasValues({7, 7, 9, 4})));
}

TEST(ArgMaxBuilderTest, OutputTypeFollowsTheMode) {
  EXPECT_THAT(ArgMax().Output({2}, kFloat32).Infer(),
              FailsWith("expected INT32 or INT64, found FLOAT32"));
  EXPECT_THAT(ArgMax().Output({2}, kInt32).Attr("out_max_value", {1}).Infer(),
              FailsWith("expected FLOAT32, found INT32"));
  EXPECT_THAT(OpTester(OH_NN_OPS_ARG_MAX)
                  .Input(Shape::UnknownRank())
                  .Attr("out_max_value", {1})
                  .Infer(),
              HasType(kFloat32));
}

TEST(ArgMaxBuilderTest, RejectsAnAxisTooShortOrTooLong) {
  EXPECT_THAT(ArgMax().Attr("top_k", {4}).Infer(),
              FailsWith("'top_k': expected a value in [1, 3], found 4"));
  EXPECT_THAT(OpTester(OH_NN_OPS_ARG_MAX).Input({2, 0}).Infer(),
              FailsWith("expected an element along axis 1"));
  EXPECT_THAT(OpTester(OH_NN_OPS_ARG_MAX).Input({int64_t{1} << 32}).Infer(),
              FailsWith("expected INT64, for an axis of 4294967296"));
}

}  // namespace

}  // namespace nnrt
