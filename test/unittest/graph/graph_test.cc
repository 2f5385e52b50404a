#include "graph/graph.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "test/unittest/status_matchers.h"

namespace nnrt {

namespace {

using ::testing::ElementsAre;

class AnyOperation final : public Operation {
 public:
  OpType type() const override { return 0; }
  const char* name() const override { return "Op"; }
};

struct Wiring {
  TensorIds inputs;
  TensorIds outputs;
};

// Tensor 0 is the input, and tensor 1 the output.
Graph Wired(const std::vector<Wiring>& nodes) {
  Graph graph = {.tensors = std::vector<Tensor>(nodes.size() + 4),
                 .inputs = {0},
                 .outputs = {1}};
  const auto op = std::make_shared<AnyOperation>();
  for (const auto& [inputs, outputs] : nodes) {
    graph.nodes.push_back(
        {op, inputs, outputs, static_cast<int32_t>(graph.nodes.size())});
  }
  return graph;
}

std::vector<int> Order(const Graph& graph) {
  std::vector<int> order(graph.nodes.size());
  for (size_t i = 0; i < order.size(); ++i) order[i] = graph.nodes[i].index;
  return order;
}

absl::Status Sorted(Graph graph) { return SortNodes(graph); }

TEST(SortNodesTest, MovesOnlyProducersThatComeLate) {
  Graph graph = Wired(
      {{{0}, {4}}, {{2, kNoTensor, 3, 2}, {1}}, {{0}, {5}}, {{0}, {2, 3}}});
  ASSERT_THAT(SortNodes(graph), IsOk());
  EXPECT_THAT(Order(graph), ElementsAre(0, 3, 1, 2));
}

TEST(SortNodesTest, HandlesAVeryDeepChain) {
  constexpr TensorId kDepth = 100'000;
  std::vector<Wiring> nodes;
  for (TensorId id = 1; id <= kDepth; ++id) {
    nodes.push_back({{id == kDepth ? 0 : id + 1}, {id}});
  }
  Graph graph = Wired(nodes);
  ASSERT_THAT(SortNodes(graph), IsOk());
  const std::vector<int> order = Order(graph);
  EXPECT_TRUE(std::is_sorted(order.rbegin(), order.rend()));
}

TEST(SortNodesTest, RejectsCycles) {
  EXPECT_THAT(Sorted(Wired({{{1}, {1}}})),
              FailsWith("Op (node 0): the graph has a cycle through tensor 1"));
  EXPECT_THAT(Sorted(Wired({{{0}, {1}}, {{3}, {2}}, {{2}, {3}}})),
              FailsWith("has a cycle"));
}

TEST(SortNodesTest, RejectsATensorWithNoProducer) {
  EXPECT_THAT(Sorted(Wired({{{2}, {1}}})),
              FailsWith("Op (node 0): tensor 2 has no producer"));
  EXPECT_THAT(Sorted(Wired({{{0}, {2}}})),
              FailsWith("the model's output, tensor 1, has no producer"));
}

TEST(SortNodesTest, RejectsATensorWithTwoSources) {
  EXPECT_THAT(
      Sorted(Wired({{{0}, {1}}, {{0}, {1}}})),
      FailsWith(
          "Op (node 1): tensor 1 has two producers; the other is Op (node 0)"));
  EXPECT_THAT(Sorted(Wired({{{0}, {1, 1}}})), FailsWith("two producers"));
  EXPECT_THAT(Sorted(Wired({{{}, {1, 0}}})),
              FailsWith("is already a model input"));
  Graph graph = Wired({{{0}, {1}}});
  graph.tensors[1].data = *Buffer::CopyOf(nullptr, 0);
  EXPECT_THAT(SortNodes(graph), FailsWith("is already a constant"));
}

TEST(SortNodesTest, RejectsIdsOutOfRange) {
  EXPECT_THAT(Sorted(Wired({{{5}, {1}}})), FailsWith("there is no tensor 5"));
  EXPECT_THAT(Sorted(Wired({{{-2}, {1}}})), FailsWith("there is no tensor -2"));
  EXPECT_THAT(Sorted(Wired({{{0}, {kNoTensor}}})),
              FailsWith("there is no tensor -1"));
  EXPECT_THAT(Sorted({.inputs = {0}}), FailsWith("there is no tensor 0"));
  EXPECT_THAT(Sorted({.outputs = {0}}), FailsWith("there is no tensor 0"));
}

TEST(RemoveDeadNodesTest, KeepsWhatOutputsAndSideEffectsNeed) {
  Graph graph =
      Wired({{{7}, {2}}, {{2}, {3}}, {{8}, {4}}, {{4}, {5}}, {{0}, {1}}});
  graph.tensors[7].data = graph.tensors[8].data = *Buffer::CopyOf("x", 1);
  RemoveDeadNodes(graph, [](const Node& node) { return node.index == 3; });
  EXPECT_THAT(Order(graph), ElementsAre(2, 3, 4));
  EXPECT_FALSE(graph.tensors[7].is_constant());
  EXPECT_TRUE(graph.tensors[8].is_constant());
}

TEST(GraphTest, LabelsQuoteUsersNames) {
  Graph graph = Wired({{{0}, {1}}});
  graph.nodes[0].name = "stem\n";
  graph.tensors[1].name = "y";
  EXPECT_EQ(graph.nodes[0].Label(), R"(Op (node 0 "stem\x0a"))");
  EXPECT_EQ(graph.TensorLabel(1), R"(tensor 1 "y")");
  EXPECT_EQ(graph.OutputName(0), "y");
  graph.output_names = {"logits"};
  EXPECT_EQ(graph.OutputName(0), "logits");
}

}  // namespace

}  // namespace nnrt
