// The tuned kernels that pick, repeat, blend or reduce along any axes, against
// the reference on each instruction set.
#include <limits>
#include <string>
#include <vector>

#include "ops/elementwise/affine.h"
#include "ops/elementwise/functions.h"
#include "ops/nn/norm.h"
#include "ops/nn/resample.h"
#include "ops/nn/sequence.h"
#include "ops/reduce/reduce.h"
#include "ops/registry.h"
#include "ops/shape/index.h"
#include "ops/shape/pad.h"
#include "test/unittest/device/graph_tester.h"

namespace nnrt {

namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::Not;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr int64_t kWidths[] = {1, 2, 3, 8, 17, 33, 130};
constexpr DataType kOneOfEachSize[] = {DataType::kInt8, DataType::kInt16,
                                       DataType::kFloat32, DataType::kInt64};

NNRT_TEST_ON_EACH_SIMD_TARGET(CpuAxisKernelTest);

TEST_P(CpuAxisKernelTest, Gather) {
  for (const DataType type : kOneOfEachSize) {
    for (const int64_t width : kWidths) {
      GraphTester t;
      const TensorId x = t.Input({4, 5, 6, width}, 30, type);
      const TensorId indices =
          t.Fed(t->Reshape(t->Ints({3, -4, 0, 0, -1, 2}), {2, 3}));
      TensorIds outputs;
      for (const int64_t axis : {0, 1, -2}) {
        outputs.push_back(t->Add<GatherBuilder>({x, indices, t->Ints({axis})}));
      }
      EXPECT_THAT(t.ExpectCpuAgrees(t.Finish(outputs), 0), Each("gather"));
    }
  }
}

TEST_P(CpuAxisKernelTest, PadAndTile) {
  for (const DataType type : kOneOfEachSize) {
    for (const int64_t width : kWidths) {
      GraphTester t;
      const TensorId x =
          t->Transpose(t.Input({3, width, 4}, 30, type), {0, 2, 1});
      const TensorId pads =
          t->Reshape(t->Ints({2, 0, 1, 3, width / 2, width - 1}), {3, 2});
      const Graph graph =
          t.Finish({t->Add<PadBuilder>({x, pads}, {7, Border::kConstant}),
                    t->Add<PadBuilder>({x, pads}, {0, Border::kReflect}),
                    t->Add<PadBuilder>({x, pads}, {0, Border::kSymmetric}),
                    t->Add<TileBuilder>({x, t->Ints({2, 1, 3})})});
      EXPECT_THAT(t.ExpectCpuAgrees(graph, 0),
                  ElementsAre("pad", "pad", "pad", "tile"));
    }
  }
}

TEST_P(CpuAxisKernelTest, Resize) {
  for (int seed = 0; seed < 42; ++seed) {
    GraphTester t(seed);
    const TensorId x = t.Input({2, t.Between(1, 9), 5, kWidths[seed % 7]});
    const TensorId y = t->Add<ResizeBuilder>(
        {x, t->Ints({t.Between(1, 11), t.Between(6, 11)}), kNoTensor},
        {.axes = {1, 2 + seed / 40},
         .mode = static_cast<Interpolation>(seed % 3),
         .coordinates = static_cast<ResizeCoordinates>(t.Between(0, 5)),
         .antialias = seed % 3 != 0 && seed % 2 == 0});
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({y})), ElementsAre("resize"));
  }
}

TEST_P(CpuAxisKernelTest, ReductionsAndNorms) {
  for (const int64_t width : kWidths) {
    GraphTester t;
    const TensorId x = t.Input({3, 4, 5, width}, 3);
    const TensorId gain = t.Constant({width});
    const TensorId bias = t.Constant({width});
    TensorIds outputs = {
        t->Add<InstanceNormBuilder>({x, gain, bias}),
        t->Add<BatchNormBuilder>({x, gain, bias, t.Constant({width}),
                                  t->Add<SquareBuilder>({t.Input({width})})}),
        t->Add<ScaleBuilder>({x, t.Constant({4, 5}), t.Input({4, 5})},
                             {1, Fuse::kRelu6})};
    for (const int64_t axis : {0, 2, 3}) {
      const TensorId axes = t->Ints({0, axis});
      outputs.insert(outputs.end(),
                     {t->Add<LogSoftmaxBuilder>({x}, {axis}),
                      t->Add<L2NormalizeBuilder>({x}, {{1, axis}}),
                      t->Add<ReduceMinBuilder>({x, axes}),
                      t->Add<ReduceL2Builder>({x, axes}),
                      t->Add<ReduceMaxBuilder>({x, axes}),
                      t->Add<ReduceMeanBuilder>({x, axes}, {.coeff = 2})});
    }
    const Graph graph = t.Finish(outputs);
    t.Poke(0, 7, kNan);
    EXPECT_THAT(t.ExpectCpuAgrees(graph), Not(Contains("reference")));
  }
}

TEST_P(CpuAxisKernelTest, LengthOfValuesWhoseSquaresLeaveFloat32) {
  for (const float deviation : {1e-25F, 1e25F}) {
    GraphTester t;
    const TensorId x = t.Input({3, 19}, deviation);
    t.ExpectCpuAgrees(t.Finish({t->Add<ReduceL2Builder>({x, t->Ints({1})})}));
  }
}

TEST_P(CpuAxisKernelTest, SoftplusAndElu) {
  for (const float deviation : {1e-6F, 1.0F, 100.0F}) {
    GraphTester t;
    const TensorId x = t.Input({1003}, deviation);
    const Graph graph = t.Finish(
        {t->Add<RealFunctionBuilder>({x}, {RealFunction::kSoftplus}),
         t->Add<RealFunctionBuilder>({x}, {RealFunction::kElu, 1.5F})});
    t.Poke(0, 0, kNan);
    t.Poke(0, 1, std::numeric_limits<float>::infinity());
    t.Poke(0, 2, -std::numeric_limits<float>::infinity());
    EXPECT_THAT(t.ExpectCpuAgrees(graph, 1e-6), Each("unary"));
  }
}

TEST_P(CpuAxisKernelTest, ComparisonsBroadcast) {
  for (const DataType type :
       {DataType::kFloat32, DataType::kInt32, DataType::kInt64}) {
    GraphTester t;
    const TensorId x = t.Input({3, 37}, 2, type);
    TensorIds outputs;
    const auto add = [&](OpType op, TensorId a, TensorId b) {
      outputs.push_back(
          t->Add(CreateBuilder(op), {a, b}, {DataType::kBool})[0]);
    };
    for (const Shape& shape : {Shape{37}, Shape{2, 3, 1}}) {
      const TensorId other = t.Input(shape, 2, type);
      for (const OpType op :
           {OH_NN_OPS_EQUAL, OH_NN_OPS_NOT_EQUAL, OH_NN_OPS_LESS,
            OH_NN_OPS_LESS_EQUAL, OH_NN_OPS_GREATER, OH_NN_OPS_GREATER_EQUAL}) {
        add(op, x, other);
        add(op, other, x);
      }
    }
    add(OH_NN_OPS_LOGICAL_AND, outputs[4], outputs[16]);
    add(OH_NN_OPS_LOGICAL_OR, outputs[4], outputs[16]);
    const Graph graph = t.Finish(outputs);
    if (type == DataType::kFloat32) t.Poke(0, 5, kNan);
    EXPECT_THAT(t.ExpectCpuAgrees(graph, 0), Each("compare"));
  }
}

TEST_P(CpuAxisKernelTest, RecurrenceOfEachCell) {
  for (int seed = 0; seed < 28; ++seed) {
    GraphTester t(seed);
    RecurrenceAttrs attrs = {.cell = seed % 4 == 3
                                         ? CellKind::kGru
                                         : static_cast<CellKind>(seed % 4),
                             .reverse = seed % 3 == 0,
                             .linear_before_reset = seed % 4 == 3};
    const int64_t directions = t.Between(1, 2);
    for (int64_t i = 0; i < directions * ActivationCount(attrs.cell); ++i) {
      const bool gate =
          attrs.cell != CellKind::kRnn && i % ActivationCount(attrs.cell) == 0;
      attrs.activations.push_back(static_cast<int64_t>(
          gate ? GateActivation::kSigmoid : GateActivation::kTanh));
    }
    attrs.alphas = attrs.betas = std::vector<float>(attrs.activations.size());
    const int64_t units = kWidths[seed % 7];
    const int64_t width = units * GateCount(attrs.cell);
    Dims lengths(t.Between(1, 14));
    for (int64_t& length : lengths) length = t.Between(0, 4);
    const int64_t batch = std::ssize(lengths);
    const TensorId weight = t.Constant({directions, units, width}, 0.1F);
    const TensorIds inputs = {t.Input({4, batch, directions, width}),
                              seed % 5 == 0 ? t.Fed(weight) : weight,
                              t.Constant({directions, width}),
                              t.Input({directions, batch, units}),
                              t.Input({directions, batch, units}),
                              seed < 14 ? t.Fed(t->Ints(lengths)) : kNoTensor,
                              kNoTensor};
    EXPECT_THAT(
        t.ExpectCpuAgrees(t.Finish(t->Add(RecurrenceBuilder::Make(attrs),
                                          inputs, std::vector<DataType>(3)))),
        ElementsAre("recurrence"));
  }
}

}  // namespace

}  // namespace nnrt
