#include "ops/inference.h"

#include "device/reference/evaluate.h"
#include "graph/limits.h"
#include "ops/extension_types.h"
#include "ops/registry.h"
#include "test/unittest/ops/op_tester.h"
#include "test/unittest/ops/special_values.h"

namespace nnrt {

namespace {

using enum DataType;
using ::testing::IsEmpty;
using ::testing::SizeIs;

OpTester Relu(const Shape& shape, DataType type = kFloat32) {
  return OpTester(OH_NN_OPS_RELU).Input(shape, type);
}

TEST(InferNodeTest, DeclaredAndInferredShapesMerge) {
  EXPECT_THAT(Relu({kDynamic, 3}).Output({2, kDynamic}).Infer(),
              HasShape({2, 3}));
  EXPECT_THAT(Relu(Shape::UnknownRank()).Output({2}).Infer(), HasShape({2}));
}

TEST(InferNodeTest, AScalarAndOneElementStandForEachOther) {
  EXPECT_THAT(Relu({}).Output({1}).Infer(), HasShape({1}));
  EXPECT_THAT(Relu({1}).Output({}).Infer(), HasShape({}));
  EXPECT_THAT(Relu({}).Output({1, 1}).Infer(), FailsWith("expected shape []"));
}

TEST(InferNodeTest, RejectsADeclarationThatDisagrees) {
  EXPECT_THAT(Relu({2, 3}).Output({3, 2}).Infer(),
              FailsWith("Relu (node 0): 'y' (tensor 1): expected shape [2, 3], "
                        "found [3, 2]"));
  EXPECT_THAT(Relu({2}).Output({2}, kFloat16).Infer(),
              FailsWith("'y' (tensor 1): expected FLOAT32, found FLOAT16"));
  EXPECT_THAT(Relu({2}, kUnknown).Infer(), FailsWith("has no data type"));
}

TEST(InferNodeTest, RejectsShapesOverTheLimit) {
  EXPECT_THAT(OpTester(OH_NN_OPS_ADD)
                  .Input({kMaxElements, 1})
                  .Input({kMaxElements})
                  .Infer(),
              FailsWith("over the limit"));
  EXPECT_THAT(Relu({kMaxElements, kDynamic}).Output({kDynamic, 2}).Infer(),
              FailsWith("over the limit"));
}

TEST(InferNodeTest, RejectsDataOfTheWrongSize) {
  EXPECT_THAT(OpTester(OH_NN_OPS_RELU).Constant({3}, {1, 2}).Infer(),
              FailsWith("tensor 0: 8 bytes do not fit FLOAT32 [3]"));
}

TEST(InferNodeTest, RejectsBadQuantization) {
  for (const double scale : {0.0, -1.0, kInf, kNan}) {
    EXPECT_THAT(
        Relu({2}, kInt8).Output({2}, kInt8).Quantized({{scale}, {0}}).Infer(),
        FailsWith("expected a quantisation scale above 0"));
  }
  EXPECT_THAT(Relu({2}, kInt8).Quantized({{1, 1}, {0}}).Infer(),
              FailsWith("as many zero points as scales"));
  EXPECT_THAT(
      Relu({2, 3}, kInt8)
          .Output({2, 3}, kInt8)
          .Quantized({{1, 1}, {0, 0}})
          .Infer(),
      FailsWith(
          "expected 1 quantisation entry, or 3: one per channel, found 2"));
  EXPECT_THAT(Relu({2}).Quantized({{0}, {0}}).Infer(), IsOk());
}

TEST(InferNodeTest, OnlyMovedDataInheritsQuantization) {
  const Quantization entries = {{0.5}, {3}};
  EXPECT_THAT(Relu({2}, kInt8).Quantized(entries).Infer(),
              FailsWith("expected quantisation parameters"));
  const auto moved =
      OpTester(OH_NN_OPS_FLATTEN).Input({2}, kInt8).Quantized(entries).Infer();
  ASSERT_THAT(moved, IsOk());
  EXPECT_THAT(moved->front().quantization, ::testing::Pointee(entries));
}

class InferGraphTest : public ::testing::Test {
 protected:
  TensorId Input(const Shape& shape, DataType type = kFloat32) {
    return graph_.inputs.emplace_back(
        graph_.AddTensor({.type = type, .shape = shape}));
  }
  TensorId Constant(const Shape& shape, double value,
                    DataType type = kFloat32) {
    return graph_.AddTensor(
        MakeConstant(type, shape, Values(shape.NumElements(), value)));
  }
  TensorId Apply(OpType type, const TensorIds& inputs) {
    const TensorId output = graph_.AddTensor({});
    graph_.nodes.push_back({CreateBuilder(type),
                            inputs,
                            {output},
                            static_cast<int32_t>(graph_.nodes.size())});
    return output;
  }
  absl::Status Infer(TensorId output) {
    graph_.outputs = {output};
    return InferGraph(graph_, reference::EvaluateConstant);
  }
  TensorView Output() const { return graph_.tensors[graph_.outputs[0]].View(); }

  Graph graph_;
};

TEST_F(InferGraphTest, FoldsConstantsGivenInAnyOrder) {
  const TensorId three = Constant({2}, 3, kInt32);
  const TensorId y =
      Apply(OH_NN_OPS_ADD, {Apply(OH_NN_OPS_SQUARE, {three}), three});
  std::swap(graph_.nodes[0], graph_.nodes[1]);
  ASSERT_THAT(Infer(y), IsOk());
  ASSERT_THAT(graph_.nodes, IsEmpty());
  EXPECT_EQ(Output().Ints(), Dims({12, 12}));
  EXPECT_FALSE(graph_.tensors[three].is_constant());
}

TEST_F(InferGraphTest, AFoldedShapeFeedsReshape) {
  const TensorId shape = Apply(OH_NN_OPS_SHAPE, {Input({3, 2})});
  ASSERT_THAT(Infer(Apply(OH_NN_OPS_RESHAPE, {Input({6}), shape})), IsOk());
  EXPECT_THAT(graph_.nodes, SizeIs(1));
  EXPECT_EQ(Output().shape, Shape({3, 2}));
}

TEST_F(InferGraphTest, AFoldedReshapeSharesItsBytes) {
  const TensorId x = Constant({2, 2, 2}, 1);
  const Buffer data = graph_.tensors[x].data;
  ASSERT_THAT(Infer(Apply(OH_NN_OPS_FLATTEN, {x})), IsOk());
  EXPECT_EQ(Output().data, data.data());
}

TEST_F(InferGraphTest, DoesNotFoldWhatWouldGrowTheModel) {
  ASSERT_THAT(Infer(Apply(OH_NN_OPS_ADD,
                          {Constant({1024, 1}, 1), Constant({1024}, 2)})),
              IsOk());
  EXPECT_THAT(graph_.nodes, SizeIs(1));
  EXPECT_EQ(Output().data, nullptr);
}

TEST_F(InferGraphTest, FoldsLargeWeightsThatOnlyWiden) {
  const TensorId y = Apply(
      OH_NN_OPS_CAST,
      {Constant({1 << 20}, 1, kInt8), Constant({}, OH_NN_FLOAT32, kInt32)});
  graph_.tensors[y].type = kFloat32;
  ASSERT_THAT(Infer(y), IsOk());
  EXPECT_THAT(graph_.nodes, IsEmpty());
}

TEST_F(InferGraphTest, AFailedFoldNamesItsNode) {
  const TensorId zero = Apply(OH_NN_OPS_NEG, {Constant({}, 0, kInt32)});
  EXPECT_THAT(Infer(Apply(OH_NN_OPS_DIV, {zero, zero})),
              FailsWith("Div (node 1): 'b' (tensor 1)"));
}

TEST_F(InferGraphTest, AConstantListedAsAnInputIsNotFolded) {
  graph_.inputs = {Constant({2}, 1)};
  ASSERT_THAT(Infer(Apply(OH_NN_OPS_NEG, {graph_.inputs[0]})), IsOk());
  EXPECT_THAT(graph_.nodes, SizeIs(1));
}

TEST_F(InferGraphTest, PrunesDeadNodesButNotSideEffects) {
  const TensorId x = Input({1}, kBool);
  Apply(OH_NN_OPS_LOGICAL_NOT, {x});
  graph_.tensors[Apply(OH_NN_OPS_ASSERT, {x, x})].type = kBool;
  ASSERT_THAT(Infer(x), IsOk());
  ASSERT_THAT(graph_.nodes, SizeIs(1));
  EXPECT_EQ(graph_.nodes[0].type(), OH_NN_OPS_ASSERT);
}

TEST_F(InferGraphTest, ChecksTheOperandsThatImportersPass) {
  const TensorId x = Input({1});
  const TensorId y = Apply(OH_NN_OPS_ADD, {x});
  EXPECT_THAT(Infer(y), FailsWith("expected 2 inputs, found 1"));
  graph_.nodes[0].inputs = {x, kNoTensor};
  EXPECT_THAT(Infer(y), FailsWith("input 'b' is missing"));
  graph_.nodes[0].inputs = {x, x};
  graph_.nodes[0].subgraphs.emplace_back();
  EXPECT_THAT(Infer(y), FailsWith("expected 0 subgraphs, found 1"));
}

TEST_F(InferGraphTest, LimitsTheNestingOfSubgraphs) {
  for (int depth = 0; depth <= kMaxSubgraphDepth; ++depth) {
    Graph inner = std::exchange(graph_, {});
    graph_.outputs = {Apply(kOpIf, {Constant({}, 1, kBool)})};
    graph_.nodes[0].subgraphs.push_back(std::move(inner));
  }
  EXPECT_THAT(Infer(graph_.outputs[0]),
              FailsWith("nest deeper than the limit"));
}

}  // namespace

}  // namespace nnrt
