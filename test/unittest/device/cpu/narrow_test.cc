#include "ops/nn/narrow.h"

#include <vector>

#include "ops/elementwise/binary.h"
#include "ops/elementwise/unary.h"
#include "test/unittest/device/graph_tester.h"

namespace nnrt {
namespace {

using ::testing::ElementsAre;

NNRT_TEST_ON_EACH_SIMD_TARGET(NarrowWeightsTest);

TensorId Codes(GraphTester& t, WeightFormat format, const Shape& shape) {
  const DataType type = TraitsOf(format).type;
  if (IsFloat(type)) return t.Constant(shape, 1, type);
  std::vector<int64_t> codes(shape.NumElements());
  for (int64_t& code : codes) {
    // As bfloat16, from 0.125 to 2 and of either sign.
    code = format == WeightFormat::kBfloat16
               ? t.Between(0x3e00, 0x4000) + 0x8000 * t.Between(0, 1)
               : t.Between(0, 255);
  }
  return t->Constant(type, shape, DataType::kInt64, codes.data());
}

TEST_P(NarrowWeightsTest, ProductsInEachFormat) {
  for (int seed = 0; seed < 20 * kWeightFormatCount; ++seed) {
    SCOPED_TRACE(seed);
    GraphTester t(seed);
    const auto format = static_cast<WeightFormat>(seed % kWeightFormatCount);
    const WeightTraits& traits = TraitsOf(format);
    const int64_t depth = 2 * t.Between(1, seed % 3 == 0 ? 500 : 20);
    const int64_t units = t.Between(1, seed < kWeightFormatCount ? 2500 : 330);
    const int64_t rows =
        t.Between(0, 3) == 0 ? t.Between(4, 9) : t.Between(1, 3);
    const NarrowAttrs attrs = {format, 2 * t.Between(0, 20),
                               t.Between(0, 1) == 1};
    const int64_t elements = depth / traits.per_element();
    TensorIds inputs = {t.Input({rows, depth}),
                        Codes(t, format,
                              attrs.transposed ? Shape{elements, units}
                                               : Shape{units, elements})};
    const int64_t blocks = attrs.block == 0 ? 1 : CeilDiv(depth, attrs.block);
    if (traits.is_scaled) {
      inputs.push_back(t.Constant({units, blocks}, 0.1F));
      if (t.Between(0, 1) == 0) inputs.push_back(t.Constant({blocks}, 9));
    }
    TensorId y = t->Add<BlockMatMulBuilder>(inputs, attrs);
    y = t->Add<AddBuilder>({y, t.Constant({units})});
    y = t->Add<ReluBuilder>({t->Add<AddBuilder>({y, t.Input({rows, units})})});
    EXPECT_THAT(t.ExpectRewrittenAgrees(t.Finish({y})),
                ElementsAre("narrow gemm"));
  }
}

TEST(BlockGatherTest, DecodesFourBitBlocks) {
  GraphTester t;
  const int64_t codes[] = {0x10, 0xf8, 0x79, 0x0a};
  const float scales[] = {1, 2, 0.5, -1};
  const TensorId y = t->Add<BlockGatherBuilder>(
      {t->Ints({-1, 0}),
       t->Constant(DataType::kUint8, {2, 2}, DataType::kInt64, codes),
       t->Constant(DataType::kFloat32, {2, 2}, DataType::kFloat32, scales)},
      {WeightFormat::kUint4, 2});
  const TensorView rows = t->tensor(y).View();
  ASSERT_EQ(rows.shape, (Shape{2, 4}));
  EXPECT_THAT(std::vector(rows.As<float>(), rows.As<float>() + rows.size()),
              ElementsAre(0.5, -0.5, -2, 8, -8, -7, 0, 14));
}

}  // namespace
}  // namespace nnrt
