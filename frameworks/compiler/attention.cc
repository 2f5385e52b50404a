#include <cmath>
#include <optional>

#include "frameworks/compiler/rules.h"
#include "frameworks/writer/term.h"
#include "ops/nn/matmul.h"
#include "ops/nn/norm.h"
#include "ops/nn/transformer.h"

namespace nnrt {

namespace {

// What lies between the two products.
struct Pattern {
  const Node* product = nullptr;
  TensorIds factors;
  TensorIds divisors;
  TensorId bias = kNoTensor;
  TensorId mask = kNoTensor;
  AttentionAttrs attrs;
};

// Reads the pattern backwards, from the weights.
class Tracer {
 public:
  explicit Tracer(Rewriter& graph) : graph_(graph) {}

  // A constant matrix is packed once, which suits a plain product better.
  bool IsProduct(const Node& node) const {
    if (node.type() != OH_NN_OPS_MATMUL) return false;
    const auto& attrs = AttrsOf<MatMulAttrs>(node);
    const TensorId b = node.inputs[1];
    return !attrs.transpose_a && attrs.activation == Fuse::kNone &&
           graph_.type(b) == DataType::kFloat32 &&
           graph_.shape(node.inputs[0]).rank() > 1 &&
           graph_.shape(b).rank() > (graph_.IsConstant(b) ? 2 : 1);
  }

  std::optional<Pattern> FromWeights(TensorId id) const {
    Pattern pattern;
    const Node* node = SoleSource(id);
    // Where(w != w, fill, w) is PyTorch's guard against rows that are hidden
    // whole.
    if (node != nullptr && node->type() == OH_NN_OPS_WHERE) {
      id = node->inputs[2];
      const Node* test = SoleSource(node->inputs[0]);
      pattern.attrs.nan_fill = graph_.KnownScalar(node->inputs[1]);
      const bool guards = pattern.attrs.nan_fill && test != nullptr &&
                          test->type() == OH_NN_OPS_NOT_EQUAL &&
                          test->inputs == TensorIds{id, id} &&
                          graph_.Readers(id) == 3;
      node = guards ? graph_.Producer(id) : nullptr;
    }
    if (node == nullptr || node->type() != OH_NN_OPS_SOFTMAX) {
      return std::nullopt;
    }
    const int64_t axis = AttrsOf<SoftmaxAttrs>(*node).axis;
    if (axis != -1 && axis != graph_.shape(id).rank() - 1) return std::nullopt;
    return FromScores(node->inputs[0], pattern);
  }

  // Takes a scaling of queries or keys into the pattern, and gives what it
  // scales.
  TensorId Unscaled(TensorId id, Pattern& pattern) const {
    const Node* node = graph_.Producer(id);
    if (!IsPlain(node, OH_NN_OPS_MUL) || !IsOneElement(node->inputs[1]) ||
        graph_.shape(node->inputs[0]).rank() != graph_.shape(id).rank()) {
      return id;
    }
    // A factor far from 1 may be what keeps the product in range. PyTorch
    // computes its own as a root of the head's size.
    const TensorId factor = node->inputs[1];
    const std::optional<double> known = graph_.KnownScalar(factor);
    if (known ? !(*known >= 0x1p-8 && *known <= 0x1p8)
              : graph_.ProducerOf(factor, OH_NN_OPS_SQRT) == nullptr) {
      return id;
    }
    pattern.factors.push_back(factor);
    return node->inputs[0];
  }

 private:
  bool IsOneElement(TensorId id) const {
    return graph_.shape(id).NumElements() == 1;
  }
  const Node* SoleSource(TensorId id) const {
    return graph_.Readers(id) == 1 ? graph_.Producer(id) : nullptr;
  }

  // Takes in `node`, whose input `side` is to be the scores.
  bool Take(const Node& node, int side, Pattern& pattern) const {
    constexpr size_t kMostScalings = 3;
    const size_t scalings = pattern.factors.size() + pattern.divisors.size();
    const OpType type = node.type();
    if (type == OH_NN_OPS_WHERE) {
      // A condition of rank 1 may follow the first axis.
      if (side == 0 || scalings > 0 || pattern.mask != kNoTensor ||
          graph_.shape(node.inputs[0]).rank() < 2) {
        return false;
      }
      const std::optional<double> fill =
          graph_.KnownScalar(node.inputs[3 - side]);
      pattern.mask = node.inputs[0];
      pattern.attrs.mask_hides = side == 2;
      pattern.attrs.fill = static_cast<float>(fill.value_or(0));
      pattern.attrs.bias_last = pattern.bias != kNoTensor;
      return fill.has_value();
    }
    if ((type != OH_NN_OPS_ADD && type != OH_NN_OPS_MUL &&
         (type != OH_NN_OPS_DIV || side != 0)) ||
        !IsPlain(&node, type)) {
      return false;
    }
    const TensorId other = node.inputs[1 - side];
    if (type == OH_NN_OPS_ADD) {
      return scalings == 0 && std::exchange(pattern.bias, other) == kNoTensor;
    }
    (type == OH_NN_OPS_MUL ? pattern.factors : pattern.divisors)
        .push_back(other);
    return scalings < kMostScalings && IsOneElement(other);
  }

  std::optional<Pattern> FromScores(TensorId id, Pattern pattern) const {
    const Node* node = SoleSource(id);
    if (node == nullptr) return std::nullopt;
    if (IsProduct(*node)) {
      pattern.product = node;
      return pattern;
    }
    for (int side = 0; side < std::ssize(node->inputs); ++side) {
      Pattern longer = pattern;
      if (!Take(*node, side, longer)) continue;
      if (auto whole = FromScores(node->inputs[side], longer)) return whole;
    }
    return std::nullopt;
  }

  Rewriter& graph_;
};

// x, where id is x with its last two axes swapped.
TensorId UnderSwap(Rewriter& graph, TensorId id) {
  const int rank = graph.shape(id).rank();
  Dims swap = AxisRange(0, rank);
  std::swap(swap[rank - 1], swap[rank - 2]);
  const Node* node = graph.Producer(id);
  return graph.PermutationOf(node) == swap ? node->inputs[0] : kNoTensor;
}

}  // namespace

TensorId RecognizeAttention(Rewriter& graph, const Node& node) {
  const Tracer tracer(graph);
  if (!tracer.IsProduct(node) || AttrsOf<MatMulAttrs>(node).transpose_b) {
    return kNoTensor;
  }
  std::optional<Pattern> pattern = tracer.FromWeights(node.inputs[0]);
  if (!pattern) return kNoTensor;
  const TensorId query = tracer.Unscaled(pattern->product->inputs[0], *pattern);
  TensorId key = tracer.Unscaled(pattern->product->inputs[1], *pattern);
  bool& transposed = pattern->attrs.transposed_keys;
  transposed = !AttrsOf<MatMulAttrs>(*pattern->product).transpose_b;
  // Nothing may stand between the operator and keys that heads share.
  if (const TensorId plain = UnderSwap(graph, key); plain != kNoTensor) {
    key = plain;
    transposed = !transposed;
  }
  Term scale(graph, graph.Scalar(DataType::kFloat32, 1));
  for (const TensorId id : pattern->factors) scale = scale * Term(graph, id);
  for (const TensorId id : pattern->divisors) scale = scale / Term(graph, id);
  if (!std::isnormal(
          static_cast<float>(graph.KnownScalar(scale).value_or(1)))) {
    return kNoTensor;
  }
  return graph.Add<AttentionBuilder>(
      {query, key, node.inputs[1], scale, pattern->bias, pattern->mask},
      pattern->attrs);
}

}  // namespace nnrt
