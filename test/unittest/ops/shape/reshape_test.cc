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

TEST(ReshapeBuilderTest, CopiesZeroAndFillsMinusOne) {
  const auto result = OpTester(OH_NN_OPS_RESHAPE)
                          .Constant({2, 1, 2}, {1, 2, 3, 4})
                          .Ints({0, -1})
                          .Run();
  EXPECT_THAT(result, HasShape({2, 2}));
  EXPECT_THAT(result, HasValues({1, 2, 3, 4}));
}

}  // namespace

}  // namespace nnrt
