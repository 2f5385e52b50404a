// Each tuned kernel against the reference, on each instruction set, with sizes
// on both sides of every vector, tile, panel and block edge.
#include <cmath>
#include <limits>

#include "ops/elementwise/affine.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/conv.h"
#include "ops/nn/matmul.h"
#include "ops/nn/norm.h"
#include "ops/nn/pool.h"
#include "ops/nn/recurrent.h"
#include "ops/nn/resize_bilinear.h"
#include "ops/reduce/reduce.h"
#include "ops/registry.h"
#include "ops/shape/pad.h"
#include "test/unittest/device/graph_tester.h"

namespace nnrt {

namespace {

using ::testing::Contains;
using ::testing::Each;
using ::testing::ElementsAre;

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr int64_t kWidths[] = {1,  3,  4,  7,  8,  9,  16, 17,
                               31, 33, 48, 63, 64, 65, 130};

NNRT_TEST_ON_EACH_SIMD_TARGET(CpuKernelTest);

TEST_P(CpuKernelTest, GemmAcrossRowAndColumnEdges) {
  for (const int64_t rows : {1, 2, 3, 4, 5, 6, 7, 13, 64}) {
    GraphTester t;
    TensorIds outputs;
    const TensorId x = t.Input({rows, 7});
    for (const int64_t columns : kWidths) {
      const TensorId y = t->Add<FullConnectionBuilder>(
          {x, t.Constant({columns, 7}), t.Constant({columns})});
      outputs.push_back(
          t->Add<AddBuilder>({y, t.Input({rows, columns})}, {Fuse::kRelu6}));
    }
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish(outputs)), Each("gemm"));
  }
}

TEST_P(CpuKernelTest, NarrowGemmAppliesItsActivationOnce) {
  GraphTester t;
  TensorIds outputs;
  const TensorId x = t.Input({203, 5});
  for (const int64_t columns : kWidths) {
    const TensorId y = t->Add<MatMulBuilder>({x, t.Constant({5, columns})});
    outputs.push_back(t->Add<SigmoidBuilder>(
        {t->Add<AddBuilder>({y, t.Input({203, columns})})}));
  }
  EXPECT_THAT(t.ExpectCpuAgrees(t.Finish(outputs)), Each("gemm"));
}

TEST_P(CpuKernelTest, GemmAcrossDepthAndCacheBlocks) {
  for (const int64_t depth : {1, 3, 4, 767, 768, 769, 1700}) {
    for (const bool half : {false, true}) {
      GraphTester t;
      const Shape rows = depth % 2 == 0 ? Shape{2, 7} : Shape{1};
      const TensorId y =
          t->Add<MatMulBuilder>({t.Input(Shape(rows).Append({depth})),
                                 t.Constant({depth, 211}, 0.1F)});
      const TensorId sum = t->Add<AddBuilder>(
          {t->Add<AddBuilder>({t.Constant({211}), y}), t.Input(t->shape(y))});
      EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({t->Add<GeluBuilder>({sum})}),
                                    half ? 3e-3 : 1e-5, half),
                  ElementsAre(half ? "narrow gemm" : "gemm"));
    }
  }
}

TEST_P(CpuKernelTest, BatchedGemmBroadcastsAndTransposes) {
  for (int variant = 0; variant < 40; ++variant) {
    GraphTester t(variant);
    const MatMulAttrs attrs = {(variant & 1) != 0, (variant & 2) != 0};
    const int64_t m = t.Between(1, 14);
    const int64_t k = variant == 0 ? 900 : t.Between(1, 40);
    const int64_t n = variant == 0 ? 300 : t.Between(1, 70);
    const TensorId a =
        t.Input(attrs.transpose_a ? Shape{2, 1, k, m} : Shape{2, 1, m, k});
    const TensorId b =
        t.Input(attrs.transpose_b ? Shape{3, n, k} : Shape{3, k, n});
    const TensorId y = t->Add<AddBuilder>(
        {t->Add<MatMulBuilder>({a, b}, attrs), t.Constant({n})});
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({y})), ElementsAre("batched gemm"));
  }
}

ConvAttrs RandomWindow(GraphTester& t, int64_t most_dilation) {
  return {
      .strides = {t.Between(1, 3), t.Between(1, 2)},
      .dilations = {t.Between(1, most_dilation), t.Between(1, most_dilation)},
      .pads = {t.Between(0, 3), t.Between(0, 3), t.Between(0, 3),
               t.Between(0, 3)}};
}

// Fed weights are packed by each run, and constant ones once.
TensorId Weights(GraphTester& t, const Shape& shape, bool fed) {
  return fed ? t.Input(shape) : t.Constant(shape);
}

TensorId WithResidual(GraphTester& t, TensorId y) {
  return t->Add<SwishBuilder>({t->Add<AddBuilder>({y, t.Input(t->shape(y))})});
}

TEST_P(CpuKernelTest, DirectConv) {
  for (int seed = 0; seed < 60; ++seed) {
    GraphTester t(seed);
    ConvAttrs attrs = RandomWindow(t, 2);
    attrs.groups = t.Between(1, 3);
    const int64_t depth = seed == 0 ? 300 : t.Between(2, 9);
    const int64_t filters = attrs.groups * t.Between(1, 36);
    const TensorId x = t.Input({t.Between(1, 2), t.Between(7, 11),
                                t.Between(7, 11), attrs.groups * depth});
    const TensorId weights =
        Weights(t, {filters, t.Between(1, 4), 2 * t.Between(1, 2), depth},
                seed % 4 == 3);
    const TensorId y =
        t->Add<Conv2DBuilder>({x, weights, t.Constant({filters})}, attrs);
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({WithResidual(t, y)})),
                ElementsAre("direct conv"))
        << seed;
  }
}

TEST_P(CpuKernelTest, DepthwiseConv) {
  for (int seed = 0; seed < 120; ++seed) {
    GraphTester t(seed);
    const int64_t channels = kWidths[seed % std::size(kWidths)];
    const int64_t width = t.Between(1, 7);
    const TensorId x = t.Input(
        {t.Between(1, 2), t.Between(5, 8), t.Between(13, 30), channels});
    const TensorId weights =
        Weights(t, {channels, t.Between(1, 3), width, 1}, seed % 7 == 0);
    const TensorId y = t->Add<DepthwiseConv2DNativeBuilder>(
        {x, weights, t.Constant({channels})},
        RandomWindow(t, 1 + seed % 3 / 2));
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({WithResidual(t, y)})),
                ElementsAre("depthwise conv"))
        << seed;
  }
}

TEST_P(CpuKernelTest, DepthwiseConvOfOneLongLine) {
  for (int seed = 0; seed < 12; ++seed) {
    GraphTester t(seed);
    // Some threads' outputs see only padding.
    const TensorId y = t->Add<DepthwiseConv2DNativeBuilder>(
        {t.Input({1, 1, t.Between(500, 600), 70}),
         t.Constant({70, 1, t.Between(3, 9), 1}), t.Constant({70})},
        {.strides = {1, 1 + seed % 2},
         .dilations = {1, 1 + seed % 3},
         .pads = {0, 0, seed % 4 == 1 ? 900 : 4, seed % 4 == 2 ? 900 : 1}});
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({WithResidual(t, y)})),
                ElementsAre("depthwise conv"))
        << seed;
  }
}

TEST_P(CpuKernelTest, ALongFilterOnOneChannel) {
  for (const int64_t taps : {8, 37, 256, 1100}) {
    for (const int64_t stride : {1, 2, 3, 4, 5}) {
      GraphTester t;
      const TensorId y = t->Add<DepthwiseConv2DNativeBuilder>(
          {t.Input({1, 2, 1500, 1}), t.Constant({1, 2, taps, 1}),
           t.Constant({1})},
          {.strides = {1, stride},
           .pads = {stride % 2, 0, 5, 7},
           .activation = Fuse::kRelu});
      EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({y})),
                  ElementsAre("depthwise conv"));
    }
  }
}

TEST_P(CpuKernelTest, DirectConvFusedWithDepthwise) {
  for (int seed = 0; seed < 5; ++seed) {
    GraphTester t(seed);
    // Larger than any L2 cache that the device reckons with.
    const TensorId x = t.Input({2, 70 + seed, 100, 2});
    const TensorId wide = t->Add<Conv2DBuilder>(
        {x, t.Constant({43, 1 + seed % 2, 1, 2}), t.Constant({43})},
        {.activation = Fuse::kRelu});
    const TensorId y = t->Add<DepthwiseConv2DNativeBuilder>(
        {t->Add<TanhBuilder>({wide}), t.Constant({43, 1 + seed, 3, 1}),
         t.Constant({43})},
        RandomWindow(t, 2));
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({WithResidual(t, y)})),
                ElementsAre("direct and depthwise conv"))
        << seed;
  }
}

TEST_P(CpuKernelTest, TransposedConv) {
  for (int seed = 0; seed < 40; ++seed) {
    GraphTester t(seed);
    ConvAttrs attrs = RandomWindow(t, 1);
    attrs.groups = t.Between(1, 2);
    attrs.output_pads = {t.Between(0, attrs.strides[0] - 1),
                         t.Between(0, attrs.strides[1] - 1)};
    const int64_t depth = t.Between(1, 9);
    const int64_t filters = attrs.groups * t.Between(1, 20);
    const TensorId x = t.Input({t.Between(1, 2), t.Between(6, 8),
                                t.Between(6, 9), attrs.groups * depth});
    const TensorId weights = Weights(
        t, {filters, t.Between(3, 5), t.Between(2, 4), depth}, seed % 4 == 0);
    const TensorId y = t->Add<Conv2DTransposeBuilder>(
        {x, weights, t.Constant({filters})}, attrs);
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({WithResidual(t, y)})),
                ElementsAre("transposed conv"))
        << seed;
  }
}

struct WinogradCase {
  Shape input;
  int64_t filters;
  const char* kernel;
};

const WinogradCase kWinogradCases[] = {
    {{1, 15, 14, 33}, 35, "winograd 4x4"},
    {{2, 27, 30, 24}, 32, "winograd 4x4"},
    {{1, 7, 6, 70}, 65, "winograd 2x2"},
};

// The transforms round several times as much as a plain sum does.
constexpr double kWinogradTolerance = 3e-5;

TensorId AddWinograd(GraphTester& t, const WinogradCase& test,
                     float deviation) {
  return t->Add<Conv2DBuilder>(
      {t.Input(test.input, deviation),
       t.Constant({test.filters, 3, 3, test.input.back()}),
       t.Constant({test.filters})},
      {.pads = {1, 1, 2, 0}});
}

TEST_P(CpuKernelTest, Winograd) {
  for (const WinogradCase& test : kWinogradCases) {
    GraphTester t;
    const Graph graph = t.Finish({WithResidual(t, AddWinograd(t, test, 1))});
    EXPECT_THAT(t.ExpectCpuAgrees(graph, kWinogradTolerance),
                ElementsAre(test.kernel));
  }
}

TEST_P(CpuKernelTest, WinogradKeepsNanAndInfinityInTheirWindows) {
  for (const WinogradCase& test : kWinogradCases) {
    GraphTester t;
    const Graph graph = t.Finish({AddWinograd(t, test, 1)});
    t.Poke(0, 5, kNan);
    t.Poke(0, test.input.NumElements() - 3, kInfinity);
    t.ExpectCpuAgrees(graph, kWinogradTolerance);
  }
}

TEST_P(CpuKernelTest, WinogradTakesValuesNearTheTopOfTheRange) {
  GraphTester t;
  t.ExpectCpuAgrees(t.Finish({AddWinograd(t, kWinogradCases[0], 3e36F)}),
                    kWinogradTolerance);
}

TEST_P(CpuKernelTest, Pools) {
  for (int seed = 0; seed < 60; ++seed) {
    GraphTester t(seed);
    const ConvAttrs window = RandomWindow(t, 2);
    const PoolAttrs attrs = {.kernel = {t.Between(1, 3), t.Between(1, 3)},
                             .strides = window.strides,
                             .pads = window.pads,
                             .activation = static_cast<Fuse>(seed % 3),
                             .round_mode = static_cast<RoundMode>(seed % 2),
                             .global = seed % 7 == 0,
                             .dilations = window.dilations,
                             .count_pads = seed % 5 == 0};
    const TensorId x = t.Input({2, t.Between(5, 8), t.Between(5, 8),
                                kWidths[seed % std::size(kWidths)]});
    t.Poke(0, 11, kNan);
    const Graph graph = t.Finish({t->Add<MaxPoolBuilder>({x}, attrs),
                                  t->Add<AvgPoolBuilder>({x}, attrs)});
    EXPECT_THAT(t.ExpectCpuAgrees(graph),
                Each(attrs.global ? "reduce" : "pool"))
        << seed;
  }
}

TEST_P(CpuKernelTest, ReductionsAndNorms) {
  for (const int64_t width : {1, 7, 8, 31, 32, 33, 65, 130, 5000}) {
    GraphTester t;
    const TensorId x = t.Input({3, 5, width}, 3);
    TensorIds outputs = {t->Add<LayerNormBuilder>(
        {x, t.Constant({width}), t.Constant({width})}, {2, 1e-5F})};
    for (const int64_t axis : {0, 1, 2}) {
      outputs.push_back(t->Add<SoftmaxBuilder>({x}, {axis}));
      outputs.push_back(t->Add<ReduceMeanBuilder>({x, t->Ints({axis})}));
      outputs.push_back(t->Add<ReduceMaxBuilder>({x, t->Ints({axis})}));
      outputs.push_back(t->Add<ReduceSumBuilder>({x, t->Ints({1, axis})}));
    }
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish(outputs)),
                ::testing::Not(Contains("reference")));
  }
}

TEST_P(CpuKernelTest, SoftmaxOfExtremes) {
  GraphTester t;
  const Graph graph =
      t.Finish({t->Add<SoftmaxBuilder>({t.Input({4, 19}, 1e4F)})});
  t.Poke(0, 3, -kInfinity);
  t.Poke(0, 19 + 18, kNan);
  t.Poke(0, 2 * 19 + 1, kInfinity);
  t.ExpectCpuAgrees(graph);
}

TEST_P(CpuKernelTest, UnaryFunctionsOverTheirRange) {
  std::vector<float> values = {0, kNan, kInfinity, -kInfinity, 88.7F, 88.8F};
  for (int step = -900; step <= 300; ++step) {
    values.push_back(std::exp2(static_cast<float>(step) / 37));
    values.push_back(-values.back());
  }
  for (const OpType type :
       {OH_NN_OPS_ABS,   OH_NN_OPS_ERF,          OH_NN_OPS_EXP,
        OH_NN_OPS_GELU,  OH_NN_OPS_HARD_SIGMOID, OH_NN_OPS_HSWISH,
        OH_NN_OPS_NEG,   OH_NN_OPS_RECIPROCAL,   OH_NN_OPS_RELU,
        OH_NN_OPS_RELU6, OH_NN_OPS_RSQRT,        OH_NN_OPS_SIGMOID,
        OH_NN_OPS_SQRT,  OH_NN_OPS_SQUARE,       OH_NN_OPS_SWISH,
        OH_NN_OPS_TANH,  OH_NN_OPS_CEIL,         OH_NN_OPS_FLOOR,
        OH_NN_OPS_LOG,   OH_NN_OPS_SIN,          OH_NN_OPS_COS}) {
    GraphTester t;
    const TensorId x =
        t.Fed(t->Constant(DataType::kFloat32, {std::ssize(values)},
                          DataType::kFloat32, values.data()));
    const Graph graph =
        t.Finish(t->Add(CreateBuilder(type), {x}, {DataType::kUnknown}));
    EXPECT_THAT(t.ExpectCpuAgrees(graph, 1e-6), ElementsAre("unary"))
        << graph.nodes[0].Label();
  }
}

// Large results would hide the errors of small ones in the test above.
TEST_P(CpuKernelTest, TranscendentalsAreAccurateAtEachScale) {
  for (const float deviation : {1e-6F, 0.01F, 1.0F, 3.0F}) {
    GraphTester t;
    const TensorId x = t.Input({1003}, deviation);
    t.ExpectCpuAgrees(
        t.Finish({t->Add<ErfBuilder>({x}), t->Add<TanhBuilder>({x}),
                  t->Add<ExpBuilder>({x}), t->Add<SigmoidBuilder>({x}),
                  t->Add<GeluBuilder>({x}), t->Add<GeluBuilder>({x}, {true}),
                  t->Add<LeakyReluBuilder>({x}, {0.1F}),
                  t->Add<ClipBuilder>({x}, {-1, 0.5F})}),
        5e-7);
  }
}

TEST_P(CpuKernelTest, BinaryFunctionsBroadcast) {
  for (const int64_t width : kWidths) {
    GraphTester t;
    const TensorId x = t.Input({2, 3, width});
    t.Poke(0, 4, kNan);
    TensorIds outputs = {t->Add<PReluBuilder>({x, t.Input({width})}),
                         t->Add<BiasAddBuilder>({x, t.Input({width})})};
    for (const Shape& shape : {Shape{2, 3, width}, Shape{width}, Shape{3, 1},
                               Shape{}, Shape{4, 1, 1, 1}}) {
      const TensorId other = t.Input(shape);
      for (const OpType type :
           {OH_NN_OPS_ADD, OH_NN_OPS_SUB, OH_NN_OPS_MUL, OH_NN_OPS_DIV,
            OH_NN_OPS_MAXIMUM, OH_NN_OPS_MINIMUM,
            OH_NN_OPS_SQUARED_DIFFERENCE}) {
        outputs.push_back(
            t->Add(CreateBuilder(type), {x, other}, {DataType::kUnknown})[0]);
        outputs.push_back(
            t->Add(CreateBuilder(type), {other, x}, {DataType::kUnknown})[0]);
      }
    }
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish(outputs), 2e-7), Each("binary"));
  }
}

TEST_P(CpuKernelTest, MovesElementsOfEachSize) {
  for (const DataType type : {DataType::kInt8, DataType::kFloat16,
                              DataType::kFloat32, DataType::kInt64}) {
    for (const int64_t width : {3, 4, 19, 37}) {
      GraphTester t;
      const TensorId x = t.Input({2, 21, width}, 30, type);
      EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({t->Transpose(x, {0, 2, 1}),
                                              t->Transpose(x, {2, 1, 0}),
                                              t->Transpose(x, {1, 0, 2})}),
                                    0),
                  Each("copy"));
    }
  }
}

TEST_P(CpuKernelTest, PadWhereAndCast) {
  for (const int64_t width : kWidths) {
    GraphTester t;
    const TensorId x = t.Input({2, 3, width}, 3e4F);
    t.Poke(0, 1, kNan);
    const TensorId pads =
        t->Reshape(t->Ints({1, 0, 0, 2, width % 3, 1}), {3, 2});
    const TensorId condition = t.Fed(
        t->Cast(t.Constant({3, width}, 1, DataType::kInt8), DataType::kBool));
    const Graph graph =
        t.Finish({t->Add<PadBuilder>({x, pads}, {2.5F}),
                  t->Add<WhereBuilder>({condition, x, t.Input({3, 1})}),
                  t->Cast(t->Cast(x, DataType::kFloat16), DataType::kFloat32),
                  t->Cast(x, DataType::kInt16)});
    EXPECT_THAT(t.ExpectCpuAgrees(graph, 0),
                ElementsAre("pad", "where", "cast", "cast", "cast"));
  }
}

TEST_P(CpuKernelTest, ResizeBilinear) {
  for (int seed = 0; seed < 15; ++seed) {
    GraphTester t(seed);
    const TensorId x =
        t.Input({2, t.Between(1, 6), t.Between(1, 6), kWidths[seed]});
    const TensorId y = t->Add<ResizeBilinearBuilder>(
        {x}, {t.Between(1, 11), t.Between(1, 11), false,
              static_cast<Coordinates>(seed % 3)});
    EXPECT_THAT(t.ExpectCpuAgrees(t.Finish({y})), ElementsAre("resize"));
  }
}

TEST_P(CpuKernelTest, Lstm) {
  for (int seed = 0; seed < 12; ++seed) {
    GraphTester t(seed);
    const LSTMAttrs attrs = {.bidirectional = seed % 2 == 0,
                             .has_bias = seed % 5 != 0};
    const int64_t directions = attrs.bidirectional ? 2 : 1;
    const int64_t units = kWidths[seed];
    const int64_t batch = t.Between(1, 14);
    const TensorIds inputs = {
        t.Input({4, batch, 5}),
        Weights(t, {directions, 4 * units, 5}, seed % 3 == 0),
        t.Constant({directions, 4 * units, units}, 0.1F),
        t.Constant({directions, 8 * units}),
        t.Input({directions, batch, units}),
        t.Input({directions, batch, units})};
    EXPECT_THAT(
        t.ExpectCpuAgrees(t.Finish(t->Add(LSTMBuilder::Make(attrs), inputs,
                                          std::vector<DataType>(3)))),
        ElementsAre("lstm"));
  }
}

}  // namespace

}  // namespace nnrt
