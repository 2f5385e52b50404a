#include "test/unittest/ops/op_tester.h"

namespace nnrt {

namespace {

TEST(FlattenBuilderTest, DefaultAxisKeepsDynamicBatch) {
  EXPECT_THAT(OpTester(OH_NN_OPS_FLATTEN).Input({kDynamic, 3, 4}).Infer(),
              HasShape({kDynamic, 12}));
}

TEST(FlattenBuilderTest, RejectsAxisBeyondRankOnlyAtCompilation) {
  OpTester op(OH_NN_OPS_FLATTEN);
  op.Input({2, 3}).Param(OH_NN_FLATTEN_AXIS, DataType::kInt64, {3});
  EXPECT_THAT(op.Build(), IsOk());
  EXPECT_THAT(op.Infer(), FailsWith("expected a value in [-2, 2], found 3"));
}

TEST(FlattenBuilderTest, GivesAVectorWhereOneIsDeclared) {
  const auto flatten = [](const Shape& declared) {
    return OpTester(OH_NN_OPS_FLATTEN).Input({2, 3}).Output(declared).Infer();
  };
  EXPECT_THAT(flatten({kDynamic}), HasShape({6}));
  EXPECT_THAT(flatten({5}), FailsWith("expected shape [6], found [5]"));
}

OpTester Reshape(const Shape& x, const std::vector<double>& shape) {
  return OpTester(OH_NN_OPS_RESHAPE).Input(x).Ints(shape);
}

TEST(ReshapeBuilderTest, CopiesZeroAndFillsMinusOne) {
  const auto result = OpTester(OH_NN_OPS_RESHAPE)
                          .Constant({2, 1, 2}, {1, 2, 3, 4})
                          .Ints({0, -1})
                          .Run();
  EXPECT_THAT(result, HasShape({2, 2}));
  EXPECT_THAT(result, HasValues({1, 2, 3, 4}));
}

TEST(ReshapeBuilderTest, FillsMinusOneBesideADynamicOrEmptyCopy) {
  EXPECT_THAT(Reshape({kDynamic, 3, 4}, {0, -1}).Infer(),
              HasShape({kDynamic, 12}));
  EXPECT_THAT(Reshape({0, 3, 4}, {0, -1}).Infer(), HasShape({0, 12}));
  EXPECT_THAT(Reshape(Shape::UnknownRank(), {0, 2, -1}).Infer(),
              HasShape({kDynamic, 2, kDynamic}));
}

TEST(ReshapeBuilderTest, KnowsOnlyTheRankOfAFedShape) {
  EXPECT_THAT(OpTester(OH_NN_OPS_RESHAPE)
                  .Input({6})
                  .Input({3}, DataType::kInt32)
                  .Infer(),
              HasShape(Shape::Dynamic(3)));
}

TEST(ReshapeBuilderTest, AllowZeroMakesAnEmptyAxis) {
  EXPECT_THAT(Reshape({2, 0}, {0, 5}).Attr("allow_zero", {1}).Infer(),
              HasShape({0, 5}));
  EXPECT_THAT(Reshape({2, 0}, {0, -1}).Attr("allow_zero", {1}).Infer(),
              FailsWith("holds the elements"));
}

TEST(ReshapeBuilderTest, RejectsShapesThatDoNotHoldTheElements) {
  const std::vector<double> shapes[] = {
      {5},       {-1, -1},         {4, -1},        {-2, -3},
      {1, 6, 0}, {0x1p62, 0x1p62}, {0x1p62, 4, -1}};
  for (const auto& shape : shapes) {
    EXPECT_THAT(Reshape({2, 3}, shape).Infer(),
                FailsWith("holds the elements of [2, 3]"));
  }
}

TEST(ReshapeBuilderTest, QuantizesAConstantForAQuantizedOutput) {
  OpTester op(OH_NN_OPS_RESHAPE);
  op.Constant({2}, {1, 2}, DataType::kInt8).Ints({1, 2});
  op.Output({1, 2}, DataType::kInt8).Quantized({{0.5}, {1}});
  EXPECT_THAT(op.Run(), HasValues({3, 5}));
}

OpTester Squeeze(const Shape& x, const std::vector<double>& axes) {
  return OpTester(OH_NN_OPS_SQUEEZE).Input(x).Attr("axes", axes);
}

TEST(SqueezeBuilderTest, DropsEveryOneByDefault) {
  EXPECT_THAT(Squeeze({1, 2, 1}, {}).Infer(), HasShape({2}));
  EXPECT_THAT(Squeeze({1, kDynamic}, {}).Infer(),
              HasShape(Shape::UnknownRank()));
}

TEST(SqueezeBuilderTest, KeepsAListedAxisThatIsNotOne) {
  EXPECT_THAT(Squeeze({1, 2, 1}, {-1, 1}).Infer(), HasShape({1, 2}));
  EXPECT_THAT(Squeeze({1, 2}, {2}).Infer(), FailsWith("[-2, 1], found 2"));
}

TEST(SqueezeBuilderTest, StrictDropsAListedAxisOrFails) {
  EXPECT_THAT(Squeeze({kDynamic, 2}, {0}).Attr("strict", {1}).Infer(),
              HasShape({2}));
  EXPECT_THAT(Squeeze({1, 2}, {1}).Attr("strict", {1}).Infer(),
              FailsWith("extent 1 on axis 1"));
}

TEST(UnsqueezeBuilderTest, CountsTheAxisInTheOutput) {
  OpTester op(OH_NN_OPS_UNSQUEEZE);
  op.Input({kDynamic, 3});
  EXPECT_THAT(op.Infer(), FailsWith("'axis' is missing"));
  EXPECT_THAT(op.Attr("axis", {-1}).Infer(), HasShape({kDynamic, 3, 1}));
  EXPECT_THAT(op.Attr("axis", {-4}).Infer(), FailsWith("[-3, 2], found -4"));
}

OpTester ExpandDims() { return OpTester(OH_NN_OPS_EXPAND_DIMS).Input({2, 3}); }

TEST(ExpandDimsBuilderTest, ReadsTheAxisWhenItIsKnown) {
  EXPECT_THAT(ExpandDims().Ints({-3}).Infer(), HasShape({1, 2, 3}));
  EXPECT_THAT(ExpandDims().Input({}, DataType::kInt32).Infer(),
              HasShape(Shape::Dynamic(3)));
}

TEST(ExpandDimsBuilderTest, NeedsOneAxisInRange) {
  EXPECT_THAT(ExpandDims().Ints({0, 1}).Infer(), FailsWith("one element"));
  EXPECT_THAT(ExpandDims().Ints({3}).Infer(), FailsWith("[-3, 2], found 3"));
}

}  // namespace

}  // namespace nnrt
