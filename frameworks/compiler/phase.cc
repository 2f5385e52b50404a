#include <cmath>
#include <numbers>

#include "frameworks/compiler/rules.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/choose.h"
#include "ops/elementwise/compare.h"
#include "ops/elementwise/functions.h"
#include "ops/extension_types.h"

namespace nnrt {

namespace {

// x, where id = x `type` a constant near `value`.
TensorId Beside(Rewriter& graph, TensorId id, OpType type, double value) {
  const Node* node = graph.ProducerOf(id, type);
  if (node == nullptr) return kNoTensor;
  const std::optional<double> constant = graph.KnownScalar(node->inputs[1]);
  // As near as FLOAT16 comes.
  return constant && std::abs(*constant - value) <= 0x1p-10 * value
             ? node->inputs[0]
             : kNoTensor;
}

// Whether `id` is part of a Fourier transform, at most moved, cast or scaled.
bool IsFromSpectrum(Rewriter& graph, TensorId id) {
  constexpr int kMostSteps = 32;
  const Node* node = graph.Producer(id);
  for (int step = 0; node != nullptr && step < kMostSteps; ++step) {
    const OpType type = node->type();
    if (type == kOpFourier) return true;
    const bool scales = (type == OH_NN_OPS_MUL || type == OH_NN_OPS_DIV) &&
                        graph.shape(node->inputs[1]).NumElements() == 1;
    if (!scales && type != OH_NN_OPS_CAST &&
        !SignatureOf(*node).Has(kMovesData)) {
      break;
    }
    node = graph.Producer(node->inputs[0]);
  }
  return false;
}

}  // namespace

// Where(x < 0, Where(y > 0, a + pi, a - pi), a), with a = atan(y / x).
TensorIds SettlePhase(Rewriter& graph, const Node& node) {
  if (node.type() != OH_NN_OPS_WHERE) return {};
  const TensorId angle = node.inputs[2];
  const Node* atan = graph.ProducerOf(angle, kOpRealFunction);
  const Node* left = graph.ProducerOf(node.inputs[1], OH_NN_OPS_WHERE);
  if (atan == nullptr || left == nullptr ||
      AttrsOf<RealFunctionAttrs>(*atan).function != RealFunction::kAtan) {
    return {};
  }
  const Node* slope = graph.ProducerOf(atan->inputs[0], OH_NN_OPS_DIV);
  if (slope == nullptr) return {};
  const TensorId y = slope->inputs[0];
  const TensorId x = slope->inputs[1];
  constexpr double kPi = std::numbers::pi;
  if (Beside(graph, node.inputs[0], OH_NN_OPS_LESS, 0) != x ||
      Beside(graph, left->inputs[0], OH_NN_OPS_GREATER, 0) != y ||
      Beside(graph, left->inputs[1], OH_NN_OPS_ADD, kPi) != angle ||
      Beside(graph, left->inputs[2], OH_NN_OPS_SUB, kPi) != angle ||
      !IsFromSpectrum(graph, y)) {
    return {};
  }
  const TensorId zero = graph.Scalar(graph.type(y), 0);
  // With y = 0, the minimum is 0, or NaN if x is.
  const TensorId right =
      graph.Add<WhereBuilder>({graph.Add<EqualBuilder>({y, zero}),
                               graph.Add<MinimumBuilder>({x, zero}), angle});
  return {graph.Add<WhereBuilder>(
      {node.inputs[0],
       graph.Add<WhereBuilder>({graph.Add<GreaterEqualBuilder>({y, zero}),
                                left->inputs[1], left->inputs[2]}),
       right})};
}

}  // namespace nnrt
