// The operators that join, extend or rearrange tensors.
#include "test/unittest/ops/op_tester.h"

namespace nnrt {

namespace {

TEST(ConcatBuilderTest, MergesWhatTheInputsKnow) {
  EXPECT_THAT(OpTester(OH_NN_OPS_CONCAT)
                  .Input({kDynamic, 2})
                  .Input({3, 4})
                  .Attr("axis", {-1})
                  .Infer(),
              HasShape({3, 6}));
  EXPECT_THAT(
      OpTester(OH_NN_OPS_CONCAT).Input({kDynamic, 2}).Input({3, 2}).Infer(),
      HasShape({kDynamic, 2}));
}

TEST(ConcatBuilderTest, RejectsOtherExtentsAndScalars) {
  EXPECT_THAT(OpTester(OH_NN_OPS_CONCAT).Input({1, 2}).Input({1, 3}).Infer(),
              FailsWith("expected shape [?, 2], found [1, 3]"));
  EXPECT_THAT(OpTester(OH_NN_OPS_CONCAT).Input({}).Input({}).Infer(),
              FailsWith("a scalar has no axis"));
}

TEST(ConcatBuilderTest, FillsAnOutputThatIsDeclaredAsAScalar) {
  EXPECT_THAT(OpTester(OH_NN_OPS_CONCAT)
                  .Constant({0}, {})
                  .Constant({1}, {7})
                  .Output({})
                  .Run(),
              HasValues({7}));
}

TEST(StackBuilderTest, InsertsTheCountOfInputs) {
  OpTester op = OpTester(OH_NN_OPS_STACK).Input({4, 3}).Input({kDynamic, 3});
  EXPECT_THAT(op.Attr("axis", {-1}).Infer(), HasShape({4, 3, 2}));
  EXPECT_THAT(op.Attr("axis", {3}).Infer(), FailsWith("[-3, 2], found 3"));
  EXPECT_THAT(op.Input({5, 3}).Infer(), FailsWith("expected shape [4, 3]"));
}

OpTester Pad(double mode, double before, double after) {
  return OpTester(OH_NN_OPS_PAD)
      .Constant({3}, {1, 2, 3})
      .Constant({1, 2}, {before, after}, DataType::kInt32)
      .Attr("mode", {mode});
}

TEST(PadBuilderTest, MirrorsAtMostOnce) {
  EXPECT_THAT(Pad(1, 2, 2).Run(), HasValues({3, 2, 1, 2, 3, 2, 1}));
  EXPECT_THAT(Pad(2, 3, 1).Run(), HasValues({3, 2, 1, 1, 2, 3, 3}));
  EXPECT_THAT(Pad(1, 3, 0).Infer(), FailsWith("[0, 2], found 3"));
  EXPECT_THAT(Pad(2, 0, 4).Infer(), FailsWith("[0, 3], found 4"));
}

TEST(PadBuilderTest, RejectsTheReservedModeOnlyAtCompilation) {
  EXPECT_THAT(Pad(3, 0, 0).Build(), IsOk());
  EXPECT_THAT(Pad(3, 0, 0).Infer(), FailsWith("'mode'"));
}

TEST(PadBuilderTest, NeedsAPairOfCountsForEachAxis) {
  const OpTester op = OpTester(OH_NN_OPS_PAD).Input({kDynamic, 2});
  EXPECT_THAT(OpTester(op).Ints({1, 1, 2, 0}).Infer(), HasShape({kDynamic, 4}));
  EXPECT_THAT(OpTester(op).Ints({1, 1}).Infer(), FailsWith("shape [4]"));
  EXPECT_THAT(Pad(0, -1, 0).Infer(), FailsWith("found -1"));
}

OpTester Tile(const std::vector<double>& multiples) {
  return OpTester(OH_NN_OPS_TILE).Input({2, 3}).Ints(multiples);
}

TEST(TileBuilderTest, UsesAxesOnlyIfTheyAreDistinctAndValid) {
  EXPECT_THAT(Tile({2, 5}).Attr("axes", {1, 0}).Infer(), HasShape({10, 6}));
  EXPECT_THAT(Tile({5}).Attr("axes", {1}).Infer(), HasShape({2, 15}));
  EXPECT_THAT(Tile({2, 5}).Attr("axes", {2, 5}).Infer(), HasShape({4, 15}));
  EXPECT_THAT(Tile({2, 5}).Attr("axes", {0, 0}).Infer(), HasShape({4, 15}));
}

TEST(TileBuilderTest, RejectsFewNegativeAndHugeMultiples) {
  EXPECT_THAT(Tile({2}).Infer(), FailsWith("an entry for each of 2 axes"));
  EXPECT_THAT(Tile({-1, 1}).Infer(), FailsWith("no negative entry"));
  EXPECT_THAT(Tile({0x1p62, 0x1p62}).Infer(), FailsWith("over the limit"));
}

OpTester Blocks(OpType type, const Shape& x) {
  return OpTester(type).Attr("block_size", {2}).Input(x);
}

TEST(DepthToSpaceBuilderTest, TakesTheFormatThenTheDeclaredShapeThenNchw) {
  const OpTester op = Blocks(OH_NN_OPS_DEPTH_TO_SPACE, {1, 4, 4, 4});
  EXPECT_THAT(op.Infer(), HasShape({1, 1, 8, 8}));
  EXPECT_THAT(OpTester(op).Output(Shape::Dynamic(4)).Infer(),
              HasShape({1, 1, 8, 8}));
  EXPECT_THAT(OpTester(op).Output({1, kDynamic, kDynamic, 1}).Infer(),
              HasShape({1, 8, 8, 1}));
  EXPECT_THAT(OpTester(op).Format(OH_NN_FORMAT_NHWC).Infer(),
              HasShape({1, 8, 8, 1}));
  EXPECT_THAT(
      OpTester(op).Format(OH_NN_FORMAT_NCHW).Output({1, 8, 8, 1}).Infer(),
      FailsWith("expected shape [1, 1, 8, 8]"));
}

TEST(DepthToSpaceBuilderTest, LeavesTheLayoutOpenWhileBothMayFit) {
  const Shape declared = {1, kDynamic, kDynamic, 2};
  EXPECT_THAT(Blocks(OH_NN_OPS_DEPTH_TO_SPACE, {1, 4, kDynamic, kDynamic})
                  .Output(declared)
                  .Infer(),
              HasShape(declared));
}

TEST(DepthToSpaceBuilderTest, NeedsABlockThatDividesTheChannels) {
  OpTester op = Blocks(OH_NN_OPS_DEPTH_TO_SPACE, {1, 6, 1, 1});
  EXPECT_THAT(op.Infer(), FailsWith("a multiple of 4 on axis 1"));
  for (const double size : {0.0, -2.0, 0x1p32}) {
    EXPECT_THAT(op.Attr("block_size", {size}).Infer(),
                FailsWith("'block_size'"));
  }
}

TEST(SpaceToDepthBuilderTest, NeedsABlockThatDividesTheImage) {
  EXPECT_THAT(Blocks(OH_NN_OPS_SPACE_TO_DEPTH, {kDynamic, 3, 4, 6}).Infer(),
              HasShape({kDynamic, 12, 2, 3}));
  EXPECT_THAT(Blocks(OH_NN_OPS_SPACE_TO_DEPTH, {1, 3, 4, 5}).Infer(),
              FailsWith("a multiple of 2 on axis 3"));
  EXPECT_THAT(Blocks(OH_NN_OPS_SPACE_TO_DEPTH, {3, 4, 4}).Infer(),
              FailsWith("rank 4"));
}

TEST(BatchToSpaceNDBuilderTest, RejectsShortCropsWhenAdded) {
  EXPECT_THAT(
      OpTester(OH_NN_OPS_BATCH_TO_SPACE_ND)
          .Input({4, 1, 1, 1})
          .Param(OH_NN_BATCH_TO_SPACE_ND_CROPS, DataType::kInt64, {0, 0})
          .Build(),
      FailsWith("'crops' (tensor 1): expected 4 elements"));
}

TEST(BatchToSpaceNDBuilderTest, ChecksTheBlockAndTheCrops) {
  OpTester op =
      OpTester(OH_NN_OPS_BATCH_TO_SPACE_ND).Input({6, 2, kDynamic, 1});
  EXPECT_THAT(op.Infer(), FailsWith("'block_shape' is missing"));
  EXPECT_THAT(op.Attr("block_shape", {0, 1}).Infer(), FailsWith("found 0"));
  EXPECT_THAT(op.Attr("block_shape", {2, 2}).Infer(),
              FailsWith("a multiple of 4"));
  EXPECT_THAT(op.Attr("block_shape", {3, 2}).Infer(),
              HasShape({1, 6, kDynamic, 1}));
  EXPECT_THAT(op.Attr("crops", {3, 4, 0, 0}).Infer(), FailsWith("at most 6"));
}

TEST(SpaceToBatchNDBuilderTest, HonoursBothRowsOfPaddings) {
  OpTester op = OpTester(OH_NN_OPS_SPACE_TO_BATCH_ND).Input({2, 3, 3, 5});
  op.Param(OH_NN_SPACE_TO_BATCH_ND_BLOCK_SHAPE, DataType::kInt64, {2, 3});
  EXPECT_THAT(op.Infer(), FailsWith("a multiple of 2 on axis 1"));
  op.Param(OH_NN_SPACE_TO_BATCH_ND_PADDINGS,
           MakeConstant(DataType::kInt64, {2, 2}, {1, 0, 2, 4}));
  EXPECT_THAT(op.Infer(), HasShape({12, 2, 3, 5}));
}

TEST(SpaceToBatchNDBuilderTest, RejectsFlatPaddingsWhenAdded) {
  EXPECT_THAT(OpTester(OH_NN_OPS_SPACE_TO_BATCH_ND)
                  .Input({1, 2, 2, 1})
                  .Param(OH_NN_SPACE_TO_BATCH_ND_PADDINGS, DataType::kInt64,
                         {0, 0, 0, 0})
                  .Build(),
              FailsWith("expected rank 2"));
}

}  // namespace

}  // namespace nnrt
