#include <limits>
#include <optional>

#include "frameworks/compiler/rules.h"
#include "ops/nn/transformer.h"
#include "ops/shape/concat.h"
#include "ops/shape/slice.h"

namespace nnrt {

namespace {

// Whether `id` is the first or the second of each pair on x's last axis.
bool IsHalf(Rewriter& graph, TensorId id, TensorId x, int half,
            bool interleaved) {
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
    if (!axis.ok()) return false;
    const int64_t extent = shape[*axis] != kDynamic
                               ? shape[*axis]
                               : std::numeric_limits<int32_t>::max();
    const auto place = [&](int64_t at) {
      return at < 0 && shape[*axis] != kDynamic ? at + extent
                                                : std::min(at, extent);
    };
    const bool last = *axis == shape.rank() - 1;
    const bool skips = last && interleaved;
    const int64_t length = last && !skips ? extent / 2 : extent;
    const int64_t begin = skips ? half : last ? half * length : 0;
    const int64_t end = place(ends[i]);
    if (place(begins[i]) != begin ||
        (steps.empty() ? 1 : steps[i]) != (skips ? 2 : 1) ||
        (skips ? end < extent - 1 + half : end != begin + length)) {
      return false;
    }
    halves |= last;
  }
  return halves;
}

// Whether a Reshape only makes one axis of its input's last two.
bool JoinsLastAxes(Rewriter& graph, const Node& reshape) {
  const Shape from = graph.shape(reshape.inputs[0]);
  const Shape to = graph.shape(reshape.outputs[0]);
  const Dims given = graph.KnownInts(reshape.inputs[1]).value_or(Dims());
  if (from.rank() != to.rank() + 1) return false;
  int unproven = 0;
  for (int axis = 0; axis < to.rank() - 1; ++axis) {
    if (from[axis] != to[axis]) return false;
    unproven += from[axis] == kDynamic && (given.empty() || given[axis] != 0);
  }
  // One extent follows from the others.
  const int64_t joined = from.Slice(to.rank() - 1, from.rank()).NumElements();
  return unproven == 0 || (unproven == 1 && to.back() == joined);
}

// x, where id is x with an axis added at its end.
TensorId UnderLastAxis(Rewriter& graph, TensorId id) {
  const Node* node = graph.ProducerOf(id, OH_NN_OPS_UNSQUEEZE);
  return node != nullptr && graph.shape(id).back() == 1 &&
                 graph.shape(node->inputs[0]).back() > 1
             ? node->inputs[0]
             : kNoTensor;
}

// Whether `id` has (-b, a) for each pair (a, b) of x.
bool IsTurned(Rewriter& graph, TensorId id, TensorId x, bool interleaved) {
  if (interleaved) {
    const Node* reshape = graph.ProducerOf(id, OH_NN_OPS_RESHAPE);
    if (reshape == nullptr || !JoinsLastAxes(graph, *reshape)) return false;
    id = reshape->inputs[0];
  }
  const Node* concat = graph.ProducerOf(id, OH_NN_OPS_CONCAT);
  const Shape shape = graph.shape(x);
  if (concat == nullptr || concat->inputs.size() != 2 || shape.rank() < 2 ||
      shape.back() < 2 || shape.back() % 2 != 0) {
    return false;
  }
  const int64_t axis = AttrsOf<ConcatAttrs>(*concat).axis;
  TensorIds parts = concat->inputs;
  for (TensorId& part : parts) {
    if (interleaved) part = UnderLastAxis(graph, part);
    if (part == kNoTensor) return false;
  }
  const Node* negation = graph.ProducerOf(parts[0], OH_NN_OPS_NEG);
  return (axis == -1 || axis == graph.shape(id).rank() - 1) &&
         negation != nullptr &&
         IsHalf(graph, negation->inputs[0], x, 1, interleaved) &&
         IsHalf(graph, parts[1], x, 0, interleaved);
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
    for (const bool interleaved : {false, true}) {
      if (!IsTurned(graph, across->inputs[turned], x, interleaved)) continue;
      return graph.Add<RotaryBuilder>(
          {x, along->inputs[1 - plain], across->inputs[1 - turned]},
          {interleaved});
    }
  }
  return kNoTensor;
}

}  // namespace nnrt
