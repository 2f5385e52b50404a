#include "test/unittest/ops/op_tester.h"
#include "test/unittest/ops/special_values.h"

namespace nnrt {

namespace {

using enum DataType;

OpTester Lrn(const Shape& shape, const Values& x, double radius) {
  return OpTester(OH_NN_OPS_LRN)
      .Param(OH_NN_LRN_DEPTH_RADIUS, kInt64, {radius})
      .Param(OH_NN_LRN_ALPHA, kFloat32, {1})
      .Param(OH_NN_LRN_BETA, kFloat32, {1})
      .Constant(shape, x);
}

TEST(SoftmaxBuilderTest, DefaultsToTheLastAxisAndDoesNotOverflow) {
  EXPECT_THAT(OpTester(OH_NN_OPS_SOFTMAX)
                  .Constant({4, 2}, {1e30, 1e30, -kInf, 0, 0, 1, 0, kNan})
                  .Run(),
              HasValues({0.5, 0.5, 0, 1, 0.26894142, 0.73105858, kNan, kNan}));
}

TEST(SoftmaxBuilderTest, RejectsAnAxisOutOfRange) {
  EXPECT_THAT(OpTester(OH_NN_OPS_SOFTMAX)
                  .Input({2, 2})
                  .Param(OH_NN_SOFTMAX_AXIS, kInt64, {2})
                  .Infer(),
              FailsWith("'axis': expected a value in [-2, 1], found 2"));
  EXPECT_THAT(OpTester(OH_NN_OPS_SOFTMAX).Input({}).Infer(),
              FailsWith("a scalar has no axis"));
}

TEST(SoftmaxBuilderTest, SkipsTheLinesOfAnEmptyTensor) {
  const Shape shape = {int64_t{1} << 36, 0};
  EXPECT_THAT(OpTester(OH_NN_OPS_SOFTMAX).Constant(shape, {}).Run(),
              HasShape(shape));
}

TEST(LogSoftmaxBuilderTest, DefaultsToTheFirstAxisAndDoesNotUnderflow) {
  EXPECT_THAT(
      OpTester(OH_NN_OPS_LOG_SOFTMAX).Constant({2, 2}, {3, 0, 3, -2000}).Run(),
      HasValues({-0.69314718, 0, -0.69314718, -2000}));
}

TEST(LayerNormBuilderTest, IsExactFarFromZero) {
  EXPECT_THAT(OpTester(OH_NN_OPS_LAYER_NORM)
                  .Constant({2, 2}, {1e7, 1e7 + 2, 5, 5})
                  .Constant({2}, {2, 3})
                  .Constant({2}, {10, 20})
                  .Run(),
              HasValues({8, 23, 10, 20}));
}

TEST(LayerNormBuilderTest, ChecksTheAxisWhenAdded) {
  for (const double axis : {-1, 0, 2}) {
    EXPECT_THAT(OpTester(OH_NN_OPS_LAYER_NORM)
                    .Input({2, 3})
                    .Input({3})
                    .Input({3})
                    .Param(OH_NN_LAYER_NORM_BEGIN_NORM_AXIS, kInt64, {axis})
                    .Build(),
                FailsWith("'axis': expected a value in [1, 1]"));
  }
}

TEST(LayerNormBuilderTest, ComparesShapesLiterallyWhenAdded) {
  OpTester op =
      OpTester(OH_NN_OPS_LAYER_NORM).Input({2, kDynamic}).Input({kDynamic});
  EXPECT_THAT(OpTester(op).Input({kDynamic}).Build(), IsOk());
  EXPECT_THAT(op.Input({3}).Build(),
              FailsWith("'beta' (tensor 2): expected shape [?], found [3]"));
}

TEST(BatchNormBuilderTest, TakesScaleOffsetMeanAndVariance) {
  EXPECT_THAT(OpTester(OH_NN_OPS_BATCH_NORM)
                  .Constant({1, 2}, {5, 8})
                  .Constant({2}, {3, 2})
                  .Constant({2}, {10, 20})
                  .Constant({2}, {1, 7})
                  .Constant({2}, {4 - 1e-4, 0})
                  .Run(),
              HasValues({16, 220}));
}

TEST(BatchNormBuilderTest, ChannelsComeLast) {
  EXPECT_THAT(
      OpTester(OH_NN_OPS_BATCH_NORM)
          .Input({1, 2, 3})
          .Input({3})
          .Input({3})
          .Input({3})
          .Input({2})
          .Infer(),
      FailsWith("'variance' (tensor 4): expected shape [3], found [2]"));
}

TEST(InstanceNormBuilderTest, ChannelsAreOnAxisOneUnlessNhwc) {
  const auto run = [](OH_NN_Format format) {
    return OpTester(OH_NN_OPS_INSTANCE_NORM)
        .Constant({1, 2, 1, 2}, {0, 2, 4, 4})
        .Format(format)
        .Constant({2}, {1, 10})
        .Constant({2}, {0, 100})
        .Run();
  };
  EXPECT_THAT(run(OH_NN_FORMAT_NONE), HasValues({-1, 1, kNan, kNan}));
  EXPECT_THAT(run(OH_NN_FORMAT_NHWC), HasValues({-1, 90, 1, 110}));
}

TEST(InstanceNormBuilderTest, ChannelsComeLastIfOnlyThatFits) {
  OpTester op = OpTester(OH_NN_OPS_INSTANCE_NORM).Constant({1, 2, 1}, {0, 2});
  EXPECT_THAT(OpTester(op).Constant({1}, {2}).Constant({1}, {1}).Run(),
              HasValues({-1, 3}));
  EXPECT_THAT(op.Input({3}).Input({3}).Infer(),
              FailsWith("expected shape [2], found [3]"));
}

TEST(L2NormalizeBuilderTest, DefaultsToAllAxes) {
  OpTester op =
      OpTester(OH_NN_OPS_L2_NORMALIZE).Constant({2, 2}, {3, 0, 0, -4});
  EXPECT_THAT(op.Run(), HasValues({0.6, 0, 0, -0.8}));
  op.Param(OH_NN_L2_NORMALIZE_AXIS, kInt64, {-1});
  EXPECT_THAT(op.Run(), HasValues({1, 0, 0, -1}));
  EXPECT_THAT(op.Param(OH_NN_L2_NORMALIZE_ACTIVATION_TYPE, kInt8, {1}).Run(),
              HasValues({1, 0, 0, 0}));
}

TEST(L2NormalizeBuilderTest, EpsilonIsAFloorOfAtLeastOneMillionth) {
  OpTester op = OpTester(OH_NN_OPS_L2_NORMALIZE).Constant({}, {1e-4});
  EXPECT_THAT(op.Attr("epsilon", {0}).Run(), HasValues({0.1}));
  EXPECT_THAT(op.Attr("epsilon", {4}).Run(), HasValues({5e-5}));
}

TEST(LrnBuilderTest, SumsAWindowCutAtTheEdges) {
  EXPECT_THAT(Lrn({5}, {1, 2, 3, 4, 5}, 1).Run(),
              HasValues({1 / 5.0, 2 / 14.0, 3 / 29.0, 4 / 50.0, 5 / 41.0}));
  EXPECT_THAT(Lrn({2}, {3, 4}, 0x1p62).Run(), HasValues({3 / 25.0, 4 / 25.0}));
  EXPECT_THAT(Lrn({2}, {3, 4}, -1).Run(),
              FailsWith("'radius': expected 0 or more"));
}

TEST(LrnBuilderTest, ALargeValueStaysInItsWindow) {
  EXPECT_THAT(Lrn({4}, {kInf, 1, 1, 1}, 1).Run(),
              HasValues({kNan, 0, 1 / 3.0, 0.5}));
}

TEST(LrnBuilderTest, ChannelsComeLastUnlessNchw) {
  OpTester op = Lrn({1, 2, 1, 1}, {3, 4}, 1);
  EXPECT_THAT(op.Run(), HasValues({1 / 3.0, 0.25}));
  EXPECT_THAT(op.Format(OH_NN_FORMAT_NCHW).Run(), HasValues({0.12, 0.16}));
}

}  // namespace

}  // namespace nnrt
