// Matrix products, and the layers that come whole.
#include <cmath>

#include "test/unittest/ops/op_tester.h"

namespace nnrt {

namespace {

OpTester MatMul(const Shape& a, const Shape& b) {
  return OpTester(OH_NN_OPS_MATMUL).Input(a).Input(b);
}

TEST(MatMulBuilderTest, BroadcastsTheBatchAfterTheTransposes) {
  EXPECT_THAT(MatMul({kDynamic, 1, 3, 2}, {5, 4, 3})
                  .Attr("transpose_a", {1})
                  .Attr("transpose_b", {1})
                  .Infer(),
              HasShape({kDynamic, 5, 2, 4}));
  EXPECT_THAT(MatMul({2, 3}, {4, 2}).Infer(), FailsWith("can multiply [2, 3]"));
  EXPECT_THAT(MatMul({2, 1, 1}, {3, 1, 1}).Infer(), FailsWith("can multiply"));
  EXPECT_THAT(MatMul({}, {1}).Infer(), FailsWith("rank 1 or more"));
}

TEST(MatMulBuilderTest, KeepsALoneVectorAsARow) {
  EXPECT_THAT(MatMul({3}, {3}).Infer(), HasShape({}));
  EXPECT_THAT(MatMul({3}, {3, 4}).Infer(), HasShape({1, 4}));
  EXPECT_THAT(MatMul({2, 1}, {3}).Infer(), HasShape({2, 3}));
}

TEST(MatMulBuilderTest, NumpyVectorsDropTheAddedAxis) {
  EXPECT_THAT(MatMul({3}, {5, 3, 4}).Attr("numpy_vectors", {1}).Infer(),
              HasShape({5, 4}));
  const auto result = OpTester(OH_NN_OPS_MATMUL)
                          .Constant({2, 2}, {1, 2, 3, 4})
                          .Constant({2}, {10, 1})
                          .Attr("numpy_vectors", {1})
                          .Run();
  EXPECT_THAT(result, HasShape({2}));
  EXPECT_THAT(result, HasValues({12, 34}));
}

TEST(MatMulBuilderTest, TakesAnotherTypeOnlyForQuantizedWeights) {
  OpTester op =
      OpTester(OH_NN_OPS_MATMUL).Input({2, 3}).Input({3, 2}, DataType::kInt8);
  EXPECT_THAT(op.Infer(), FailsWith("FLOAT32, the type of 'a'"));
  EXPECT_THAT(op.Quantized({{1, 1}, {0, 0}}).Infer(),
              HasType(DataType::kFloat32));
  EXPECT_THAT(op.Quantized({{1, 1, 1}, {0, 0, 0}}).Infer(),
              FailsWith("or 2: one per channel"));
}

TEST(MatMulBuilderTest, WidensQuantizedWeightsToFloat64) {
  OpTester op(OH_NN_OPS_MATMUL);
  op.Constant({1, 2}, {1, 2}, DataType::kFloat64);
  op.Constant({2, 1}, {3, 5}, DataType::kInt8).Quantized({{0.5}, {1}});
  EXPECT_THAT(op.Run(), HasValues({5}));
}

OpTester Dense(const Shape& x) {
  return OpTester(OH_NN_OPS_FULL_CONNECTION).Input(x).Input({5, 6});
}

TEST(FullConnectionBuilderTest, FlattensToRowsOrFromTheAxis) {
  EXPECT_THAT(Dense({4, 2, 3}).Infer(), HasShape({4, 5}));
  EXPECT_THAT(Dense({4, 2}).Infer(), FailsWith("whole rows of 6"));
  EXPECT_THAT(Dense({kDynamic, 4, 2, 3}).Attr("axis", {2}).Infer(),
              HasShape({kDynamic, 4, 5}));
  EXPECT_THAT(Dense({2, 3}).Attr("use_axis", {1}).Infer(), HasShape({5}));
  EXPECT_THAT(Dense({2, 3}).Attr("axis", {1}).Infer(),
              FailsWith("shape [5, 3]"));
}

TEST(FullConnectionBuilderTest, AddsAThirdInputUnlessToldNotTo) {
  OpTester op(OH_NN_OPS_FULL_CONNECTION);
  op.Constant({1}, {2}).Constant({1, 1}, {3});
  EXPECT_THAT(OpTester(op).Attr("has_bias", {1}).Infer(),
              FailsWith("no input 'bias'"));
  EXPECT_THAT(op.Constant({1}, {10}).Run(), HasValues({16}));
  EXPECT_THAT(op.Attr("has_bias", {0}).Run(), HasValues({6}));
}

TEST(FullConnectionBuilderTest, RejectsAnAxisThatIsNotToBeUsedWhenAdded) {
  OpTester op = Dense({2, 6});
  op.Param(OH_NN_FULL_CONNECTION_USE_AXIS, DataType::kBool, {0});
  OpTester forgiven = op;
  forgiven.Param(OH_NN_FULL_CONNECTION_USE_AXIS, DataType::kBool, {1});
  EXPECT_THAT(
      op.Param(OH_NN_FULL_CONNECTION_AXIS, DataType::kInt64, {1}).Build(),
      FailsWith("'use_axis' is false"));
  EXPECT_THAT(
      forgiven.Param(OH_NN_FULL_CONNECTION_AXIS, DataType::kInt64, {1}).Build(),
      IsOk());
}

TEST(FullConnectionBuilderTest, NeedsABiasOfTheInputsKind) {
  EXPECT_THAT(Dense({6}).Input({5}, DataType::kInt32).Infer(),
              FailsWith("expected FLOAT32, found INT32"));
}

// 3 inputs, 5 units and a batch of 2. `lead` is the axis of the directions.
OpTester Lstm(const Shape& lead, int64_t weight_rows = 20) {
  OpTester op = OpTester(OH_NN_OPS_LSTM).Input({kDynamic, 2, 3});
  for (const Shape& each : {Shape{weight_rows, 3}, Shape{20, 5}, Shape{40},
                            Shape{2, 5}, Shape{2, 5}}) {
    op.Input(Shape(lead).Append(each));
  }
  return op.Output().Output();
}

TEST(LSTMBuilderTest, PutsTheDirectionsSideBySide) {
  OpTester op = Lstm({2}).Output();
  EXPECT_THAT(op.Infer(), FailsWith("expected shape [1, 20, 5]"));
  const auto result = op.Attr("bidirectional", {1}).Infer();
  EXPECT_THAT(result, HasShape({kDynamic, 2, 10}, 0));
  EXPECT_THAT(result, HasShape({2, 2, 5}, 2));
}

TEST(LSTMBuilderTest, OneDirectionNeedsNoAxis) {
  const auto result = Lstm({}).Output({kDynamic, 5}).Infer();
  EXPECT_THAT(result, HasShape({1, 2, 5}, 1));
  EXPECT_THAT(result, HasShape({2, 5}, 2));
  EXPECT_THAT(Lstm({}, 16).Output().Infer(),
              FailsWith("expected shape [20, 3]"));
}

TEST(LSTMBuilderTest, RejectsStacksProjectionsAndWildZoneout) {
  for (const char* name :
       {"layers", "projection_size", "zoneout_cell", "zoneout_hidden"}) {
    EXPECT_THAT(Lstm({1}).Output().Attr(name, {2}).Infer(), FailsWith(name));
  }
}

// One class, and three boxes of side 2: the first two overlap with an IoU of
// 1/3.
OpTester Detect(const std::vector<double>& scores) {
  OpTester op(OH_NN_OPS_DETECTION_POST_PROCESS);
  op.Constant({1, 3, 4}, std::vector<double>(12));
  op.Constant({1, 3, std::ssize(scores) / 3}, scores);
  op.Constant({3, 4}, {1, 1, 2, 2, 1, 2, 2, 2, 9, 9, 2, 2});
  op.Attr("scale", {5, 5, 10, 10})
      .Attr("classes", {1})
      .Attr("iou_threshold", {0.3});
  op.Attr("max_detections", {3}).Attr("classes_per_detection", {1});
  return op.Output().Output().Output().Output();
}

TEST(DetectionPostProcessBuilderTest, SuppressesOverlapsAndZeroesTheRest) {
  const auto result = Detect({0.5, 0.75, 0.25}).Run();
  EXPECT_THAT(result, HasValues({0, 1, 2, 3, 8, 8, 10, 10, 0, 0, 0, 0}, 0));
  EXPECT_THAT(result, HasValues({0.75, 0.25, 0}, 2));
  EXPECT_THAT(result, HasValues({2}, 3));
}

TEST(DetectionPostProcessBuilderTest, NearTiesGoToTheLowerIndexAndNanLoses) {
  EXPECT_THAT(Detect({0.5, 0.5 + 0x1p-24, NAN}).Run(),
              HasValues({0, 0, 2, 2, 0, 0, 0, 0, 0, 0, 0, 0}));
}

TEST(DetectionPostProcessBuilderTest, RejectsCountsThatDoNotFit) {
  const OpTester op = Detect({0, 0, 0});
  for (const char* name :
       {"scale", "classes", "max_detections", "classes_per_detection"}) {
    EXPECT_THAT(OpTester(op).Attr(name, {0}).Infer(), FailsWith(name));
    EXPECT_THAT(OpTester(op).Attr(name, {0x1p62}).Infer(), FailsWith(name));
  }
  EXPECT_THAT(OpTester(op).Attr("regular_nms", {1}).Infer(),
              FailsWith("detections_per_class"));
  EXPECT_THAT(Detect(std::vector<double>(9)).Infer(),
              FailsWith("expected shape [1, 3, 1]"));
}

}  // namespace

}  // namespace nnrt
