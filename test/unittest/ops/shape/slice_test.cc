#include <limits>

#include "ops/extension_types.h"
#include "test/unittest/ops/op_tester.h"

namespace nnrt {

namespace {

// As constants, these saturate to the ends of INT64.
constexpr double kHuge = std::numeric_limits<double>::max();

OpTester OfMatrix(OpType type) {
  return OpTester(type).Constant({2, 3}, {1, 2, 3, 4, 5, 6});
}

TEST(TransposeBuilderTest, PermutesDynamicExtents) {
  EXPECT_THAT(OpTester(OH_NN_OPS_TRANSPOSE)
                  .Input({kDynamic, 3, 4})
                  .Ints({-1, 0, 1})
                  .Infer(),
              HasShape({4, kDynamic, 3}));
}

TEST(TransposeBuilderTest, NeedsAPermutation) {
  EXPECT_THAT(OfMatrix(OH_NN_OPS_TRANSPOSE).Ints({1, -1}).Infer(),
              FailsWith("a permutation of 2 axes"));
  EXPECT_THAT(OfMatrix(OH_NN_OPS_TRANSPOSE).Ints({0, kHuge}).Infer(),
              FailsWith("a permutation of 2 axes"));
  EXPECT_THAT(OfMatrix(OH_NN_OPS_TRANSPOSE).Ints({0}).Infer(),
              FailsWith("expected shape [2]"));
}

OpTester Slice(const std::vector<double>& begin,
               const std::vector<double>& size) {
  return OfMatrix(OH_NN_OPS_SLICE).Ints(begin).Ints(size);
}

TEST(SliceBuilderTest, KeepsUnnamedAxesWhole) {
  EXPECT_THAT(Slice({1}, {1}).Run(), HasValues({4, 5, 6}));
  EXPECT_THAT(Slice({1}, {-1}).Attr("axes", {-1}).Run(),
              HasValues({2, 3, 5, 6}));
}

TEST(SliceBuilderTest, KnowsTheShapeBeforeTheBegin) {
  EXPECT_THAT(OfMatrix(OH_NN_OPS_SLICE)
                  .Input({2}, DataType::kInt32)
                  .Ints({1, -1})
                  .Infer(),
              HasShape({1, kDynamic}));
}

TEST(SliceBuilderTest, StaysInsideTheInput) {
  EXPECT_THAT(Slice({-1}, {1}).Infer(), FailsWith("'begin'"));
  EXPECT_THAT(Slice({kHuge}, {kHuge}).Infer(), FailsWith("'begin'"));
  EXPECT_THAT(Slice({1}, {2}).Infer(),
              FailsWith("'size': expected a value in [-1, 1], found 2"));
  EXPECT_THAT(Slice({1}, {kHuge}).Infer(), FailsWith("'size'"));
}

TEST(SliceBuilderTest, NeedsADistinctAxisForEachEntry) {
  EXPECT_THAT(Slice({0, 0}, {1}).Infer(), FailsWith("a list of 2"));
  EXPECT_THAT(Slice({0, 0, 0}, {1, 1, 1}).Infer(),
              FailsWith("at most one entry for each of 2 axes"));
  EXPECT_THAT(Slice({0, 0}, {1, 1}).Attr("axes", {0}).Infer(),
              FailsWith("one per entry"));
  EXPECT_THAT(Slice({0, 0}, {1, 1}).Attr("axes", {1, -1}).Infer(),
              FailsWith("distinct axes"));
}

TEST(CropBuilderTest, ReadsTheWindowAsValuesOrAsAShape) {
  EXPECT_THAT(
      OfMatrix(OH_NN_OPS_CROP).Constant({2}, {1, 2}).Attr("offsets", {1}).Run(),
      HasValues({5, 6}));
  EXPECT_THAT(OfMatrix(OH_NN_OPS_CROP).Input({2, 1}).Infer(), HasShape({2, 1}));
  EXPECT_THAT(OfMatrix(OH_NN_OPS_CROP).Input({3}).Infer(),
              FailsWith("a list of 2 extents, or rank 2"));
  EXPECT_THAT(OfMatrix(OH_NN_OPS_CROP).Constant({2}, {1, 1.5}).Infer(),
              FailsWith("whole numbers"));
}

TEST(CropBuilderTest, StaysInsideTheInput) {
  OpTester op = OfMatrix(OH_NN_OPS_CROP).Ints({2, 2}).Attr("axis", {1});
  for (const double offset : {-1.0, 2.0, 0x1p62}) {
    EXPECT_THAT(op.Attr("offsets", {offset}).Infer(),
                FailsWith("does not lie inside [2, 3]"));
  }
  EXPECT_THAT(op.Attr("offsets", {0, 0, 0}).Infer(), FailsWith("'offsets'"));
}

OpTester Strided(const std::vector<double>& begin,
                 const std::vector<double>& end,
                 const std::vector<double>& strides) {
  return OfMatrix(OH_NN_OPS_STRIDED_SLICE).Ints(begin).Ints(end).Ints(strides);
}

TEST(StridedSliceBuilderTest, ClampsAnyBoundAndStride) {
  EXPECT_THAT(Strided({-kHuge, kHuge}, {kHuge, -kHuge}, {kHuge, -1}).Run(),
              HasValues({3, 2, 1}));
  EXPECT_THAT(Strided({kHuge}, {-kHuge}, {-kHuge}).Run(), HasValues({4, 5, 6}));
  EXPECT_THAT(Strided({1}, {0}, {1}).Run(), HasShape({0, 3}));
}

TEST(StridedSliceBuilderTest, ShrinksOnlyAtAnIndexInRange) {
  EXPECT_THAT(Strided({-1, 0}, {0, 0}, {1, 1})
                  .Attr("shrink_axis_mask", {-1})
                  .Output({1})
                  .Run(),
              HasValues({4}));
  EXPECT_THAT(Strided({2}, {3}, {1}).Attr("shrink_axis_mask", {1}).Infer(),
              FailsWith("[-2, 1], found 2"));
}

TEST(StridedSliceBuilderTest, RejectsAZeroStrideBeforeTheBoundsAreKnown) {
  EXPECT_THAT(OfMatrix(OH_NN_OPS_STRIDED_SLICE)
                  .Input({1}, DataType::kInt32)
                  .Ints({1})
                  .Ints({0})
                  .Infer(),
              FailsWith("no step of 0"));
}

TEST(StridedSliceBuilderTest, RejectsTwoEllipsesAndSpareEntries) {
  EXPECT_THAT(
      Strided({0, 0}, {1, 1}, {1, 1}).Attr("ellipsis_mask", {3}).Infer(),
      FailsWith("at most one bit"));
  EXPECT_THAT(Strided({0, 0, 0}, {1, 1, 1}, {1, 1, 1}).Infer(),
              FailsWith("at most one entry"));
}

TEST(SliceAxesBuilderTest, DefaultsToTheFirstAxesAndAStepOfOne) {
  EXPECT_THAT(OfMatrix(kOpSliceAxes).Ints({-1, 1}).Ints({kHuge, kHuge}).Run(),
              HasValues({5, 6}));
}

TEST(SliceAxesBuilderTest, WalksBackwardsFromAStartThatIsClampedToZero) {
  const auto from = [](double start) {
    return OfMatrix(kOpSliceAxes)
        .Ints({start})
        .Ints({-kHuge})
        .Ints({-1})
        .Ints({-2})
        .Run();
  };
  EXPECT_THAT(from(kHuge), HasValues({3, 1, 6, 4}));
  EXPECT_THAT(from(-kHuge), HasValues({1, 4}));
}

TEST(SliceAxesBuilderTest, LeavesOnlyTheSlicedAxisOpen) {
  EXPECT_THAT(OfMatrix(kOpSliceAxes)
                  .Ints({0})
                  .Input({1}, DataType::kInt64)
                  .Ints({1})
                  .Infer(),
              HasShape({2, kDynamic}));
}

TEST(SliceAxesBuilderTest, RejectsRepeatedAxesAndAZeroStep) {
  const OpTester op = OfMatrix(kOpSliceAxes).Ints({0, 0}).Ints({1, 1});
  EXPECT_THAT(OpTester(op).Ints({0, -2}).Infer(), FailsWith("distinct axes"));
  EXPECT_THAT(OpTester(op).Ints({0, 1}).Ints({1, 0}).Infer(),
              FailsWith("no step of 0"));
}

TEST(ExpandBuilderTest, BroadcastsBothWays) {
  const auto result =
      OpTester(kOpExpand).Constant({2, 1}, {1, 2}).Ints({2, 1, 2}).Run();
  EXPECT_THAT(result, HasShape({2, 2, 2}));
  EXPECT_THAT(result, HasValues({1, 1, 2, 2, 1, 1, 2, 2}));
  EXPECT_THAT(OfMatrix(kOpExpand).Input({3}, DataType::kInt64).Infer(),
              HasShape({kDynamic, 2, 3}));
}

TEST(ExpandBuilderTest, RejectsShapesThatDoNotBroadcast) {
  EXPECT_THAT(OfMatrix(kOpExpand).Ints({2}).Infer(),
              FailsWith("broadcasts with [2, 3]"));
  EXPECT_THAT(OfMatrix(kOpExpand).Ints({-1}).Infer(),
              FailsWith("no negative entry"));
}

TEST(BroadcastToBuilderTest, KeepsAnExtentForOneAndMinusOne) {
  OpTester op = OpTester(OH_NN_OPS_BROADCAST_TO).Input({kDynamic, 3, 1});
  EXPECT_THAT(op.Infer(), HasShape({kDynamic, 3, 1}));
  EXPECT_THAT(op.Attr("shape", {2, -1, 1, 4}).Infer(),
              HasShape({2, kDynamic, 3, 4}));
  EXPECT_THAT(op.Attr("shape", {-1, 1, 1, 1}).Infer(), FailsWith("found -1"));
  EXPECT_THAT(op.Attr("shape", {0x1p30, 0x1p30, 1, 1}).Infer(),
              FailsWith("over the limit"));
}

OpTester Split(int64_t extent, int outputs) {
  OpTester op = OpTester(OH_NN_OPS_SPLIT).Input({extent, 2});
  for (int i = 0; i < outputs; ++i) op.Output();
  return op;
}

TEST(SplitBuilderTest, GivesTheLastPieceWhatIsLeft) {
  EXPECT_THAT(Split(7, 3).Infer(), HasShape({3, 2}, 1));
  EXPECT_THAT(Split(7, 3).Infer(), HasShape({1, 2}, 2));
  EXPECT_THAT(Split(5, 4).Infer(), FailsWith("5 does not split into 4"));
}

TEST(SplitBuilderTest, AppendsRepeatedSizes) {
  OpTester op = Split(kDynamic, 2);
  op.Param(OH_NN_SPLIT_SIZE_SPLITS, DataType::kInt64, {3});
  op.Param(OH_NN_SPLIT_SIZE_SPLITS, DataType::kInt64, {-1});
  EXPECT_THAT(op.Infer(), HasShape({3, 2}, 0));
  EXPECT_THAT(op.Infer(), HasShape({kDynamic, 2}, 1));
}

TEST(SplitBuilderTest, RejectsCountsAndSizesThatDoNotAddUp) {
  OpTester op = Split(4, 2);
  EXPECT_THAT(op.Attr("sizes", {4}).Infer(), FailsWith("one per output"));
  EXPECT_THAT(op.Attr("sizes", {1, 2}).Infer(), FailsWith("a sum of 4"));
  EXPECT_THAT(op.Attr("sizes", {5, -1}).Infer(), FailsWith("a sum of 4"));
  EXPECT_THAT(op.Attr("sizes", {-1, -1}).Infer(), FailsWith("at most one -1"));
  EXPECT_THAT(op.Attr("sizes", {0x1p62, 0x1p62}).Infer(), FailsWith("'sizes'"));
  EXPECT_THAT(op.Attr("output_count", {3}).Infer(),
              FailsWith("the number of outputs"));
}

TEST(UnstackBuilderTest, KeepsTheAxisOnlyWhereItIsDeclared) {
  const auto result = OfMatrix(OH_NN_OPS_UNSTACK).Output().Output({1, 3}).Run();
  EXPECT_THAT(result, HasShape({3}, 0));
  EXPECT_THAT(result, HasShape({1, 3}, 1));
  EXPECT_THAT(result, HasValues({4, 5, 6}, 1));
}

TEST(UnstackBuilderTest, NeedsAnOutputForEachPosition) {
  EXPECT_THAT(OfMatrix(OH_NN_OPS_UNSTACK).Infer(),
              FailsWith("extent 1 on axis 0, one per output"));
}

}  // namespace

}  // namespace nnrt
