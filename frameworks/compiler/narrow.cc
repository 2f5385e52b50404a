#include "frameworks/compiler/narrow.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "frameworks/writer/narrow_weights.h"
#include "ops/elementwise/binary.h"
#include "ops/elementwise/quantize.h"
#include "ops/inference.h"
#include "ops/nn/matmul.h"
#include "ops/nn/narrow.h"

namespace nnrt {

namespace {

constexpr DataType kReal = DataType::kFloat32;

class Narrower : public GraphWriter {
 public:
  explicit Narrower(Graph& graph) : GraphWriter(graph), graph_(graph) {}

  absl::StatusOr<bool> Run() {
    bool changed = false;
    for (Node& node : std::exchange(graph_.nodes, {})) {
      SetOrigin(node);
      if (Replace(node)) {
        changed = true;
      } else {
        Keep(std::move(node));
      }
    }
    NNRT_RETURN_IF_ERROR(Finish());
    Prune(graph_);
    return changed;
  }

 private:
  // The operator's inputs from 1 on, and its attributes.
  struct Weights {
    TensorIds inputs;
    NarrowAttrs attrs;
  };

  // `values` broadcast to a matrix. Gives them as a column, if they vary only
  // along `axis`.
  TensorId AsColumn(TensorId values, int axis) {
    const Shape given = shape(values);
    const int at = axis - (2 - given.rank());
    const int64_t count = at >= 0 ? given[at] : 1;
    return IsConstant(values) && given.NumElements() == count
               ? Reshape(Cast(values, kReal), {count, 1})
               : kNoTensor;
  }

  std::optional<Weights> OfBytes(TensorId codes, TensorId scales,
                                 TensorId zero_points, int axis) {
    if (!kEightBits.Has(type(codes)) || !IsWorthKeepingNarrow(tensor(codes))) {
      return std::nullopt;
    }
    Weights weights = {
        {codes, AsColumn(scales, axis), AsColumn(zero_points, axis)},
        {.format = type(codes) == DataType::kInt8 ? WeightFormat::kInt8
                                                  : WeightFormat::kUint8,
         .transposed = axis == 1}};
    if (std::ranges::count(weights.inputs, kNoTensor) > 0) return std::nullopt;
    const TensorView zeros = tensor(weights.inputs.back()).View();
    if (std::count(zeros.As<float>(), zeros.As<float>() + zeros.size(),
                   TraitsOf(weights.attrs.format).middle) == zeros.size()) {
      weights.inputs.pop_back();
    }
    return weights;
  }

  // A quantised tensor's entries follow the axis that its operator asks for.
  std::optional<Weights> OfQuantized(Tensor plain, int axis) {
    if (!IsWorthKeepingNarrow(plain)) return std::nullopt;
    const auto entries = std::exchange(plain.quantization, nullptr);
    Shape each = {1, 1};
    each[axis] = std::ssize(entries->scales);
    return OfBytes(
        AddTensor(std::move(plain)),
        Constant(kReal, each, DataType::kFloat64, entries->scales.data()),
        Constant(kReal, each, DataType::kInt32, entries->zero_points.data()),
        axis);
  }

  // Those behind a matrix that has the operator's N along `axis`.
  std::optional<Weights> Find(TensorId matrix, int axis) {
    if (shape(matrix).rank() != 2) return std::nullopt;
    if (tensor(matrix).is_quantized()) return OfQuantized(tensor(matrix), axis);
    const Node* source = Producer(matrix);
    if (PermutationOf(source) == Dims{1, 0}) {
      source = Producer(source->inputs[0]);
      axis = 1 - axis;
    }
    if (source == nullptr || source->inputs.empty()) return std::nullopt;
    const TensorIds& inputs = source->inputs;
    if (IsAllRows(*this, source)) {
      Weights weights = {{inputs.begin() + 1, inputs.end()},
                         AttrsOf<NarrowAttrs>(*source)};
      if (axis == 0) return weights;
      // Scales tie the weights to their rows.
      if (TraitsOf(weights.attrs.format).is_scaled) return std::nullopt;
      weights.attrs.transposed = !weights.attrs.transposed;
      return weights;
    }
    if (source->type() == kOpDequantizeLinear) {
      return OfBytes(inputs[0], inputs[1], inputs[2], axis);
    }
    if (source->type() == OH_NN_OPS_CAST &&
        type(inputs[0]) == DataType::kFloat16 &&
        IsWorthKeepingNarrow(tensor(inputs[0]))) {
      return Weights{{inputs[0]}, {.transposed = axis == 1}};
    }
    return std::nullopt;
  }

  template <typename B>
  bool Emit(TensorId first, std::optional<Weights> weights, TensorId output) {
    if (!weights) return false;
    weights->inputs.insert(weights->inputs.begin(), first);
    Keep(origin().StandIn(B::Make(weights->attrs), weights->inputs, {output}));
    return true;
  }

  bool ReplaceFullConnection(const Node& node) {
    const auto& attrs = AttrsOf<FullConnectionAttrs>(node);
    const Shape x = shape(node.inputs[0]);
    const Shape weights = shape(node.inputs[1]);
    const bool biased = node.inputs.size() > 2 && node.inputs[2] != kNoTensor &&
                        attrs.has_bias.value_or(true);
    if (attrs.activation != Fuse::kNone || attrs.axis || attrs.use_axis ||
        x.rank() != 2 || weights.rank() != 2 || x.back() != weights.back() ||
        (biased && type(node.inputs[2]) != kReal)) {
      return false;
    }
    const TensorId y = node.outputs[0];
    const TensorId product =
        biased ? AddTensor({.type = kReal, .shape = shape(y)}) : y;
    if (!Emit<BlockMatMulBuilder>(node.inputs[0], Find(node.inputs[1], 0),
                                  product)) {
      return false;
    }
    if (biased) {
      Keep(node.StandIn(AddBuilder::Make(), {product, node.inputs[2]}, {y}));
    }
    return true;
  }

  bool Replace(const Node& node) {
    if (node.outputs.size() != 1 || type(node.outputs[0]) != kReal) {
      return false;
    }
    const TensorIds& inputs = node.inputs;
    switch (node.type()) {
      case OH_NN_OPS_FULL_CONNECTION:
        return ReplaceFullConnection(node);
      case OH_NN_OPS_GATHER:
        return KnownScalar(inputs[2]) == 0 && kIndices.Has(type(inputs[1])) &&
               Emit<BlockGatherBuilder>(inputs[1], Find(inputs[0], 0),
                                        node.outputs[0]);
      case OH_NN_OPS_MATMUL: {
        const auto& attrs = AttrsOf<MatMulAttrs>(node);
        return !attrs.transpose_a && attrs.activation == Fuse::kNone &&
               (attrs.numpy_vectors || shape(inputs[0]).rank() > 1) &&
               Emit<BlockMatMulBuilder>(
                   inputs[0], Find(inputs[1], attrs.transpose_b ? 0 : 1),
                   node.outputs[0]);
      }
      default:
        return false;
    }
  }

  Graph& graph_;
};

}  // namespace

absl::StatusOr<bool> KeepWeightsNarrow(Graph& graph) {
  bool changed = false;
  for (Node& node : graph.nodes) {
    for (Graph& subgraph : node.subgraphs) {
      NNRT_ASSIGN_OR_RETURN(const bool inside, KeepWeightsNarrow(subgraph));
      changed |= inside;
    }
  }
  if (std::ranges::none_of(graph.tensors, [](const Tensor& tensor) {
        return SizeOf(tensor.type) <= 2 &&
               IsWorthKeepingNarrow(
                   tensor, TraitsOf(WeightFormat::kUint4).per_element());
      })) {
    return changed;
  }
  NNRT_ASSIGN_OR_RETURN(const bool here, Narrower(graph).Run());
  return changed || here;
}

}  // namespace nnrt
