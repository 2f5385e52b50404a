// What the CPU device does around its kernels: fusion, views, memory, plans,
// barriers, caches and threads.
#include <sys/wait.h>
#include <unistd.h>

#include <limits>
#include <thread>

#include "device/cpu/cpu_device.h"
#include "device/cpu/machine.h"
#include "device/cpu/priority.h"
#include "device/cpu/workers.h"
#include "device/plan/arena.h"
#include "frameworks/compiler/widen.h"
#include "ops/control/control_flow.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/conv.h"
#include "ops/nn/matmul.h"
#include "ops/nn/norm.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/concat.h"
#include "ops/shape/generate.h"
#include "ops/shape/index.h"
#include "ops/shape/reshape.h"
#include "test/unittest/device/graph_tester.h"

namespace nnrt {

namespace {

using ::testing::ElementsAre;

TensorId Dense(GraphTester& t, TensorId x, int64_t columns) {
  return t->Add<MatMulBuilder>(
      {x, t.Constant({t->shape(x).back(), columns}, 0.3F, t->type(x))});
}

TensorId Conv(GraphTester& t, TensorId x, int64_t filters, int64_t kernel) {
  const TensorId weights = t.Constant(
      {filters, kernel, kernel, t->shape(x).back()}, 0.2F, t->type(x));
  return t->Add<Conv2DBuilder>(
      {x, weights, t.Constant({filters}, 1, t->type(x))},
      {.pad_mode = PadMode::kSame});
}

TEST(CpuPlanningTest, FusedIntermediateThatIsAnOutputKeepsItsValue) {
  GraphTester t;
  const TensorId y = Dense(t, t.Input({5, 9}), 9);
  EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({y, t->Add<ReluBuilder>({y}), y})),
              ElementsAre("gemm", "unary"));
}

TEST(CpuPlanningTest, ConcatenatedConvolutionsWriteInPlace) {
  GraphTester t;
  const TensorId x = t.Input({1, 4, 5, 6});
  const TensorId y = t->Add<ConcatBuilder>(
      {t->Add<ReluBuilder>({Conv(t, x, 11, 1)}), Conv(t, x, 17, 2)}, {3});
  EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({y})),
              ElementsAre("direct conv", "direct conv"));
}

TEST(CpuPlanningTest, ResidualDoesNotOverwriteTheCopyThatItsConvolutionReads) {
  GraphTester t;
  // A view, with more channels than one panel has.
  const TensorId x = t->Transpose(t.Input({1, 70, 3, 4}), {0, 2, 3, 1});
  const TensorId y = t->Add<AddBuilder>({Conv(t, x, 70, 1), x});
  EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({Dense(t, y, 5)})),
              ElementsAre("direct conv", "gemm"));
}

TEST(CpuPlanningTest, Float16RunsOnTheTunedKernels) {
  GraphTester t;
  const TensorId y = t->Add<ReluBuilder>(
      {Conv(t, t.Input({1, 5, 5, 6}, 1, DataType::kFloat16), 9, 2)});
  Graph graph = t.Finish({Dense(t, t->Reshape(y, {25, 9}), 4)});
  const GraphTester::Results narrow = t.RunReference(graph);
  ASSERT_THAT(WidenFloat16(graph), IsOk());
  EXPECT_TRUE(Agree(t.RunReference(graph), narrow, 2e-3));
  EXPECT_THAT(t.ExpectCpuAgrees(graph, 2e-3),
              ElementsAre("cast", "direct conv", "gemm", "cast"));
}

TEST(CpuPlanningTest, QuantisedWeightsUnderFloatsRunOnTheTunedKernels) {
  GraphTester t;
  const TensorId weights = t.Constant({7, 3}, 40, DataType::kInt8);
  t->tensor(weights).quantization =
      std::make_shared<Quantization>(Quantization{{0.5, 0.1, 2}, {0, 3, -7}});
  EXPECT_THAT(t.ExpectCpuAgrees(t.Finish(
                  {t->Add<MatMulBuilder>({t.Input({4, 7}), weights})})),
              ElementsAre("gemm"));
}

// Feeds one execution many inputs, and more shapes than it keeps plans for.
void ExpectAgreesOnManyFeeds(GraphTester& t, const Graph& graph,
                             bool vary_rows) {
  const auto model = *cpu::CreateDevice()->Prepare(graph, {});
  const auto execution = *model->CreateExecution();
  for (int round = 0; round < 60; ++round) {
    GraphTester source(round);
    Shape shape = t.feeds()[0].shape;
    if (vary_rows) shape[0] = round % 25;
    source.Input(shape);
    t.feeds()[0] = source.feeds()[0];
    EXPECT_TRUE(Agree(t.Run(*execution), t.RunReference(graph), 1e-5)) << round;
  }
}

TEST(CpuPlanningTest, ShapeFeedingReshapeIsFoldedForEachShape) {
  GraphTester t;
  const TensorId x = t.Input({3, 6});
  t->tensor(x).shape[0] = kDynamic;
  const TensorId y = Dense(t, x, 8);
  const TensorId rows = t->Add<GatherBuilder>(
      {t->Add<ShapeBuilder>({y}), t->Ints({0}), t->Ints({0})});
  const TensorId shape = t->Add<ConcatBuilder>({rows, t->Ints({2, 4})});
  const Graph graph = t.Finish(
      {t->Add<ReluBuilder>({t->Add<ReshapeBuilder>({y, shape})}), shape});
  EXPECT_THAT(t.ExpectCpuAgrees(graph), ElementsAre("gemm"));
  ExpectAgreesOnManyFeeds(t, graph, true);
}

TEST(CpuPlanningTest, PlanningResumesAfterNonZero) {
  GraphTester t;
  const TensorId x = t.Input({40});
  const TensorId before = t->Add<TanhBuilder>({x});
  const TensorId indices = t->Add<NonZeroBuilder>({t->Add<ReluBuilder>({x})});
  const TensorId picked =
      t->Add<GatherBuilder>({before, indices, t->Ints({0})});
  const Graph graph =
      t.Finish({Dense(t, t->Transpose(picked, {1, 0}), 5), indices, before});
  EXPECT_EQ(t.ExpectCpuAgrees(graph).back(), "gemm");
  ExpectAgreesOnManyFeeds(t, graph, false);
}

TEST(CpuPlanningTest, IfRunsOneBranchWhoseShapeLaterNodesFollow) {
  GraphTester t;
  const TensorId x = t.Input({3, 4});
  const TensorId sum = t->Add<ReduceSumBuilder>({x, t->Ints({0, 1})});
  Node node = {
      .op = IfBuilder::Make(),
      .inputs = {t->Cast(t->Add<ReluBuilder>({sum}), DataType::kBool), x},
      .captures = 1};
  for (const int64_t columns : {2, 9}) {
    GraphTester branch(columns);
    node.subgraphs.push_back(
        branch.Finish({Dense(branch, branch.Input({3, 4}), columns)}));
  }
  const TensorId y = t->Add(std::move(node), {DataType::kFloat32})[0];
  EXPECT_EQ(t->shape(y), (Shape{3, kDynamic}));
  ExpectAgreesOnManyFeeds(t, t.Finish({t->Add<SoftmaxBuilder>({y})}), false);
}

TEST(CpuPlanningTest, ValueThatContradictsADeclaredShapeFailsTheRun) {
  GraphTester t;
  const TensorId y =
      t->Add<ReshapeBuilder>({t.Input({6}), t.Fed(t->Ints({3, 2}))});
  t->tensor(y).shape = {2, 3};
  EXPECT_THAT(t.Run(*cpu::CreateDevice(), t.Finish({y})),
              FailsWith("expected shape [3, 2], found [2, 3]"));
}

TEST(CpuPlanningTest, RestoreUsesItsOwnCacheAndRebuildsAnother) {
  GraphTester t;
  const Graph graph = t.Finish({Dense(t, t.Input({3, 40}), 50)});
  const auto device = cpu::CreateDevice();
  const Buffer own = *(*device->Prepare(graph, {}))->ExportCache();
  const Buffer other =
      *(*device->Prepare(graph, {.float16 = true}))->ExportCache();
  EXPECT_LT(other.size(), own.size());
  for (const Buffer& cache : {own, other, own.Slice(0, 64)}) {
    const auto model = *device->Restore(graph, {}, cache);
    EXPECT_EQ(model->ExportCache()->data() == cache.data(),
              cache.size() == own.size());
    EXPECT_TRUE(
        Agree(t.Run(**model->CreateExecution()), t.RunReference(graph), 1e-5));
  }
}

TEST(CpuPlanningTest, RefusesAThreadCountThatIsNoNumber) {
  GraphTester t;
  const Graph graph = t.Finish({t.Input({1})});
  for (const char* text : {"two", "-1", "99999"}) {
    EXPECT_THAT(
        cpu::CreateDevice()->Prepare(graph, {.configs = {{"threads", text}}}),
        FailsWith(text));
  }
}

TEST(CpuPlanningTest, ForkedChildRunsAndDestroysAnOlderExecution) {
  GraphTester t;
  const Graph graph = t.Finish({Dense(t, t.Input({64, 128}), 256)});
  const auto model =
      *cpu::CreateDevice()->Prepare(graph, {.configs = {{"threads", "2"}}});
  auto execution = *model->CreateExecution();
  const auto expected = t.Run(*execution);
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    const bool same = Agree(t.Run(*execution), expected, 0);
    execution.reset();
    _exit(same ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(ArenaTest, ItemsInUseTogetherNeverOverlap) {
  GraphTester t;
  std::vector<ArenaItem> items;
  size_t total = 0;
  for (int32_t step = 0; step < 300; ++step) {
    items.push_back({static_cast<size_t>(t.Between(1, 5000)), step / 2,
                     step / 2 + static_cast<int32_t>(t.Between(0, 6))});
    total += items.back().bytes;
  }
  const ArenaLayout layout = LayOutArena(items);
  EXPECT_LT(layout.bytes, total / 8);
  for (size_t i = 0; i < items.size(); ++i) {
    EXPECT_LE(layout.offsets[i] + items[i].bytes, layout.bytes);
    for (size_t j = i + 1; j < items.size() && items[j].first <= items[i].last;
         ++j) {
      EXPECT_TRUE(layout.offsets[i] + items[i].bytes <= layout.offsets[j] ||
                  layout.offsets[j] + items[j].bytes <= layout.offsets[i]);
    }
  }
}

TEST(WorkersTest, EachItemRunsOnceWhileOtherRunsGoOn) {
  const auto run = [] {
    const StopToken never;
    for (int64_t items = 0; items < 300; ++items) {
      std::vector<int> calls(items);
      cpu::Workers(
          {.count = 3, .spin = std::chrono::microseconds(items % 2 * 50)},
          never)
          .ForEach(items, [&](int64_t item, int thread) {
            calls[item] += thread >= 0 && thread < 3 ? 1 : 2;
          });
      EXPECT_EQ(calls, std::vector<int>(items, 1));
    }
  };
  std::thread other(run);
  run();
  other.join();
}

TEST(WorkersTest, AStoppedLoopLeavesItsOtherItems) {
  StopToken stop;
  std::atomic<int> calls = 0;
  cpu::Workers({.count = 2}, stop).ForEach(1000, [&](int64_t, int) {
    stop.Cancel();
    ++calls;
  });
  EXPECT_LE(calls, 2);
}

TEST(PriorityTest, OnlyAHigherPriorityOutranks) {
  const cpu::PriorityScope none(OH_NN_PRIORITY_NONE);
  const cpu::PriorityScope low(OH_NN_PRIORITY_LOW);
  {
    const cpu::PriorityScope medium(OH_NN_PRIORITY_MEDIUM);
    EXPECT_TRUE(low.IsOutranked());
    EXPECT_FALSE(medium.IsOutranked());
    EXPECT_FALSE(none.IsOutranked());
  }
  EXPECT_FALSE(low.IsOutranked());
}

}  // namespace

}  // namespace nnrt
