#include "frameworks/compiler/optimize.h"

#include <cmath>
#include <numbers>

#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/conv.h"
#include "ops/nn/matmul.h"
#include "ops/nn/norm.h"
#include "ops/nn/pool.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/concat.h"
#include "ops/shape/pad.h"
#include "test/unittest/device/graph_tester.h"

namespace nnrt {

namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Not;

class OptimizeTest : public ::testing::Test, public GraphTester {
 protected:
  // Checks that the meaning is kept, and gives the operators that are left.
  std::vector<std::string> Optimized(const TensorIds& outputs) {
    Graph graph = Finish(outputs);
    const Results expected = RunReference(graph);
    EXPECT_THAT(Optimize(graph), IsOk());
    EXPECT_TRUE(Agree(RunReference(graph), expected, 1e-5));
    std::vector<std::string> names;
    for (const Node& node : graph.nodes) names.emplace_back(node.op->name());
    return names;
  }

  template <typename B>
  TensorId Op(TensorIds inputs, typename B::Attrs attrs = {}) {
    return writer().Add<B>(std::move(inputs), std::move(attrs));
  }
  TensorId Number(double value) {
    return writer().Scalar(DataType::kFloat32, value);
  }
  TensorId Times(TensorId x, double value) {
    return Op<MulBuilder>({x, Number(value)});
  }
  TensorId Plus(TensorId x, double value) {
    return Op<AddBuilder>({x, Number(value)});
  }

  TensorId Conv(TensorId x, int64_t filters) {
    return Op<Conv2DBuilder>(
        {x, Constant({filters, 2, 2, writer().shape(x).back()}),
         Constant({filters})},
        {.pads = {1, 0, 0, 1}});
  }
  TensorId NchwConv(TensorId x, int64_t filters) {
    return writer().Transpose(
        Conv(writer().Transpose(x, ChannelsLast(4)), filters),
        ChannelsFirst(4));
  }
  TensorId ZeroPad(TensorId x) {
    return Op<PadBuilder>(
        {x, writer().Reshape(writer().Ints({0, 0, 1, 2, 0, 1, 0, 0}), {4, 2})});
  }

  TensorId ErfGelu(TensorId x, double divisor) {
    return Times(
        Op<MulBuilder>(
            {x,
             Plus(Op<ErfBuilder>({Op<DivBuilder>({x, Number(divisor)})}), 1)}),
        0.5);
  }
  TensorId SpelledOutNorm(TensorId x, int64_t axis) {
    const auto mean = [&](TensorId of) {
      return Op<ReduceMeanBuilder>({of, writer().Ints({axis})},
                                   {.keep_dims = true});
    };
    const TensorId centred = Op<SubBuilder>({x, mean(x)});
    return Op<DivBuilder>(
        {centred, Op<SqrtBuilder>({Plus(
                      mean(Op<PowBuilder>({centred, Number(2)})), 1e-3)})});
  }
};

TEST_F(OptimizeTest, ResidualNetworkKeepsOnlyTheTransposeAtItsInput) {
  const TensorId a = Op<ReluBuilder>({NchwConv(Input({2, 3, 5, 6}), 4)});
  const TensorId b = Op<AddBuilder>({NchwConv(a, 4), a});
  const TensorId joined =
      Op<ConcatBuilder>({a, Op<SubBuilder>({b, Constant({4, 1, 1})})}, {1});
  EXPECT_THAT(
      Optimized({Op<ReduceMeanBuilder>({joined, writer().Ints({2, 3})})}),
      ElementsAre("Transpose", "Conv2D", "Relu", "Conv2D", "Add", "Sub",
                  "Concat", "ReduceMean"));
}

TEST_F(OptimizeTest, TokensOfAnImageKeepTheirLayout) {
  const TensorId pixels =
      writer().Reshape(NchwConv(Input({2, 3, 5, 6}), 4), Shape({2, 4, -1}));
  const TensorId tokens = writer().Transpose(pixels, {0, 2, 1});
  const auto names = Optimized({Op<SubBuilder>({tokens, Constant({4})})});
  EXPECT_EQ(names.back(), "Sub");
}

TEST_F(OptimizeTest, OperandsOfLowerRankFollowTheLayout) {
  const TensorId y = NchwConv(Input({2, 3, 5, 5}), 5);
  EXPECT_THAT(Optimized({Op<SubBuilder>({y, Constant({5})}),
                         Op<DivBuilder>({Input({5, 1}), y}),
                         Op<ReduceSumBuilder>({y, writer().Ints({2})})}),
              Contains("Conv2D"));
}

TEST_F(OptimizeTest, ConvolutionAbsorbsPaddingAndBatchNorm) {
  const TensorId y = Conv(ZeroPad(Input({1, 4, 4, 3})), 5);
  EXPECT_THAT(Optimized({Op<AddBuilder>(
                  {Constant({5}), Op<MulBuilder>({y, Constant({1, 1, 5})})})}),
              ElementsAre("Conv2D"));
}

TEST_F(OptimizeTest, FactorAlongAnotherAxisOrOnASharedResultStays) {
  const TensorId x = Input({1, 5, 5, 3});
  const TensorId shared = Conv(x, 5);
  EXPECT_THAT(Optimized({Op<MulBuilder>({Conv(x, 5), Constant({5, 1})}),
                         Times(shared, 2), shared}),
              ElementsAre("Conv2D", "Conv2D", "Mul", "Mul"));
}

TEST_F(OptimizeTest, ZeroPadIsNotAPoolsPadding) {
  EXPECT_THAT(Optimized({Op<MaxPoolBuilder>({ZeroPad(Input({1, 4, 4, 3}))},
                                            {.kernel = {2, 2}})}),
              ElementsAre("Pad", "MaxPool"));
}

TEST_F(OptimizeTest, RecognisesActivations) {
  const TensorId x = Input({40}, 2);
  const TensorId cubic =
      Op<AddBuilder>({x, Times(Op<PowBuilder>({x, Number(3)}), 0.044715)});
  const TensorId curve =
      Op<TanhBuilder>({Times(cubic, std::sqrt(2 / std::numbers::pi))});
  EXPECT_THAT(
      Optimized(
          {ErfGelu(x, std::numbers::sqrt2),
           Op<MulBuilder>({Times(x, 0.5), Plus(curve, 1)}),
           Op<MulBuilder>({Op<SigmoidBuilder>({x}), x}),
           Op<DivBuilder>({Op<MulBuilder>({x, Op<Relu6Builder>({Plus(x, 3)})}),
                           Number(6)})}),
      ElementsAre("Gelu", "Gelu", "Swish", "HSwish"));
}

TEST_F(OptimizeTest, LeavesLookalikes) {
  const TensorId x = Input({4, 4}, 2);
  const auto left =
      Optimized({ErfGelu(x, 1.414),
                 Op<MulBuilder>({Op<SigmoidBuilder>({x}), Input({4, 4})}),
                 SpelledOutNorm(x, 0)});
  EXPECT_THAT(left,
              Not(Contains(::testing::AnyOf("Gelu", "Swish", "LayerNorm"))));
}

TEST_F(OptimizeTest, ConstantThatRaisesTheRankKeepsDoingSo) {
  const TensorId x = Input({4});
  const TensorId one = writer().Filled(DataType::kFloat32, {1, 1}, 1);
  EXPECT_THAT(Optimized({Op<MulBuilder>(
                  {Op<MulBuilder>({x, one}), Op<SigmoidBuilder>({x})})}),
              Not(Contains("Swish")));
}

TEST_F(OptimizeTest, RecognisesLayerNormWithItsScaleAndShift) {
  const TensorId y =
      Op<MulBuilder>({SpelledOutNorm(Input({2, 3, 9}), -1), Constant({9})});
  EXPECT_THAT(Optimized({Op<AddBuilder>({y, Constant({9})})}),
              ElementsAre("LayerNorm"));
}

}  // namespace

}  // namespace nnrt
