#include "graph/shape.h"

#include <gmock/gmock.h>

#include "graph/limits.h"
#include "test/unittest/status_matchers.h"

namespace nnrt {

namespace {

std::string Text(const std::optional<Shape>& shape) {
  return shape ? shape->ToString() : "none";
}

TEST(ShapeTest, TellsScalarEmptyDynamicAndUnknownApart) {
  EXPECT_EQ(Shape().NumElements(), 1);
  EXPECT_EQ(Shape({2, 0}).NumElements(), 0);
  EXPECT_EQ(Shape({2, kDynamic}).NumElements(), kDynamic);
  EXPECT_EQ(Shape::UnknownRank().NumElements(), kDynamic);
  EXPECT_TRUE(Shape().IsStatic());
  EXPECT_TRUE(Shape({0}).IsStatic());
  EXPECT_FALSE(Shape::Dynamic(1).IsStatic());
  EXPECT_FALSE(Shape::UnknownRank().IsStatic());
  EXPECT_NE(Shape::UnknownRank(), Shape());
}

TEST(ShapeTest, ProductSaturates) {
  const Shape shape = {INT64_MAX, 2, 3, 0};
  EXPECT_EQ(shape.Product(1, 3), 6);
  EXPECT_EQ(shape.Product(0, 3), INT64_MAX);
  EXPECT_EQ(shape.NumElements(), 0);
}

TEST(ShapeTest, SlicesAndAppends) {
  EXPECT_EQ(Text(Shape({1, 2, 3}).Slice(1, 3).Append({kDynamic})), "[2, 3, ?]");
}

TEST(ShapeTest, MergeKeepsWhatEitherKnows) {
  EXPECT_EQ(Text(Merge({kDynamic, 3, kDynamic}, {2, kDynamic, kDynamic})),
            "[2, 3, ?]");
  EXPECT_EQ(Text(Merge(Shape::UnknownRank(), {2})), "[2]");
  EXPECT_EQ(Text(Merge({2}, {3})), "none");
  EXPECT_EQ(Text(Merge({}, {1})), "none");
}

TEST(ShapeTest, JoinKeepsWhatBothKnow) {
  EXPECT_EQ(Text(Join({2, 3, 4}, {2, 5, kDynamic})), "[2, ?, ?]");
  EXPECT_EQ(Text(Join({2}, {2, 1})), "[...]");
}

TEST(ShapeTest, BroadcastsInEitherOrder) {
  const struct {
    Shape a, b;
    const char* expected;
  } cases[] = {{{2, 1}, {3}, "[2, 3]"},  {{}, {0}, "[0]"},
               {{1}, {0}, "[0]"},        {{2}, {0}, "none"},
               {{2, 3}, {2}, "none"},    {{kDynamic}, {1}, "[?]"},
               {{kDynamic}, {4}, "[4]"}, {Shape::UnknownRank(), {4}, "[...]"}};
  for (const auto& [a, b, expected] : cases) {
    EXPECT_EQ(Text(Broadcast(a, b)), expected);
    EXPECT_EQ(Text(Broadcast(b, a)), expected);
  }
}

TEST(ShapeTest, StridesAreRowMajorAndZeroWhereRepeated) {
  EXPECT_EQ(DenseStrides({2, 3, 4}), Dims({12, 4, 1}));
  EXPECT_EQ(BroadcastStrides({2, 1, 4}, {4, 4, 1}, 4), Dims({0, 4, 0, 1}));
}

TEST(ShapeTest, LimitsBindEmptyShapesToo) {
  EXPECT_THAT(CheckLimits({kMaxElements, kDynamic, 0}), IsOk());
  EXPECT_THAT(CheckLimits({0, kMaxElements, 2}), FailsWith("over the limit"));
  EXPECT_THAT(CheckLimits({INT64_MAX, INT64_MAX}), FailsWith("over the limit"));
  EXPECT_THAT(CheckLimits({-2}), FailsWith("negative dimension"));
  EXPECT_THAT(CheckLimits(Shape::Dynamic(kMaxRank)), IsOk());
  EXPECT_THAT(CheckLimits(Shape::Dynamic(kMaxRank + 1)), FailsWith("rank 17"));
}

}  // namespace

}  // namespace nnrt
