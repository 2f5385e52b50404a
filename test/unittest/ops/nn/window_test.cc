// The operators that slide a window over an image.
#include <limits>

#include "test/unittest/ops/op_tester.h"

namespace nnrt {

namespace {

constexpr double kSame = 0;
constexpr double kValid = 1;

OpTester Conv(const Shape& x, const Shape& weight,
              OpType type = OH_NN_OPS_CONV2D) {
  return OpTester(type).Input(x).Input(weight).Input({weight[0]});
}

// The row [1, 2, 3] and the filter [10, 1].
OpTester RowConv(OpType type) {
  return OpTester(type)
      .Constant({1, 1, 3, 1}, {1, 2, 3})
      .Constant({1, 1, 2, 1}, {10, 1})
      .Constant({1}, {0});
}

TEST(Conv2DBuilderTest, KeepsDynamicAxesOpen) {
  EXPECT_THAT(Conv({kDynamic, 9, kDynamic, 3}, {8, 3, 3, 3})
                  .Attr("strides", {2, 2})
                  .Infer(),
              HasShape({kDynamic, 4, kDynamic, 8}));
}

TEST(Conv2DBuilderTest, TellsModeFromPadsByTheElementCount) {
  const auto with = [](OH_NN_TensorType role, DataType type,
                       const std::vector<double>& values) {
    return Conv({1, 5, 5, 1}, {1, 3, 3, 1}).Param(role, type, values).Infer();
  };
  EXPECT_THAT(with(OH_NN_CONV2D_PAD, DataType::kInt8, {kSame}),
              HasShape({1, 5, 5, 1}));
  EXPECT_THAT(with(OH_NN_CONV2D_PAD_MODE, DataType::kInt8, {2}),
              HasShape({1, 3, 3, 1}));
  EXPECT_THAT(with(OH_NN_CONV2D_PAD_MODE, DataType::kInt64, {1, 0, 2, 2}),
              HasShape({1, 4, 7, 1}));
  EXPECT_THAT(with(OH_NN_CONV2D_PAD, DataType::kInt64, {1, 1}),
              FailsWith("4 elements"));
}

TEST(Conv2DBuilderTest, SameLowerPadsInFront) {
  OpTester op = RowConv(OH_NN_OPS_CONV2D).Attr("pad_mode", {kSame});
  EXPECT_THAT(op.Run(), HasValues({12, 23, 30}));
  EXPECT_THAT(op.Attr("same_lower", {1}).Run(), HasValues({1, 12, 23}));
}

TEST(Conv2DBuilderTest, ChecksOnlyTheWeightsRankWhenAdded) {
  EXPECT_THAT(Conv({4}, {1, 1, 1, 1}).Build(), IsOk());
  EXPECT_THAT(Conv({1, 4, 4, 1}, {1, 1, 1}).Build(), FailsWith("rank 4"));
}

TEST(Conv2DBuilderTest, RejectsGeometryThatCannotWork) {
  const auto with = [](const char* name, const std::vector<double>& values) {
    return Conv({1, 4, 4, 6}, {4, 3, 3, 6}).Attr(name, values).Infer();
  };
  EXPECT_THAT(with("strides", {1}), FailsWith("expected 2 values"));
  EXPECT_THAT(with("strides", {0x1p62, 1}), FailsWith("'strides'"));
  EXPECT_THAT(with("dilations", {1, 2}), FailsWith("window's width, 5"));
  EXPECT_THAT(with("pads", {0, -1, 0, 0}), FailsWith("'pads'"));
  EXPECT_THAT(with("groups", {0}), FailsWith("'groups'"));
  EXPECT_THAT(with("groups", {4}), FailsWith("channels that divide"));
  EXPECT_THAT(with("groups", {3}), FailsWith("filters that divide"));
  EXPECT_THAT(with("groups", {2}), FailsWith("(OHWI)"));
}

TEST(Conv2DBuilderTest, GivesTheBiasWithoutChannels) {
  const Shape empty = {1, 1 << 18, 1 << 18, 0};
  EXPECT_THAT(OpTester(OH_NN_OPS_CONV2D)
                  .Constant(empty, {})
                  .Constant(empty, {})
                  .Constant({1}, {7})
                  .Run(),
              HasValues({7}));
}

TEST(DepthwiseConv2DNativeBuilderTest, TakesItsGroupsFromTheInput) {
  const auto depthwise = [](const Shape& x, const Shape& weight) {
    return Conv(x, weight, OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE);
  };
  EXPECT_THAT(depthwise({1, 3, 3, kDynamic}, {6, 2, 2, 1}).Infer(),
              HasShape({1, 2, 2, 6}));
  EXPECT_THAT(depthwise({1, 3, 3, 3}, {1, 2, 2, 3}).Infer(),
              FailsWith("divide into 3 groups"));
  EXPECT_THAT(depthwise({3, 3, 3}, {3, 2, 2, 1}).Build(), FailsWith("rank 4"));
}

TEST(Conv2DTransposeBuilderTest, SizesFollowThePaddingMode) {
  OpTester op =
      Conv({kDynamic, 4, 4, 2}, {5, 3, 3, 2}, OH_NN_OPS_CONV2D_TRANSPOSE);
  op.Attr("strides", {2, 3})
      .Attr("dilations", {2, 1})
      .Attr("pads", {1, 2, 0, 0});
  EXPECT_THAT(op.Infer(), HasShape({kDynamic, 8, 12, 5}));
  EXPECT_THAT(op.Attr("output_pads", {1}).Infer(),
              HasShape({kDynamic, 9, 13, 5}));
  EXPECT_THAT(op.Attr("pad_mode", {kValid}).Infer(),
              HasShape({kDynamic, 12, 13, 5}));
  EXPECT_THAT(op.Attr("pad_mode", {kSame}).Infer(),
              HasShape({kDynamic, 9, 13, 5}));
}

TEST(Conv2DTransposeBuilderTest, SameLowerTrimsInFront) {
  OpTester op = RowConv(OH_NN_OPS_CONV2D_TRANSPOSE).Attr("pad_mode", {kSame});
  EXPECT_THAT(op.Run(), HasValues({10, 21, 32}));
  EXPECT_THAT(op.Attr("same_lower", {1}).Run(), HasValues({21, 32, 3}));
}

TEST(Conv2DTransposeBuilderTest, RejectsPadsThatLeaveNothingOrAddAStride) {
  const OpTester op = RowConv(OH_NN_OPS_CONV2D_TRANSPOSE);
  EXPECT_THAT(OpTester(op).Attr("pads", {0, 0, 2, 3}).Infer(),
              FailsWith("less than 4"));
  EXPECT_THAT(OpTester(op).Attr("output_pads", {0, 1}).Infer(),
              FailsWith("[0, 0], found 1"));
  EXPECT_THAT(OpTester(op).Attr("output_pads", {0, 0, 0}).Infer(),
              FailsWith("1 or 2 values"));
  EXPECT_THAT(OpTester(op).Attr("groups", {-1}).Infer(), FailsWith("'groups'"));
}

// Windows of two over the row [1, 2, 4, 8].
OpTester RowPool(OpType type, DataType data_type = DataType::kFloat32) {
  return OpTester(type)
      .Constant({1, 1, 4, 1}, {1, 2, 4, 8}, data_type)
      .Attr("kernel", {1, 2});
}

TEST(AvgPoolBuilderTest, CountsPadsOnlyWhenAsked) {
  OpTester op = RowPool(OH_NN_OPS_AVG_POOL).Attr("strides", {1, 2});
  op.Attr("pads", {0, 0, 1, 0}).Attr("round_mode", {1});
  EXPECT_THAT(op.Run(), HasValues({1, 3, 8}));
  // What hangs over the padded input never counts.
  EXPECT_THAT(op.Attr("count_pads", {1}).Run(), HasValues({0.5, 3, 8}));
}

TEST(AvgPoolBuilderTest, NeedsAKernelUnlessGlobal) {
  OpTester op = OpTester(OH_NN_OPS_AVG_POOL).Input({2, kDynamic, 5, 3});
  EXPECT_THAT(op.Infer(), FailsWith("'kernel'"));
  EXPECT_THAT(op.Attr("kernel", {-1, 1}).Infer(), FailsWith("found -1"));
  EXPECT_THAT(op.Attr("global", {1}).Infer(), HasShape({2, 1, 1, 3}));
}

TEST(AvgPoolBuilderTest, GivesZeroForAnImageWithoutPixels) {
  EXPECT_THAT(OpTester(OH_NN_OPS_AVG_POOL)
                  .Constant({1, int64_t{1} << 36, 0, 1}, {})
                  .Attr("global", {1})
                  .Run(),
              HasValues({0}));
}

TEST(MaxPoolBuilderTest, TakesAvgPoolsParameterTypes) {
  EXPECT_THAT(RowPool(OH_NN_OPS_MAX_POOL)
                  .Param(OH_NN_AVG_POOL_STRIDE, DataType::kInt64, {1, 2})
                  .Run(),
              HasValues({2, 8}));
}

TEST(MaxPoolBuilderTest, DilatesAndPadsInFront) {
  EXPECT_THAT(RowPool(OH_NN_OPS_MAX_POOL).Attr("dilations", {1, 2}).Run(),
              HasValues({4, 8}));
  EXPECT_THAT(RowPool(OH_NN_OPS_MAX_POOL)
                  .Attr("pad_mode", {kSame})
                  .Attr("same_lower", {1})
                  .Run(),
              HasValues({1, 2, 4, 8}));
}

TEST(MaxPoolBuilderTest, AWindowOutsideGivesTheLowestValueOrIsDropped) {
  const std::pair<DataType, double> lowest[] = {
      {DataType::kFloat32, std::numeric_limits<float>::lowest()},
      {DataType::kFloat16, -65504},
      {DataType::kInt16, -32768},
      {DataType::kUint8, 0}};
  for (const auto& [type, value] : lowest) {
    OpTester op = RowPool(OH_NN_OPS_MAX_POOL, type);
    op.Attr("strides", {1, 4}).Attr("round_mode", {1});
    EXPECT_THAT(op.Run(), HasValues({2, value}));
    EXPECT_THAT(op.Attr("starts_inside", {1}).Run(), HasValues({2}));
  }
}

TEST(MaxPoolBuilderTest, VisitsOnlyTheCellsInsideAHugeWindow) {
  EXPECT_THAT(RowPool(OH_NN_OPS_MAX_POOL)
                  .Attr("kernel", {0x1p24, 0x1p24})
                  .Attr("pad_mode", {kSame})
                  .Run(),
              HasValues({8, 8, 8, 8}));
}

OpTester Resize(const Shape& x) {
  return OpTester(OH_NN_OPS_RESIZE_BILINEAR).Input(x);
}

TEST(ResizeBilinearBuilderTest, TakesAnAbsentSizeFromTheOutput) {
  OpTester op = Resize({kDynamic, 2, 2, 3}).Attr("height", {4});
  EXPECT_THAT(op.Infer(), FailsWith("'width' is missing"));
  EXPECT_THAT(op.Output({kDynamic, kDynamic, 5, 3}).Infer(),
              HasShape({kDynamic, 4, 5, 3}));
}

TEST(ResizeBilinearBuilderTest, FitsTheProportionsInsideTheSize) {
  const auto fit = [](const Shape& x) {
    return Resize(x)
        .Attr("height", {10})
        .Attr("width", {10})
        .Attr("preserve_aspect_ratio", {1})
        .Infer();
  };
  EXPECT_THAT(fit({1, 3, 2, 1}), HasShape({1, 10, 7, 1}));
  EXPECT_THAT(fit({1, 1, 100, 1}), HasShape({1, 1, 10, 1}));
  EXPECT_THAT(fit({1, kDynamic, 2, 1}), HasShape({1, kDynamic, kDynamic, 1}));
}

TEST(ResizeBilinearBuilderTest, RejectsWhatCannotBeInterpolated) {
  EXPECT_THAT(Resize({1, 0, 2, 1}).Infer(), FailsWith("has pixels"));
  EXPECT_THAT(Resize({1, 2, 2, 1}).Attr("height", {-1}).Infer(),
              FailsWith("'height'"));
  EXPECT_THAT(Resize({1, 2, 2, 1}).Attr("coordinates", {3}).Infer(),
              FailsWith("[0, 2], found 3"));
}

}  // namespace

}  // namespace nnrt
