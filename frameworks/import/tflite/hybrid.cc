#include "frameworks/import/tflite/hybrid.h"

#include <algorithm>
#include <limits>

#include "frameworks/import/flat/formulas.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/quantize.h"
#include "ops/elementwise/unary.h"
#include "ops/reduce/reduce.h"

namespace nnrt::tflite {

namespace {

constexpr DataType kReal = DataType::kFloat32;

// x is about (codes - zero) * scale.
struct Rounded {
  Term codes;
  Term zero;
  Term scale;
};

// With a scale and a zero point for each entry of the axes before `first`.
Rounded Round(const Term& x, int first, bool asymmetric) {
  const TensorId axes = x.graph().Ints(AxisRange(first, x.rank()));
  const Term none = x.Like(0);
  const Term high =
      x.Apply<ReduceMaxBuilder>({axes}, {true}).With<MaximumBuilder>(none);
  const Term low =
      x.Apply<ReduceMinBuilder>({axes}, {true}).With<MinimumBuilder>(none);
  const Term step =
      asymmetric ? (high - low) / 255
                 : high.With<MaximumBuilder>(low.Apply<NegBuilder>()) / 127;
  const Term scale =
      step.With<MaximumBuilder>(x.Like(std::numeric_limits<float>::min()));
  const Term zero =
      asymmetric ? (x.Like(-128) - low / scale).Apply<RoundBuilder>() : none;
  return {
      x.Apply<QuantizeLinearBuilder>({scale, zero.Cast(DataType::kInt8)}, {}),
      zero, scale};
}

Term WeightScales(flat::NodeReader& node) {
  const std::vector<double>& scales = node.Find(1).entries->scales;
  return {node.graph(),
          node.graph().Constant(kReal, {std::ssize(scales)}, DataType::kFloat64,
                                scales.data())};
}

}  // namespace

bool IsHybrid(flat::NodeReader& node, int axis) {
  const flat::Value& weights = node.Find(1);
  const GraphWriter& graph = node.graph();
  return node.Stored(0).type() == kReal && weights.entries != nullptr &&
         graph.type(weights.stored) == DataType::kInt8 &&
         graph.IsConstant(weights.stored) &&
         (!weights.entries->per_channel() || weights.axis == axis) &&
         std::ranges::all_of(weights.entries->zero_points,
                             [](int32_t zero) { return zero == 0; });
}

Term HybridProduct(flat::NodeReader& node, const Term& x, bool transposed,
                   bool asymmetric) {
  const Term weights =
      transposed ? node.Stored(1).Transpose({1, 0}) : node.Stored(1);
  const Rounded rounded = Round(x, x.rank() - 1, asymmetric);
  const Term none = weights.Like(0);
  Term sums =
      rounded.codes.Apply<MatMulIntegerBuilder>({weights, none, none}, {})
          .Cast(kReal);
  if (asymmetric && node.graph().status().ok()) {
    const TensorView values = node.graph().tensor(weights).View();
    std::vector<double> totals(weights.dim(1));
    const int8_t* next = values.As<int8_t>();
    for (int64_t row = 0; next != nullptr && row < weights.dim(0); ++row) {
      for (double& total : totals) total += *next++;
    }
    if (next == nullptr) return node.Unsupported("so much folding");
    sums = sums - rounded.zero * Term(node.graph(),
                                      node.graph().Constant(
                                          kReal, {weights.dim(1)},
                                          DataType::kFloat64, totals.data()));
  }
  return sums * rounded.scale * WeightScales(node);
}

Term HybridConv(flat::NodeReader& node, const Term& filters,
                const ConvAttrs& attrs) {
  GraphWriter& graph = node.graph();
  const Term x = node.In(0, 4);
  const bool asymmetric = node.Find(1).entries->per_channel();
  const Rounded rounded = Round(x, 1, asymmetric);
  const Term none = filters.Like(0);
  const auto sums = [&](const Term& codes, const Term& zero) {
    return codes.Apply<ConvIntegerBuilder>({filters, zero, none}, attrs)
        .Cast(kReal);
  };
  const auto scaled = [&](const Term& y) {
    return y * (rounded.scale * WeightScales(node));
  };
  if (!asymmetric) return scaled(sums(rounded.codes, none));
  if (x.dim(0) == 1) {
    return scaled(
        sums(rounded.codes, rounded.zero.Cast(DataType::kInt8).Reshape({})));
  }
  // ConvInteger has one zero point for all images.
  return scaled(flat::Convolve(
      rounded.codes.Cast(kReal) - rounded.zero, filters.Cast(kReal),
      {graph, graph.Filled(kReal, {filters.dim(0)}, 0)}, attrs));
}

}  // namespace nnrt::tflite
