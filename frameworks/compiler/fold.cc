#include <algorithm>
#include <cmath>

#include "frameworks/compiler/rules.h"
#include "graph/limits.h"
#include "ops/elementwise/binary.h"
#include "ops/nn/conv.h"
#include "ops/shape/pad.h"

namespace nnrt {

namespace {

bool IsConv(const Node& node) {
  return node.type() == OH_NN_OPS_CONV2D ||
         node.type() == OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE;
}

// Whether the node ends in `* input 1 + input 2`, both constant and with the
// result's last axis as their first.
bool EndsInAffine(Rewriter& graph, const Node* node) {
  if (node == nullptr) return false;
  const bool convolves =
      IsConv(*node) || node->type() == OH_NN_OPS_CONV2D_TRANSPOSE;
  if (convolves ? AttrsOf<ConvAttrs>(*node).activation != Fuse::kNone
                : node->type() != OH_NN_OPS_LAYER_NORM ||
                      graph.shape(node->inputs[1]).rank() != 1) {
    return false;
  }
  return graph.IsConstant(node->inputs[1]) && graph.IsConstant(node->inputs[2]);
}

bool AllAre(const TensorView& values, bool (*predicate)(double)) {
  for (int64_t i = 0, size = values.size(); i < size; ++i) {
    if (!predicate(values.Real(i))) return false;
  }
  return true;
}

bool IsFinitePerChannel(Rewriter& graph, TensorId id, int64_t channels) {
  const TensorView value = graph.tensor(id).View();
  return value.data != nullptr &&
         (value.size() == 1 ||
          (value.size() == channels && value.shape.back() == channels)) &&
         AllAre(value, [](double v) { return std::isfinite(v); });
}

// FLOAT16 constants take in only what needs no rounding: the first factor and
// the first term of a layer norm.
bool FoldsExactly(Rewriter& graph, const Node& source, bool scales) {
  const auto input = [&](int i) {
    return graph.tensor(source.inputs[i]).View();
  };
  return source.type() == OH_NN_OPS_LAYER_NORM &&
         AllAre(input(2), [](double v) { return v == 0; }) &&
         (!scales || AllAre(input(1), [](double v) { return v == 1; }));
}

}  // namespace

TensorId FoldAffine(Rewriter& graph, const Node& node) {
  const bool scales = node.type() == OH_NN_OPS_MUL;
  const DataType type = graph.type(node.outputs[0]);
  if ((!scales && node.type() != OH_NN_OPS_ADD) ||
      (type != DataType::kFloat32 && type != DataType::kFloat16) ||
      AttrsOf<ArithmeticAttrs>(node).activation != Fuse::kNone) {
    return kNoTensor;
  }
  const int side = graph.IsConstant(node.inputs[0]) ? 1 : 0;
  const Node* source = graph.Producer(node.inputs[side]);
  if (!graph.HasOneUse(node.inputs[side]) || !EndsInAffine(graph, source) ||
      !IsFinitePerChannel(graph, node.inputs[1 - side],
                          graph.shape(source->inputs[2]).NumElements()) ||
      (type == DataType::kFloat16 && !FoldsExactly(graph, *source, scales))) {
    return kNoTensor;
  }
  const TensorId constant = graph.Reshape(node.inputs[1 - side], {kDynamic});
  TensorIds inputs = source->inputs;
  if (scales) {
    Shape column(Dims(graph.shape(inputs[1]).rank(), 1));
    column[0] = kDynamic;
    inputs[1] = graph.Add<MulBuilder>(
        {graph.Cast(inputs[1], type), graph.Reshape(constant, column)});
  }
  inputs[2] = graph.Add(node.op, {inputs[2], constant}, {type})[0];
  return graph.Add(source->op, inputs, {type})[0];
}

TensorId FoldPadIntoConv(Rewriter& graph, const Node& node) {
  const Node* pad =
      IsConv(node) ? graph.ProducerOf(node.inputs[0], OH_NN_OPS_PAD) : nullptr;
  if (pad == nullptr || AttrsOf<PadAttrs>(*pad).mode != Border::kConstant ||
      AttrsOf<PadAttrs>(*pad).value != 0) {
    return kNoTensor;
  }
  auto attrs = AttrsOf<ConvAttrs>(node);
  const std::optional<Dims> pads = graph.KnownInts(pad->inputs[1]);
  if (!pads || pads->size() != 8 || attrs.pad_mode == PadMode::kSame) {
    return kNoTensor;
  }
  attrs.pad_mode.reset();
  attrs.pads.resize(4);
  for (int i = 0; i < 8; ++i) {
    const int64_t amount = (*pads)[i];
    const bool spatial = i >= 2 && i < 6;
    if (amount < 0 ||
        amount > (spatial ? kMaxWindowValue - attrs.pads[i - 2] : 0)) {
      return kNoTensor;
    }
    if (spatial) attrs.pads[i - 2] += amount;
  }
  const TensorIds inputs = {pad->inputs[0], node.inputs[1], node.inputs[2]};
  return node.type() == OH_NN_OPS_CONV2D
             ? graph.Add<Conv2DBuilder>(inputs, attrs)
             : graph.Add<DepthwiseConv2DNativeBuilder>(inputs, attrs);
}

}  // namespace nnrt
