#include "frameworks/compiler/quantization.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <unordered_map>
#include <utility>

#include "device/reference/evaluate.h"
#include "frameworks/compiler/narrow.h"
#include "frameworks/writer/narrow_weights.h"
#include "ops/elementwise/quantize.h"
#include "ops/inference.h"
#include "ops/nn/conv.h"
#include "ops/nn/matmul.h"
#include "ops/nn/norm.h"
#include "ops/nn/pool.h"
#include "ops/reduce/reduce.h"
#include "ops/shape/pad.h"
#include "ops/shape/reshape.h"

namespace nnrt {

namespace {

using Entries = std::shared_ptr<const Quantization>;

// Bounds the recursion on a hostile chain of reshapes.
constexpr int kMaxMoves = 8;

bool IsMove(const Node& node) {
  return node.outputs.size() == 1 &&
         (SignatureOf(node).Has(kReshapes) || SignatureOf(node).Has(kSelects));
}

// Whether each element of its result is one of its inputs', or zero.
bool KeepsSteps(const Node& node) {
  return node.type() == OH_NN_OPS_CONCAT ||
         (node.type() == OH_NN_OPS_PAD && AttrsOf<PadAttrs>(node).value == 0) ||
         (node.type() == OH_NN_OPS_MAX_POOL &&
          AttrsOf<PoolAttrs>(node).activation != Fuse::kRelu6);
}

// The functions that give a quantised tensor give kNoTensor where they cannot.
// What they have added by then is left unused, and is pruned.
class Folder : public GraphWriter {
 public:
  explicit Folder(Graph& graph)
      : GraphWriter(graph),
        uses_(CountUses(graph)),
        sources_(graph.tensors.size()),
        nodes_(std::exchange(graph.nodes, {})) {
    for (const Node& node : nodes_) {
      for (const TensorId id : node.outputs) sources_[id] = &node;
    }
  }

  absl::Status Run() {
    for (const Node& node : nodes_) {
      SetOrigin(node);
      const Entries entries =
          node.type() == kOpQuantizeLinear ? PerTensor(node) : nullptr;
      const TensorId result = entries == nullptr
                                  ? kNoTensor
                                  : Produce(node.inputs[0],
                                            {.type = type(node.outputs[0]),
                                             .quantization = entries},
                                            kMaxMoves);
      if (result == kNoTensor) {
        Keep(WithNarrowFilters(node));
        continue;
      }
      quantized_[node.outputs[0]] = result;
      Keep(node.StandIn(ReinterpretBuilder::Make(), {result}, node.outputs));
    }
    return Finish();
  }

 private:
  // Integer weights, whose entries follow `axis` if there are several.
  struct Weights {
    TensorId values;
    Entries entries;
    int axis;
  };

  // Those of a QuantizeLinear or DequantizeLinear; null if they are not known
  // or are not ones that a tensor can have.
  Entries EntriesOf(const Node& node) {
    const TensorView scales = tensor(node.inputs[1]).View();
    const TensorView zeros = tensor(node.inputs[2]).View();
    if (scales.data == nullptr || zeros.data == nullptr ||
        !kEightBits.Has(zeros.type) || scales.size() == 0 ||
        (zeros.size() != 1 && zeros.shape != scales.shape)) {
      return nullptr;
    }
    auto entries = std::make_shared<Quantization>();
    entries->ties_to_even = true;
    for (int64_t i = 0; i < scales.size(); ++i) {
      const double scale = scales.Real(i);
      if (!std::isfinite(scale) || scale <= 0) return nullptr;
      entries->scales.push_back(scale);
      entries->zero_points.push_back(
          static_cast<int32_t>(zeros.Int(i % zeros.size())));
    }
    return entries;
  }

  Entries PerTensor(const Node& node) {
    return shape(node.inputs[1]).NumElements() == 1 ? EntriesOf(node) : nullptr;
  }

  // A node like `origin` whose output has the type and entries of `like`.
  TensorId Emit(const Node& origin, std::shared_ptr<const Operation> op,
                TensorIds inputs, const Tensor& like) {
    if (std::count(inputs.begin(), inputs.end(), kNoTensor) > 0) {
      return kNoTensor;
    }
    const TensorId output = AddTensor({.type = like.type,
                                       .shape = shape(origin.outputs[0]),
                                       .quantization = like.quantization});
    Keep(origin.StandIn(std::move(op), std::move(inputs), {output}));
    return output;
  }

  TensorId Moved(const Node& move, TensorId x) {
    if (x == kNoTensor) return kNoTensor;
    TensorIds inputs = move.inputs;
    inputs[0] = x;
    return Emit(move, move.op, inputs, tensor(x));
  }

  // The quantised tensor that `real` was dequantised from.
  TensorId Source(TensorId real, int moves = kMaxMoves) {
    const Node* node = sources_[real];
    if (node == nullptr || moves == 0) return kNoTensor;
    if (IsMove(*node)) return Moved(*node, Source(node->inputs[0], moves - 1));
    const Entries entries =
        node->type() == kOpDequantizeLinear ? PerTensor(*node) : nullptr;
    if (entries == nullptr) return kNoTensor;
    const TensorId plain = node->inputs[0];
    if (const auto it = quantized_.find(plain);
        it != quantized_.end() &&
        *tensor(it->second).quantization == *entries) {
      return it->second;
    }
    return Emit(*node, ReinterpretBuilder::Make(), {plain},
                {.type = type(plain), .quantization = entries});
  }

  // The same, also through what a window over a volume is made of.
  TensorId SourceOfImages(TensorId real, int moves = kMaxMoves) {
    const Node* node = sources_[real];
    if (node == nullptr || moves == 0) return kNoTensor;
    if (!IsMove(*node) && !KeepsSteps(*node)) return Source(real);
    if (const auto known = images_.find(real); known != images_.end()) {
      return known->second;
    }
    TensorIds inputs = node->inputs;
    for (size_t i = 0;
         i < (node->type() == OH_NN_OPS_CONCAT ? inputs.size() : 1); ++i) {
      inputs[i] = SourceOfImages(inputs[i], moves - 1);
      if (inputs[i] == kNoTensor || type(inputs[i]) != type(inputs[0]) ||
          *tensor(inputs[i]).quantization != *tensor(inputs[0]).quantization) {
        return images_[real] = kNoTensor;
      }
    }
    return images_[real] = Emit(*node, node->op, inputs, tensor(inputs[0]));
  }

  std::optional<Weights> FindWeights(TensorId real, int moves = kMaxMoves) {
    const Node* node = sources_[real];
    if (node == nullptr || moves == 0 || !shape(real).IsStatic()) {
      return std::nullopt;
    }
    if (node->type() == kOpDequantizeLinear) {
      const Shape scales = shape(node->inputs[1]);
      const Entries entries = EntriesOf(*node);
      if (entries == nullptr || !IsConstant(node->inputs[0]) ||
          (entries->per_channel() && scales[0] != scales.NumElements())) {
        return std::nullopt;
      }
      return Weights{node->inputs[0], entries,
                     shape(real).rank() - scales.rank()};
    }
    const std::optional<Dims> perm = PermutationOf(node);
    if (!perm && !SignatureOf(*node).Has(kReshapes)) return std::nullopt;
    std::optional<Weights> weights = FindWeights(node->inputs[0], moves - 1);
    if (!weights) return std::nullopt;
    if (perm) {
      weights->values = Transpose(weights->values, *perm);
      weights->axis = static_cast<int>(
          std::find(perm->begin(), perm->end(), weights->axis) - perm->begin());
      return weights;
    }
    if (weights->entries->per_channel() &&
        (weights->axis != 0 || shape(real).rank() == 0 ||
         shape(real)[0] != shape(weights->values)[0])) {
      return std::nullopt;
    }
    weights->values = Reshape(weights->values, shape(real));
    return weights;
  }

  // Constant weights whose channels are along `axis`.
  TensorId QuantizedWeights(TensorId real, int axis) {
    const std::optional<Weights> weights = FindWeights(real);
    if (!weights || !IsConstant(weights->values) ||
        (weights->entries->per_channel() && weights->axis != axis)) {
      return kNoTensor;
    }
    Tensor result = tensor(weights->values);
    result.quantization = weights->entries;
    return AddTensor(std::move(result));
  }

  Node WithNarrowFilters(Node node) {
    if (HasLargeFilters(*this, node) &&
        type(node.inputs[0]) == DataType::kFloat32) {
      const TensorId weights = QuantizedWeights(node.inputs[1], 0);
      if (weights != kNoTensor) node.inputs[1] = weights;
    }
    return node;
  }

  // The bias in units of the scales of x and the weights, if those hold it to a
  // small part of the output's step.
  TensorId IntegerBias(TensorId real, TensorId x, TensorId weights,
                       const Tensor& like) {
    constexpr double kLimit = std::numeric_limits<int32_t>::max();
    const TensorView bias = tensor(real).View();
    if (bias.data == nullptr) return kNoTensor;
    const std::vector<double>& scales = tensor(weights).quantization->scales;
    std::vector<double> steps(bias.size());
    for (int64_t i = 0; i < bias.size(); ++i) {
      const double unit =
          tensor(x).quantization->scales[0] * scales[i % scales.size()];
      steps[i] = std::clamp(std::round(bias.Real(i) / unit), -kLimit, kLimit);
      const double error = std::abs(steps[i] * unit - bias.Real(i));
      if (!(error <= like.quantization->scales[0] / 16)) return kNoTensor;
    }
    return Constant(DataType::kInt32, bias.shape, DataType::kFloat64,
                    steps.data());
  }

  TensorId Weighted(const Node& node, std::shared_ptr<const Operation> op,
                    int channel_axis, TensorId x, const Tensor& like) {
    TensorIds inputs = {x, QuantizedWeights(node.inputs[1], channel_axis)};
    if (inputs[1] == kNoTensor) return kNoTensor;
    if (node.inputs.size() > 2 && node.inputs[2] != kNoTensor) {
      inputs.push_back(IntegerBias(node.inputs[2], x, inputs[1], like));
    }
    return Emit(node, std::move(op), inputs, like);
  }

  // Whether the rectifier changes nothing that saturation would not.
  static bool IsRedundant(const Node& node, const Tensor& like) {
    const Quantization& entries = *like.quantization;
    return entries.zero_points[0] == LowestByte(like.type) &&
           (node.type() == OH_NN_OPS_RELU ||
            (node.type() == OH_NN_OPS_RELU6 && 6 / entries.scales[0] > 254.5));
  }

  // `real`, computed from quantised operands into a tensor like `like`.
  TensorId Produce(TensorId real, const Tensor& like, int moves) {
    const Node* node = sources_[real];
    if (node == nullptr || moves == 0 || node->inputs.empty() ||
        !node->subgraphs.empty()) {
      return kNoTensor;
    }
    if (const TensorId same = Source(real); same != kNoTensor) {
      return type(same) == like.type &&
                     *tensor(same).quantization == *like.quantization
                 ? same
                 : kNoTensor;
    }
    if (uses_[real] != 1 || node->inputs[0] == kNoTensor) return kNoTensor;
    const TensorId x =
        node->type() == OH_NN_OPS_CONV2D || node->type() == OH_NN_OPS_MAX_POOL
            ? SourceOfImages(node->inputs[0])
            : Source(node->inputs[0]);
    if (x != kNoTensor) {
      return type(x) == like.type ? Compute(*node, x, like) : kNoTensor;
    }
    const bool rectifies =
        node->type() == OH_NN_OPS_RELU || node->type() == OH_NN_OPS_RELU6;
    if (!rectifies && !IsMove(*node)) return kNoTensor;
    // Both commute with rounding, so they can follow it.
    const TensorId before = Produce(node->inputs[0], like, moves - 1);
    return IsRedundant(*node, like) ? before : Moved(*node, before);
  }

  // One over the pixels of an image is a pool.
  TensorId Mean(const Node& node, TensorId x, const Tensor& like) {
    const auto& attrs = AttrsOf<ReduceAttrs>(node);
    const Shape image = shape(x);
    if (image.rank() != 4 || KnownInts(node.inputs[1]) != Dims{1, 2} ||
        attrs.reduce_to_end || attrs.Factor() != 1 ||
        image.Product(1, 3) <= 0) {
      return kNoTensor;
    }
    const TensorId pooled =
        Emit(node, AvgPoolBuilder::Make({.global = true}), {x}, like);
    if (attrs.keep_dims) return pooled;
    tensor(pooled).shape = {image[0], 1, 1, image[3]};
    return Emit(node, SqueezeBuilder::Make({{1, 2}}), {pooled}, like);
  }

  // The operators that devices have integer kernels for. Any other is faster
  // in floats.
  TensorId Compute(const Node& node, TensorId x, const Tensor& like) {
    switch (node.type()) {
      case OH_NN_OPS_CONV2D:
      case OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE:
      case OH_NN_OPS_FULL_CONNECTION:
        return Weighted(node, node.op, 0, x, like);
      case OH_NN_OPS_CONV2D_TRANSPOSE: {
        const auto& attrs = AttrsOf<ConvAttrs>(node);
        return attrs.groups == 1 &&
                       SplitsIntoPhases(attrs, shape(node.inputs[1]))
                   ? Weighted(node, node.op, 0, x, like)
                   : kNoTensor;
      }
      case OH_NN_OPS_MATMUL: {
        const auto& attrs = AttrsOf<MatMulAttrs>(node);
        if (shape(node.inputs[1]).rank() != 2 || attrs.transpose_a) {
          return kNoTensor;
        }
        return Weighted(node, node.op, attrs.transpose_b ? 0 : 1, x, like);
      }
      case OH_NN_OPS_ADD:
      case OH_NN_OPS_MUL:
      case OH_NN_OPS_SUB: {
        const TensorId other = Source(node.inputs[1]);
        if (other == kNoTensor || type(other) != like.type) return kNoTensor;
        return Emit(node, node.op, {x, other}, like);
      }
      case OH_NN_OPS_REDUCE_MEAN:
        return Mean(node, x, like);
      case OH_NN_OPS_SOFTMAX: {
        const int64_t axis = AttrsOf<SoftmaxAttrs>(node).axis;
        return axis == -1 || axis == shape(x).rank() - 1
                   ? Emit(node, node.op, {x}, like)
                   : kNoTensor;
      }
      case OH_NN_OPS_ABS:
      case OH_NN_OPS_EXP:
      case OH_NN_OPS_RESIZE_BILINEAR:
      case OH_NN_OPS_RSQRT:
      case kOpRealFunction:
      case OH_NN_OPS_AVG_POOL:
      case OH_NN_OPS_CLIP:
      case OH_NN_OPS_GELU:
      case OH_NN_OPS_HARD_SIGMOID:
      case OH_NN_OPS_HSWISH:
      case OH_NN_OPS_LEAKY_RELU:
      case OH_NN_OPS_MAX_POOL:
      case OH_NN_OPS_RELU:
      case OH_NN_OPS_RELU6:
      case OH_NN_OPS_SIGMOID:
      case OH_NN_OPS_SWISH:
      case OH_NN_OPS_TANH:
        return Emit(node, node.op, {x}, like);
      default:
        return kNoTensor;
    }
  }

  // By tensor of the graph as it came.
  const std::vector<int32_t> uses_;
  std::vector<const Node*> sources_;
  const std::vector<Node> nodes_;
  // By the output of each QuantizeLinear that was folded.
  std::unordered_map<TensorId, TensorId> quantized_;
  // What SourceOfImages has given.
  std::unordered_map<TensorId, TensorId> images_;
};

// Gives whether it had anything to fold.
absl::StatusOr<bool> FoldGroups(Graph& graph) {
  bool found = false;
  for (Node& node : graph.nodes) {
    found |= node.type() == kOpDequantizeLinear;
    for (Graph& subgraph : node.subgraphs) {
      NNRT_ASSIGN_OR_RETURN(const bool inside, FoldGroups(subgraph));
      found |= inside;
    }
  }
  if (!found) return false;
  NNRT_RETURN_IF_ERROR(Folder(graph).Run());
  Prune(graph);
  return true;
}

}  // namespace

absl::Status FoldQuantization(Graph& graph) {
  NNRT_ASSIGN_OR_RETURN(const bool changed, FoldGroups(graph));
  NNRT_ASSIGN_OR_RETURN(const bool narrowed, KeepWeightsNarrow(graph));
  return changed || narrowed ? InferGraph(graph, reference::EvaluateConstant)
                             : absl::OkStatus();
}

}  // namespace nnrt
