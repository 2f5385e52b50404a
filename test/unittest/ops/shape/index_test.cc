#include <cmath>

#include "ops/extension_types.h"
#include "test/unittest/ops/op_tester.h"

namespace nnrt {

namespace {

constexpr DataType kInt64 = DataType::kInt64;

TEST(GatherBuilderTest, PutsTheIndicesInPlaceOfTheAxis) {
  const OpTester op =
      OpTester(OH_NN_OPS_GATHER).Input({2, 3, 4}).Input({kDynamic, 5}, kInt64);
  EXPECT_THAT(OpTester(op).Ints({-2}).Infer(), HasShape({2, kDynamic, 5, 4}));
  EXPECT_THAT(OpTester(op).Input({}, kInt64).Infer(),
              HasShape(Shape::Dynamic(4)));
  EXPECT_THAT(OpTester(op).Ints({3}).Infer(), FailsWith("[-3, 2], found 3"));
}

TEST(GatherBuilderTest, WrapsANegativeIndexOnce) {
  const auto at = [](double index) {
    return OpTester(OH_NN_OPS_GATHER)
        .Constant({2}, {5, 6})
        .Ints({index})
        .Ints({0})
        .Run();
  };
  EXPECT_THAT(at(-2), HasValues({5}));
  EXPECT_THAT(at(-3), FailsWith("indices in [-2, 1], found -3"));
  EXPECT_THAT(at(2), FailsWith("indices in [-2, 1], found 2"));
}

TEST(GatherBuilderTest, DoesNotWalkTheAxesOfAnEmptyTensor) {
  const Shape shape = {int64_t{1} << 35, 1, 0};
  EXPECT_THAT(
      OpTester(OH_NN_OPS_GATHER).Constant(shape, {}).Ints({0}).Ints({1}).Run(),
      HasShape(shape));
}

TEST(GatherNDBuilderTest, TuplesConsumeTheFirstAxes) {
  const auto with = [](const Shape& indices) {
    return OpTester(OH_NN_OPS_GATHER_ND)
        .Input({2, 3, 4})
        .Input(indices, kInt64)
        .Infer();
  };
  EXPECT_THAT(with({5, 2}), HasShape({5, 4}));
  EXPECT_THAT(with({3}), HasShape({}));
  EXPECT_THAT(with({5, kDynamic}), HasShape(Shape::UnknownRank()));
  EXPECT_THAT(with({4}), FailsWith("tuples of 1 to 3 indices"));
  EXPECT_THAT(with({5, 0}), FailsWith("tuples of 1 to 3 indices"));
}

TEST(GatherNDBuilderTest, DoesNotWrapANegativeIndex) {
  EXPECT_THAT(
      OpTester(OH_NN_OPS_GATHER_ND).Constant({2}, {5, 6}).Ints({-1}).Run(),
      FailsWith("indices in [0, 1], found -1"));
}

OpTester Scatter(OpType type, const std::vector<double>& indices,
                 const std::vector<double>& values) {
  return OpTester(type)
      .Constant({std::ssize(indices), 1}, indices, kInt64)
      .Constant({std::ssize(values)}, values)
      .Ints({3});
}

TEST(ScatterNDBuilderTest, SumsRepeatedIndices) {
  EXPECT_THAT(Scatter(OH_NN_OPS_SCATTER_ND, {2, 0, 2}, {1, 2, 4}).Run(),
              HasValues({2, 0, 5}));
}

TEST(ScatterNDBuilderTest, ChecksTheUpdatesAndTheIndices) {
  EXPECT_THAT(Scatter(OH_NN_OPS_SCATTER_ND, {0, 1}, {1}).Infer(),
              FailsWith("expected shape [2], found [1]"));
  EXPECT_THAT(Scatter(OH_NN_OPS_SCATTER_ND, {3}, {1}).Run(),
              FailsWith("indices in [0, 2], found 3"));
}

TEST(SparseToDenseBuilderTest, KeepsTheLastValueAndRepeatsALoneOne) {
  EXPECT_THAT(Scatter(OH_NN_OPS_SPARSE_TO_DENSE, {2, 0, 2}, {1, 2, 4}).Run(),
              HasValues({2, 0, 4}));
  EXPECT_THAT(Scatter(OH_NN_OPS_SPARSE_TO_DENSE, {1, 2}, {7}).Run(),
              HasValues({0, 7, 7}));
}

TEST(SparseToDenseBuilderTest, ChecksTheValuesAndTheIndices) {
  EXPECT_THAT(Scatter(OH_NN_OPS_SPARSE_TO_DENSE, {0, 1, 2}, {1, 2}).Infer(),
              FailsWith("expected shape [3]"));
  EXPECT_THAT(Scatter(OH_NN_OPS_SPARSE_TO_DENSE, {-1}, {1}).Run(),
              FailsWith("found -1"));
  const OpTester flat =
      OpTester(OH_NN_OPS_SPARSE_TO_DENSE).Ints({0, 1}).Input({2});
  EXPECT_THAT(OpTester(flat).Ints({2, 2}).Infer(), FailsWith("shape [?, 2]"));
  EXPECT_THAT(OpTester(flat).Ints({}).Infer(), FailsWith("at least one entry"));
}

OpTester OneHot(const Shape& shape, const std::vector<double>& indices,
                double depth) {
  return OpTester(OH_NN_OPS_ONE_HOT)
      .Constant(shape, indices, kInt64)
      .Ints({depth})
      .Constant({}, {9})
      .Constant({}, {1});
}

TEST(OneHotBuilderTest, GivesOnlyOffForAnIndexOutOfRange) {
  EXPECT_THAT(OneHot({3}, {1, -1, 2}, 2).Run(), HasValues({1, 9, 1, 1, 1, 1}));
  EXPECT_THAT(OneHot({}, {0}, 1).Output({}).Run(), HasValues({9}));
}

TEST(OneHotBuilderTest, ChecksTheDepthAndTheAxis) {
  EXPECT_THAT(OneHot({1}, {0}, -1).Infer(), FailsWith("'depth'"));
  EXPECT_THAT(OneHot({1}, {0}, 2).Attr("axis", {2}).Infer(),
              FailsWith("[-2, 1], found 2"));
}

TEST(NonZeroBuilderTest, LeavesTheCountToTheRun) {
  const OpTester op = OpTester(kOpNonZero).Constant({2, 2}, {-0.0, NAN, 3, 0});
  EXPECT_THAT(op.Infer(), HasShape({2, kDynamic}));
  EXPECT_THAT(op.Run(), HasShape({2, 2}));
  EXPECT_THAT(op.Run(), HasValues({0, 1, 1, 0}));
  EXPECT_THAT(OpTester(op).Output({2, 3}).Run(),
              FailsWith("expected shape [2, 2]"));
}

TEST(NonZeroBuilderTest, HandlesScalarsAndEmptyTensors) {
  EXPECT_THAT(OpTester(kOpNonZero).Constant({}, {1}).Run(), HasShape({0, 1}));
  EXPECT_THAT(OpTester(kOpNonZero).Constant({0, 3}, {}).Run(),
              HasShape({2, 0}));
}

TEST(NonZeroBuilderTest, ComparesAQuantizedValueWithItsZeroPoint) {
  EXPECT_THAT(OpTester(kOpNonZero)
                  .Constant({3}, {5, 0, 5}, DataType::kUint8)
                  .Quantized({{0.5}, {5}})
                  .Run(),
              HasValues({1}));
}

}  // namespace

}  // namespace nnrt
