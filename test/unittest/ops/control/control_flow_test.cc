#include "ops/control/control_flow.h"

#include "device/reference/evaluate.h"
#include "device/reference/reference_device.h"
#include "ops/inference.h"
#include "ops/shape/concat.h"
#include "test/unittest/ops/op_tester.h"

namespace nnrt {

namespace {

using ::testing::ElementsAre;

// If the condition holds, x twice over; else x itself.
class IfBuilderTest : public ::testing::Test {
 protected:
  IfBuilderTest() {
    const Graph twice = {.tensors = {{}, {}},
                         .nodes = {{.op = ConcatBuilder::Make(),
                                    .inputs = {0, 0},
                                    .outputs = {1}}},
                         .inputs = {0},
                         .outputs = {1}};
    const Graph once = {.tensors = {{}}, .inputs = {0}, .outputs = {0}};
    graph_ = {.tensors = {{.type = DataType::kBool, .shape = {}},
                          MakeConstant(DataType::kInt32, {1, 2}, {4, 5}),
                          {.type = DataType::kInt32}},
              .nodes = {{.op = IfBuilder::Make(),
                         .inputs = {0, 1},
                         .outputs = {2},
                         .subgraphs = {twice, once},
                         .captures = 1}},
              .inputs = {0},
              .outputs = {2}};
  }

  absl::Status Infer() {
    return InferGraph(graph_, reference::EvaluateConstant);
  }

  Dims Run(bool condition) {
    const auto model = *reference::CreateDevice()->Prepare(graph_, {});
    const TensorView input = {DataType::kBool, {}, &condition};
    OutputBuffer result;
    EXPECT_THAT((*model->CreateExecution())->Run({input}, {&result, 1}, {}),
                IsOk());
    return result.view().data == nullptr ? Dims() : result.view().Ints();
  }

  Graph& graph() { return graph_; }
  Graph& else_branch() { return graph_.nodes[0].subgraphs[1]; }

 private:
  Graph graph_;
};

TEST_F(IfBuilderTest, RunsOneBranchAndKeepsWhatBothShapesShare) {
  ASSERT_THAT(Infer(), IsOk());
  EXPECT_EQ(graph().tensors[2].shape, Shape({kDynamic, 2}));
  EXPECT_THAT(Run(true), ElementsAre(4, 5, 4, 5));
  EXPECT_THAT(Run(false), ElementsAre(4, 5));
}

TEST_F(IfBuilderTest, NeedsOneCondition) {
  graph().tensors[0].shape = {2};
  EXPECT_THAT(Infer(), FailsWith("one element"));
}

TEST_F(IfBuilderTest, NeedsOneTypeFromBothBranches) {
  else_branch().outputs = {
      else_branch().AddTensor(MakeConstant(DataType::kFloat32, {}, {1}))};
  EXPECT_THAT(Infer(), FailsWith("found INT32 and FLOAT32"));
}

TEST_F(IfBuilderTest, NeedsAllOutputsFromEachBranch) {
  else_branch().outputs = {0, 0};
  EXPECT_THAT(Infer(), FailsWith("1 outputs from each branch, found 2"));
}

OpTester Assert(bool condition) {
  return OpTester(OH_NN_OPS_ASSERT)
      .Constant({}, {condition ? 1.0 : 0.0}, DataType::kBool)
      .Constant({3}, {1.5, 2, 3});
}

TEST(AssertBuilderTest, CopiesDataThatFitsAndElseGivesOnes) {
  EXPECT_THAT(Assert(true).Output({kDynamic}, DataType::kFloat32).Run(),
              HasValues({1.5, 2, 3}));
  EXPECT_THAT(Assert(true).Output({3}, DataType::kInt32).Run(),
              HasValues({1, 1, 1}));
  EXPECT_THAT(Assert(true).Output({2, kDynamic}, DataType::kFloat32).Run(),
              HasValues({1, 1}));
}

TEST(AssertBuilderTest, FailsTheRunAndNotTheCompilation) {
  const OpTester op = Assert(false).Attr("summarize", {2});
  EXPECT_THAT(op.Infer(), IsOk());
  const absl::Status status = op.Run().status();
  EXPECT_EQ(
      status.message(),
      "Assert (node 0): the condition is false; the data starts with 1.5, 2");
  EXPECT_EQ(PinnedReturnCode(status), OH_NN_FAILED);
}

TEST(AssertBuilderTest, NeedsOneBoolInEitherPlace) {
  const OpTester op = OpTester(OH_NN_OPS_ASSERT).Input({2});
  EXPECT_THAT(OpTester(op).Input({1}, DataType::kBool).Infer(), HasShape({2}));
  EXPECT_THAT(OpTester(op).Input({2}, DataType::kBool).Infer(),
              FailsWith("one element"));
  EXPECT_THAT(OpTester(op).Input({1}).Infer(), FailsWith("expected BOOL"));
}

}  // namespace

}  // namespace nnrt
