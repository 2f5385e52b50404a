#include <algorithm>

#include "frameworks/compiler/rules.h"
#include "ops/elementwise/quantize.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/concat.h"
#include "ops/shape/slice.h"
#include "ops/shape/split.h"

namespace nnrt {

namespace {

// One node, done in NHWC.
class Sinker {
 public:
  Sinker(Rewriter& graph, const Node& node, int rank)
      : graph_(graph),
        node_(node),
        rank_(rank),
        last_(ChannelsLast(rank)),
        first_(ChannelsFirst(rank)) {}

  // Whether the tensor is a transpose to NCHW. With three axes the way back is
  // the same transpose, which makes tokens of an image's flattened pixels.
  bool IsPending(TensorId id) const {
    const Node* transpose = graph_.Producer(id);
    if (graph_.PermutationOf(transpose) != first_) return false;
    const Node* reshape =
        graph_.ProducerOf(transpose->inputs[0], OH_NN_OPS_RESHAPE);
    return rank_ != 3 || reshape == nullptr ||
           graph_.PermutationOf(graph_.Producer(reshape->inputs[0])) !=
               ChannelsFirst(4);
  }

  TensorIds Elementwise() {
    // PRelu's one weight may have more axes than its result.
    if (graph_.shape(node_.outputs[0]).rank() != rank_) return {};
    TensorIds inputs = node_.inputs;
    for (TensorId& id : inputs) {
      if (graph_.shape(id).NumElements() != 1) {
        id = ToLast(graph_.WithRank(id, rank_));
      }
    }
    return Emit(node_.op, inputs);
  }

  template <typename B>
  TensorIds AlongAxis() {
    auto attrs = AttrsOf<typename B::Attrs>(node_);
    attrs.axis = MovedAxis(attrs.axis);
    TensorIds inputs = node_.inputs;
    for (TensorId& id : inputs) id = ToLast(id);
    return Emit(B::Make(attrs), inputs);
  }

  // For operators whose other inputs have one entry, or one row, per axis.
  TensorIds WithLists() {
    TensorIds inputs = node_.inputs;
    for (size_t i = 1; i < inputs.size(); ++i) {
      const Shape shape = graph_.shape(inputs[i]);
      const std::optional<Dims> list = graph_.KnownInts(inputs[i]);
      if (!list || shape.rank() == 0 || shape[0] != rank_) return {};
      const int64_t width = shape.NumElements() / rank_;
      Dims moved;
      for (const int64_t axis : last_) {
        moved.insert(moved.end(), list->begin() + axis * width,
                     list->begin() + (axis + 1) * width);
      }
      inputs[i] = graph_.Reshape(graph_.Ints(moved), shape);
    }
    inputs[0] = ToLast(inputs[0]);
    return Emit(node_.op, inputs);
  }

  // The scale and the zero point are the same in any layout.
  TensorIds DynamicQuantization() {
    TensorIds outputs =
        graph_.Add(node_.op, {ToLast(node_.inputs[0])},
                   {DataType::kUint8, DataType::kFloat32, DataType::kUint8});
    outputs[0] = graph_.Transpose(outputs[0], first_);
    return outputs;
  }

  TensorIds Reduction() {
    std::optional<Dims> axes = graph_.KnownInts(node_.inputs[1]);
    const auto& attrs = AttrsOf<ReduceAttrs>(node_);
    if (!axes || attrs.reduce_to_end) return {};
    for (int64_t& axis : *axes) axis = MovedAxis(axis);
    const TensorIds inputs = {ToLast(node_.inputs[0]), graph_.Ints(*axes)};
    if (attrs.keep_dims) return Emit(node_.op, inputs);
    // The axes that are left, renumbered.
    Dims perm;
    for (const int64_t axis : first_) {
      if (std::count(axes->begin(), axes->end(), axis) == 0) {
        perm.push_back(axis);
      }
    }
    const Dims left = perm;
    for (int64_t& axis : perm) {
      axis = std::count_if(left.begin(), left.end(),
                           [axis](int64_t other) { return other < axis; });
    }
    return {graph_.Transpose(
        graph_.Add(node_.op, inputs, {graph_.type(node_.outputs[0])})[0],
        perm)};
  }

 private:
  TensorId ToLast(TensorId id) { return graph_.Transpose(id, last_); }
  int64_t MovedAxis(int64_t axis) const {
    return first_[axis < 0 ? axis + rank_ : axis];
  }

  TensorIds Emit(std::shared_ptr<const Operation> op, const TensorIds& inputs) {
    std::vector<DataType> types;
    for (const TensorId id : node_.outputs) types.push_back(graph_.type(id));
    TensorIds outputs = graph_.Add(
        {.op = std::move(op), .inputs = inputs, .has_moved_channels = true},
        types);
    for (TensorId& id : outputs) id = graph_.Transpose(id, first_);
    return outputs;
  }

  Rewriter& graph_;
  const Node& node_;
  int rank_;
  Dims last_;
  Dims first_;
};

bool HasNoMask(const Node& slice) {
  const auto& attrs = AttrsOf<StridedSliceAttrs>(slice);
  return (attrs.begin_mask | attrs.end_mask | attrs.ellipsis_mask |
          attrs.new_axis_mask | attrs.shrink_axis_mask) == 0;
}

}  // namespace

TensorIds SinkTransposes(Rewriter& graph, const Node& node) {
  if (const std::optional<Dims> perm = graph.PermutationOf(&node)) {
    return {graph.Transpose(node.inputs[0], *perm)};
  }
  int rank = 0;
  for (const TensorId id : node.inputs) {
    if (id == kNoTensor) return {};
    rank = std::max(rank, graph.shape(id).rank());
  }
  if (rank < 3) return {};
  Sinker sinker(graph, node, rank);
  // Each input that is neither constant nor pending costs a new transpose.
  int pending = 0;
  int others = 0;
  for (const TensorId id : node.inputs) {
    if (!graph.IsConstant(id)) ++(sinker.IsPending(id) ? pending : others);
  }
  if (pending == 0 || pending < others) return {};
  if (SignatureOf(node).Has(kElementwise)) return sinker.Elementwise();
  switch (node.type()) {
    case OH_NN_OPS_CONCAT:
      return sinker.AlongAxis<ConcatBuilder>();
    case OH_NN_OPS_SPLIT:
      return sinker.AlongAxis<SplitBuilder>();
    case OH_NN_OPS_PAD:
      return sinker.WithLists();
    case OH_NN_OPS_STRIDED_SLICE:
      return HasNoMask(node) ? sinker.WithLists() : TensorIds();
    case OH_NN_OPS_REDUCE_MAX:
    case OH_NN_OPS_REDUCE_MEAN:
    case OH_NN_OPS_REDUCE_MIN:
    case OH_NN_OPS_REDUCE_SUM:
      return sinker.Reduction();
    case kOpDynamicQuantizeLinear:
      return AttrsOf<DynamicQuantizeAttrs>(node).kept_axes == 0
                 ? sinker.DynamicQuantization()
                 : TensorIds();
    default:
      return {};
  }
}

TensorId TransposeToReshape(Rewriter& graph, const Node& node) {
  const std::optional<Dims> perm = graph.PermutationOf(&node);
  if (!perm || !KeepsOrder(graph.shape(node.inputs[0]), *perm)) {
    return kNoTensor;
  }
  const Shape to(Permuted(graph.shape(node.inputs[0]).dims(), *perm));
  const auto count = [&](int64_t dim) {
    return std::count(to.dims().begin(), to.dims().end(), dim);
  };
  // Reshape can work out one extent, and only beside others that are not 0.
  return count(kDynamic) > 1 || count(0) > 0
             ? kNoTensor
             : graph.Reshape(node.inputs[0], to);
}

}  // namespace nnrt
