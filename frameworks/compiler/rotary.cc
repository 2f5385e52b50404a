#include <limits>
#include <optional>

#include "frameworks/compiler/rules.h"
#include "ops/elementwise/binary.h"
#include "ops/nn/transformer.h"
#include "ops/shape/concat.h"
#include "ops/shape/slice.h"

namespace nnrt {

namespace {

// Whether `id` is the first or the second half of x's last axis.
bool IsHalf(Rewriter& graph, TensorId id, TensorId x, int half) {
  const Node* node = graph.Producer(id);
  if (node == nullptr || node->inputs[0] != x) return false;
  const bool has_axes = node->type() == kOpSliceAxes;
  if (!has_axes) {
    if (node->type() != OH_NN_OPS_STRIDED_SLICE) return false;
    const auto& masks = AttrsOf<StridedSliceAttrs>(*node);
    if ((masks.begin_mask | masks.end_mask | masks.ellipsis_mask |
         masks.new_axis_mask | masks.shrink_axis_mask) != 0) {
      return false;
    }
  }
  // Begins, ends, axes and steps.
  Dims lists[4];
  for (int i = 1; i < std::ssize(node->inputs); ++i) {
    if (node->inputs[i] == kNoTensor) continue;
    const std::optional<Dims> known = graph.KnownInts(node->inputs[i]);
    if (!known) return false;
    lists[i < 3 || has_axes ? i - 1 : 3] = *known;
  }
  const auto& [begins, ends, axes, steps] = lists;
  const Shape shape = graph.shape(x);
  bool halves = false;
  for (int i = 0; i < std::ssize(begins); ++i) {
    const absl::StatusOr<int> axis =
        NormalizeAxis("axes", axes.empty() ? i : axes[i], shape.rank());
    if (!axis.ok() || (!steps.empty() && steps[i] != 1)) return false;
    const int64_t extent = shape[*axis] != kDynamic
                               ? shape[*axis]
                               : std::numeric_limits<int32_t>::max();
    const auto place = [&](int64_t at) {
      return at < 0 && shape[*axis] != kDynamic ? at + extent
                                                : std::min(at, extent);
    };
    const bool last = *axis == shape.rank() - 1;
    const int64_t length = last ? extent / 2 : extent;
    const int64_t begin = last ? half * length : 0;
    if (place(begins[i]) != begin || place(ends[i]) != begin + length) {
      return false;
    }
    halves |= last;
  }
  return halves;
}

// Whether `id` is Concat(-second half, first half) of x.
bool IsTurned(Rewriter& graph, TensorId id, TensorId x) {
  const Node* concat = graph.ProducerOf(id, OH_NN_OPS_CONCAT);
  const Shape shape = graph.shape(x);
  if (concat == nullptr || concat->inputs.size() != 2 || shape.rank() < 2 ||
      shape.back() < 2 || shape.back() % 2 != 0) {
    return false;
  }
  const int64_t axis = AttrsOf<ConcatAttrs>(*concat).axis;
  const Node* negation = graph.ProducerOf(concat->inputs[0], OH_NN_OPS_NEG);
  return (axis == -1 || axis == shape.rank() - 1) && negation != nullptr &&
         IsHalf(graph, negation->inputs[0], x, 1) &&
         IsHalf(graph, concat->inputs[1], x, 0);
}

bool IsPlain(const Node* node, OpType type) {
  return node != nullptr && node->type() == type &&
         AttrsOf<ArithmeticAttrs>(*node).activation == Fuse::kNone;
}

}  // namespace

TensorId RecognizeRotary(Rewriter& graph, const Node& node) {
  if (!IsPlain(&node, OH_NN_OPS_ADD) ||
      graph.type(node.outputs[0]) != DataType::kFloat32) {
    return kNoTensor;
  }
  // Each of the three nodes may have its operands in either order.
  for (int order = 0; order < 8; ++order) {
    const int term = order % 2;
    const int plain = order / 2 % 2;
    const int turned = order / 4;
    const Node* along = graph.Producer(node.inputs[term]);
    const Node* across = graph.Producer(node.inputs[1 - term]);
    if (!IsPlain(along, OH_NN_OPS_MUL) || !IsPlain(across, OH_NN_OPS_MUL)) {
      break;
    }
    const TensorId x = along->inputs[plain];
    if (IsTurned(graph, across->inputs[turned], x)) {
      return graph.Add<RotaryBuilder>(
          {x, along->inputs[1 - plain], across->inputs[1 - turned]});
    }
  }
  return kNoTensor;
}

}  // namespace nnrt
