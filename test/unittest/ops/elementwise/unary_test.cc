#include "test/unittest/ops/op_tester.h"
#include "test/unittest/ops/special_values.h"

namespace nnrt {

namespace {

using enum DataType;

OpTester On(OpType type, const Values& x, DataType data_type = kFloat32) {
  return OpTester(type).Constant({std::ssize(x)}, x, data_type);
}

TEST(ReluBuilderTest, KeepsNan) {
  EXPECT_THAT(On(OH_NN_OPS_RELU, {-1, 2, -kInf, kInf, kNan}).Run(),
              HasValues({0, 2, 0, kInf, kNan}));
  EXPECT_THAT(On(OH_NN_OPS_RELU, {-128, 127}, kInt8).Run(),
              HasValues({0, 127}));
}

TEST(ReluBuilderTest, KeepsAnyShape) {
  for (const Shape& shape :
       {Shape(), Shape{0, 3}, Shape{kDynamic, 2}, Shape::UnknownRank()}) {
    EXPECT_THAT(OpTester(OH_NN_OPS_RELU).Input(shape).Infer(), HasShape(shape));
  }
}

TEST(ReluBuilderTest, Requantizes) {
  EXPECT_THAT(On(OH_NN_OPS_RELU, {0, 10, 14, 255}, kUint8)
                  .Quantized({{0.5}, {10}})
                  .Output({4}, kUint8)
                  .Quantized({{0.25}, {100}})
                  .Run(),
              HasValues({100, 100, 108, 255}));
}

TEST(Relu6BuilderTest, LimitsBothEnds) {
  EXPECT_THAT(On(OH_NN_OPS_RELU6, {-1, 3, 7, kNan}).Run(),
              HasValues({0, 3, 6, kNan}));
  EXPECT_THAT(On(OH_NN_OPS_RELU6, {5, 200}, kUint8).Run(), HasValues({5, 6}));
}

TEST(SigmoidBuilderTest, SaturatesWithoutOverflow) {
  EXPECT_THAT(On(OH_NN_OPS_SIGMOID, {-kInf, -1000, 0, 1, 1000, kNan}).Run(),
              HasValues({0, 0, 0.5, 0.73105858, 1, kNan}));
}

TEST(SigmoidBuilderTest, RejectsPlainIntegers) {
  EXPECT_THAT(OpTester(OH_NN_OPS_SIGMOID).Input({2}, kInt8).Infer(),
              FailsWith("expected a float or a quantised type, found INT8"));
}

TEST(TanhBuilderTest, Computes) {
  EXPECT_THAT(On(OH_NN_OPS_TANH, {-kInf, 0, 1}).Run(),
              HasValues({-1, 0, 0.76159416}));
}

TEST(SwishBuilderTest, Computes) {
  EXPECT_THAT(On(OH_NN_OPS_SWISH, {-1000, 1, kInf}).Run(),
              HasValues({0, 0.73105858, kInf}));
}

TEST(HardSigmoidBuilderTest, HasASlopeOfOneSixth) {
  EXPECT_THAT(On(OH_NN_OPS_HARD_SIGMOID, {-4, 0, 1.5, 4}).Run(),
              HasValues({0, 0.5, 0.75, 1}));
}

TEST(HSwishBuilderTest, Computes) {
  EXPECT_THAT(On(OH_NN_OPS_HSWISH, {-4, -1.5, 1.5, 4}).Run(),
              HasValues({0, -0.375, 1.125, 4}));
}

TEST(ErfBuilderTest, Computes) {
  EXPECT_THAT(On(OH_NN_OPS_ERF, {-kInf, 0, 1}).Run(),
              HasValues({-1, 0, 0.84270079}));
}

TEST(SqrtBuilderTest, GivesNanBelowZero) {
  EXPECT_THAT(On(OH_NN_OPS_SQRT, {-1, 0, 9}).Run(), HasValues({kNan, 0, 3}));
}

TEST(RsqrtBuilderTest, GivesInfinityAtZero) {
  EXPECT_THAT(On(OH_NN_OPS_RSQRT, {-1, 0, 4}).Run(),
              HasValues({kNan, kInf, 0.5}));
}

TEST(ReciprocalBuilderTest, KeepsTheSignOfZero) {
  EXPECT_THAT(On(OH_NN_OPS_RECIPROCAL, {-0.0, 0, 4}).Run(),
              HasValues({-kInf, kInf, 0.25}));
}

TEST(LogBuilderTest, FollowsIeeeOutsideItsDomain) {
  EXPECT_THAT(On(OH_NN_OPS_LOG, {-1, 0, 1, 2}).Run(),
              HasValues({kNan, -kInf, 0, 0.69314718}));
}

TEST(SinBuilderTest, TakesRadians) {
  EXPECT_THAT(On(OH_NN_OPS_SIN, {0, 1, kInf}).Run(),
              HasValues({0, 0.84147098, kNan}));
}

TEST(CosBuilderTest, TakesRadians) {
  EXPECT_THAT(On(OH_NN_OPS_COS, {0, 1, kInf}).Run(),
              HasValues({1, 0.54030231, kNan}));
}

TEST(CeilBuilderTest, RoundsUp) {
  EXPECT_THAT(On(OH_NN_OPS_CEIL, {-1.5, 1.25, 2, kInf}).Run(),
              HasValues({-1, 2, 2, kInf}));
}

TEST(FloorBuilderTest, RoundsDown) {
  EXPECT_THAT(On(OH_NN_OPS_FLOOR, {-1.25, 1.5, 2, kNan}).Run(),
              HasValues({-2, 1, 2, kNan}));
}

TEST(RoundBuilderTest, TiesGoToEven) {
  EXPECT_THAT(On(OH_NN_OPS_ROUND, {0.5, 1.5, 2.5, -2.5, 2.6}).Run(),
              HasValues({0, 2, 2, -2, 3}));
}

TEST(AbsBuilderTest, WrapsTheLeastInteger) {
  EXPECT_THAT(On(OH_NN_OPS_ABS, {-2.5, -kInf}).Run(), HasValues({2.5, kInf}));
  EXPECT_THAT(On(OH_NN_OPS_ABS, {-128, -127, 3}, kInt8).Run(),
              HasValues({-128, 127, 3}));
  EXPECT_THAT(On(OH_NN_OPS_ABS, {-0x1p63}, kInt64).Run(), HasValues({-0x1p63}));
  EXPECT_THAT(On(OH_NN_OPS_ABS, {0x1p63}, kUint64).Run(), HasValues({0x1p63}));
}

TEST(NegBuilderTest, WrapsUnsignedIntegers) {
  EXPECT_THAT(On(OH_NN_OPS_NEG, {-2.5, kInf}).Run(), HasValues({2.5, -kInf}));
  EXPECT_THAT(On(OH_NN_OPS_NEG, {0, 1}, kUint8).Run(), HasValues({0, 255}));
}

TEST(SquareBuilderTest, OverflowsInItsOwnType) {
  EXPECT_THAT(On(OH_NN_OPS_SQUARE, {-3, 256}, kFloat16).Run(),
              HasValues({9, kInf}));
  EXPECT_THAT(On(OH_NN_OPS_SQUARE, {-3, 17}, kInt8).Run(), HasValues({9, 33}));
}

TEST(ExpBuilderTest, DefaultsToBaseE) {
  EXPECT_THAT(On(OH_NN_OPS_EXP, {-kInf, 0, 1, 1000}).Run(),
              HasValues({0, 1, 2.71828183, kInf}));
}

TEST(ExpBuilderTest, AppliesBaseScaleAndShiftTogether) {
  EXPECT_THAT(On(OH_NN_OPS_EXP, {0, 1})
                  .Param(OH_NN_EXP_BASE, kFloat32, {2})
                  .Param(OH_NN_EXP_SCALE, kFloat32, {3})
                  .Param(OH_NN_EXP_SHIFT, kFloat32, {1})
                  .Run(),
              HasValues({2, 16}));
}

TEST(ExpBuilderTest, RejectsOtherBasesOnlyAtCompilation) {
  for (const double base : {0.0, -2.0, kNan}) {
    const OpTester op =
        On(OH_NN_OPS_EXP, {1}).Param(OH_NN_EXP_BASE, kFloat32, {base});
    EXPECT_THAT(op.Build(), IsOk());
    EXPECT_THAT(op.Infer(),
                FailsWith("'base': expected -1 or a value above 0"));
  }
}

TEST(GeluBuilderTest, HasAnExactAndATanhForm) {
  EXPECT_THAT(On(OH_NN_OPS_GELU, {-1, 1, kInf}).Run(),
              HasValues({-0.15865525, 0.84134475, kInf}));
  EXPECT_THAT(On(OH_NN_OPS_GELU, {-1, 1})
                  .Param(OH_NN_GELU_APPROXIMATE, kBool, {1})
                  .Run(),
              HasValues({-0.15880801, 0.84119199}));
}

TEST(LeakyReluBuilderTest, DefaultsToRelu) {
  EXPECT_THAT(On(OH_NN_OPS_LEAKY_RELU, {-2, 2}).Run(), HasValues({0, 2}));
  EXPECT_THAT(On(OH_NN_OPS_LEAKY_RELU, {-2, 2})
                  .Param(OH_NN_LEAKY_RELU_NEGATIVE_SLOPE, kFloat32, {3})
                  .Run(),
              HasValues({-6, 2}));
}

TEST(ClipBuilderTest, AnAbsentBoundIsZero) {
  EXPECT_THAT(On(OH_NN_OPS_CLIP, {-1, 1, 3, kNan})
                  .Param(OH_NN_CLIP_MAX, kFloat32, {2})
                  .Run(),
              HasValues({0, 1, 2, kNan}));
  EXPECT_THAT(On(OH_NN_OPS_CLIP, {-1, 1}).Run(), HasValues({0, 0}));
}

TEST(ClipBuilderTest, IntegerBoundsTruncateAndSaturate) {
  EXPECT_THAT(On(OH_NN_OPS_CLIP, {-5, 5}, kInt32)
                  .Attr("min", {-1.9})
                  .Attr("max", {2.9})
                  .Run(),
              HasValues({-1, 2}));
  EXPECT_THAT(On(OH_NN_OPS_CLIP, {-5, 5}, kInt8)
                  .Attr("min", {200})
                  .Attr("max", {kInf})
                  .Run(),
              HasValues({127, 127}));
  EXPECT_THAT(On(OH_NN_OPS_CLIP, {0, 5}, kUint8)
                  .Attr("min", {-9})
                  .Attr("max", {-2})
                  .Run(),
              HasValues({0, 0}));
}

TEST(ClipBuilderTest, RejectsCrossedBounds) {
  for (const double min : {1.0, kNan}) {
    EXPECT_THAT(On(OH_NN_OPS_CLIP, {1}).Attr("min", {min}).Infer(),
                FailsWith("expected 'min' <= 'max'"));
  }
}

}  // namespace

}  // namespace nnrt
