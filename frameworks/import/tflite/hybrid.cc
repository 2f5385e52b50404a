#include "frameworks/import/tflite/hybrid.h"

#include <algorithm>
#include <vector>

#include "frameworks/import/flat/formulas.h"
#include "ops/elementwise/quantize.h"

namespace nnrt::tflite {

namespace {

constexpr DataType kReal = DataType::kFloat32;

// x is about (codes - zero) * scale.
struct Rounded {
  Term codes;
  Term zero;
  Term scale;
};

// With a scale and a zero point for each entry of the first `kept` axes.
Rounded Round(flat::NodeReader& node, const Term& x, int kept,
              bool asymmetric) {
  GraphWriter& graph = x.graph();
  const TensorIds& results = node.scope().AddOnce(
      DynamicQuantizeLinearBuilder::Make({kept, !asymmetric}), x, 3);
  return {
      {graph, results[0]},
      {graph, asymmetric ? results[2] : graph.Scalar(DataType::kUint8, 128)},
      {graph, results[1]}};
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
  const Rounded rounded = Round(node, x, x.rank() - 1, asymmetric);
  const Term sums = rounded.codes.Apply<MatMulIntegerBuilder>(
      {weights, rounded.zero, weights.Like(0)}, {});
  return sums.Cast(kReal) * rounded.scale * WeightScales(node);
}

Term HybridConv(flat::NodeReader& node, const Term& filters,
                const ConvAttrs& attrs) {
  GraphWriter& graph = node.graph();
  const Term x = node.In(0, 4);
  const bool asymmetric = node.Find(1).entries->per_channel();
  const bool is_single = x.dim(0) == 1;
  const Rounded rounded = Round(node, x, is_single ? 0 : 1, asymmetric);
  const Term scales = rounded.scale * WeightScales(node);
  if (is_single || !asymmetric) {
    return rounded.codes
               .Apply<ConvIntegerBuilder>(
                   {filters, rounded.zero, filters.Like(0)}, attrs)
               .Cast(kReal) *
           scales;
  }
  // ConvInteger has one zero point for all images.
  return flat::Convolve(rounded.codes.Cast(kReal) - rounded.zero.Cast(kReal),
                        filters.Cast(kReal),
                        {graph, graph.Filled(kReal, {filters.dim(0)}, 0)},
                        attrs) *
         scales;
}

}  // namespace nnrt::tflite
