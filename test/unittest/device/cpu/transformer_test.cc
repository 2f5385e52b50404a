// Exported arithmetic becomes the layers of transformers, on tuned kernels.
#include "ops/nn/transformer.h"

#include <limits>

#include "frameworks/writer/term.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/unary.h"
#include "ops/nn/matmul.h"
#include "ops/nn/norm.h"
#include "ops/shape/slice.h"
#include "test/unittest/device/graph_tester.h"

namespace nnrt {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::Not;

NNRT_TEST_ON_EACH_SIMD_TARGET(TransformerTest);

constexpr float kInfinity = std::numeric_limits<float>::infinity();

Term Input(GraphTester& t, const Shape& shape) {
  return {t.writer(), t.Input(shape)};
}
Term Product(const Term& a, const Term& b) { return a.With<MatMulBuilder>(b); }
Term Weighted(const Term& scores, const Term& values) {
  return Product(scores.Apply<SoftmaxBuilder>(), values);
}
Term Flags(GraphTester& t, const Shape& shape) {
  const Term x(t.writer(), t.Constant(shape));
  return {t.writer(), t.Fed(IsLess(x, x.Like(0.3)))};
}

TEST_P(TransformerTest, AttentionWithABias) {
  for (const int64_t keys : {1, 7, 16, 83}) {
    for (const int64_t queries : {1, 3, 25}) {
      for (const Shape& bias :
           {Shape{2, 1, 1, keys}, Shape{queries, keys}, Shape{queries, 1}}) {
        GraphTester t;
        const Term q = Input(t, {2, queries, 3, 10}).Transpose({0, 2, 1, 3});
        const Term k = Input(t, {2, keys, 3, 10}).Transpose({0, 2, 3, 1});
        const Term y = Weighted(Product(q, k) / 3.0 + Input(t, bias),
                                Input(t, {2, 3, keys, 76}));
        EXPECT_THAT(
            t.ExpectRewrittenAgrees(t.Finish({y.Transpose({0, 2, 1, 3})})),
            ElementsAre("attention"));
      }
    }
  }
}

TEST_P(TransformerTest, AttentionWithAMaskBeforeOrAfterItsBias) {
  for (int form = 0; form < 8; ++form) {
    GraphTester t(form);
    const int64_t queries = form < 4 ? 2 : 9;
    Term scores =
        Product(Input(t, {3, queries, 5}) * 0.5, Input(t, {3, 5, 37}) * 0.7);
    const Term bias = Input(t, {37});
    if (form % 2 == 0) scores = bias + scores;
    const Term mask = Flags(t, {queries, 37});
    scores = form % 4 < 2 ? Where(mask, scores, scores.Like(-2))
                          : Where(mask, scores.Like(-kInfinity), scores);
    if (form % 2 == 1) scores = scores + bias;
    EXPECT_THAT(t.ExpectRewrittenAgrees(
                    t.Finish({Weighted(scores, Input(t, {3, 37, 4}))})),
                ElementsAre("attention"));
  }
}

TEST_P(TransformerTest, HeadsShareKeysWithoutACopy) {
  for (const int64_t queries : {1, 2, 13}) {
    for (const int64_t value_heads : {2, 3, 6}) {
      GraphTester t;
      const auto repeated = [&](int64_t heads) {
        const Term x = Input(t, {2, heads, 1, 19, 8});
        return x
            .Apply<ExpandBuilder>({t->Ints({2, heads, 6 / heads, 19, 8})}, {})
            .Merge(1, 3);
      };
      const Term scores = Product(Input(t, {2, 6, queries, 8}),
                                  repeated(2).Transpose({0, 1, 3, 2}) * 0.5);
      const Term y =
          Weighted(scores + Input(t, {6, queries, 19}), repeated(value_heads));
      EXPECT_THAT(t.ExpectRewrittenAgrees(t.Finish({y})),
                  ElementsAre("attention"));
    }
  }
}

TEST(AttentionTest, ABiasMayWidenTheScores) {
  for (const Shape& bias : {Shape{4, 1, 3, 6}, Shape{7, 6}}) {
    GraphTester t;
    const Term scores = Product(Input(t, {2, 1, 3}), Input(t, {2, 3, 1}));
    const Term y = Weighted(scores + Input(t, bias), Input(t, {6, 5}));
    EXPECT_THAT(t.ExpectRewrittenAgrees(t.Finish({y})),
                ElementsAre("attention"));
  }
}

TEST(AttentionTest, TheBiasMayBeAnotherProduct) {
  GraphTester t;
  const auto product = [&] {
    return Product(Input(t, {2, 5, 3}), Input(t, {2, 3, 7}));
  };
  const Term y = Weighted(product() + product(), Input(t, {2, 7, 4}));
  EXPECT_THAT(t.ExpectRewrittenAgrees(t.Finish({y})),
              ElementsAre("batched gemm", "attention"));
}

TEST(AttentionTest, TheGuardAgainstRowsThatAreHiddenWholeStays) {
  GraphTester t;
  const Term bias = Input(t, {5, 1});
  t.Poke(0, 2, -kInfinity);
  const Term weights =
      (Product(Input(t, {2, 5, 3}), Input(t, {2, 3, 7})) + bias)
          .Apply<SoftmaxBuilder>();
  const Term guarded =
      Where(weights.With<NotEqualBuilder>(weights), weights.Like(0), weights);
  EXPECT_THAT(t.ExpectRewrittenAgrees(
                  t.Finish({Product(guarded, Input(t, {2, 7, 4}))})),
              ElementsAre("attention"));
}

TEST(AttentionTest, WeightsThatAreReadAgainAreComputed) {
  GraphTester t;
  const Term weights =
      Product(Input(t, {5, 3}), Input(t, {3, 7})).Apply<SoftmaxBuilder>();
  EXPECT_THAT(t.ExpectRewrittenAgrees(
                  t.Finish({Product(weights, Input(t, {7, 4})), weights})),
              Not(Contains("attention")));
}

TEST_P(TransformerTest, RmsNormInEachSpelling) {
  for (int form = 0; form < 4; ++form) {
    GraphTester t;
    const Term x = Input(t, {2, 3, 21});
    const Term square = (x * x).Mean({-1}) + 0.25;
    const Term root = square.Apply<SqrtBuilder>();
    const Term forms[] = {x / root, x * (x.Like(1) / root),
                          root.Apply<ReciprocalBuilder>() * x,
                          x * square.Apply<RsqrtBuilder>()};
    const Term y = Term(t.writer(), t.Constant({21})) * forms[form];
    EXPECT_THAT(t.ExpectRewrittenAgrees(t.Finish({y})),
                ElementsAre("rms norm"));
  }
}

Term Turned(const Term& x, int64_t cut) {
  return Concat(
      {x.Slice(3, cut, Term::kEnd).Apply<NegBuilder>(), x.Slice(3, 0, cut)}, 3);
}

TEST_P(TransformerTest, RotaryReadsTransposedHeadsInPlace) {
  GraphTester t;
  const Term x = Input(t, {2, 5, 3, 22}).Transpose({0, 2, 1, 3});
  const Term y =
      Input(t, {5, 22}) * Turned(x, 11) + x * Input(t, {2, 1, 5, 22});
  EXPECT_THAT(t.ExpectRewrittenAgrees(t.Finish({y})), Contains("rotary"));
}

TEST_P(TransformerTest, RotaryWithTablesThatBroadcast) {
  for (const Shape& table : {Shape(), Shape{5, 1}, Shape{4, 1, 1, 1, 6}}) {
    GraphTester t;
    const Term x = Input(t, {2, 3, 5, 6});
    const Term y = x * Input(t, table) + Turned(x, 3) * Input(t, {6});
    EXPECT_THAT(t.ExpectRewrittenAgrees(t.Finish({y})), Contains("rotary"));
  }
}

TEST_P(TransformerTest, UnequalPartsAreNotRotary) {
  GraphTester t;
  const Term x = Input(t, {2, 3, 5, 6});
  const Term y = x * Input(t, {6}) + Turned(x, 2) * Input(t, {6});
  EXPECT_THAT(t.ExpectRewrittenAgrees(t.Finish({y})), Not(Contains("rotary")));
}

}  // namespace
}  // namespace nnrt
