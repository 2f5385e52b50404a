// ConvInteger and MatMulInteger, whose sums a dynamically quantised model
// scales.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "device/cpu/operators/conv.h"
#include "device/cpu/operators/integer/layer.h"
#include "ops/elementwise/binary.h"

namespace nnrt::cpu {

namespace {

std::optional<ByteMatrix> PlainWeightsOf(const OpView& op) {
  if (op.shape(1).rank() != (IsConv(op) ? 4 : 2) ||
      op.input(3).data == nullptr) {
    return std::nullopt;
  }
  const Dims zeros = op.input(3).Ints();
  const ByteMatrix matrix =
      MatrixOf(op.input(1), IsConv(op), {zeros.begin(), zeros.end()});
  const bool fits = zeros.size() == 1 || std::ssize(zeros) == matrix.columns;
  const bool has_row_zeros = !IsConv(op) && op.shape(2).NumElements() != 1;
  return fits && HasSafeDepth(matrix) && (!has_row_zeros || matrix.IsCentred())
             ? std::optional(matrix)
             : std::nullopt;
}

// Such a ConvInteger runs on the float kernel, whose sums are exact this far.
bool IsPlainDepthwise(const OpView& op, const ByteMatrix& weights) {
  constexpr int64_t kMostTaps = (1 << 24) / (255 * 255);
  return IsConv(op) && op.shape(1).back() == 1 && weights.depth <= kMostTaps &&
         (weights.columns == ConvGroups(op) ||
          HasFewFiltersPerChannel(op, BestKernels().lanes));
}

Packing PlainDepthwisePacking(const ByteMatrix& weights) {
  return {weights.depth * weights.columns * sizeof(float), 0,
          [weights](const void* from, std::byte* packed) {
            auto* const to = reinterpret_cast<float*>(packed);
            for (int64_t i = 0; i < weights.columns; ++i) {
              weights.ForColumn(from, i, [&](int64_t tap, int32_t weight) {
                to[tap * weights.columns + i] = static_cast<float>(weight);
              });
            }
            return absl::OkStatus();
          }};
}

std::optional<Packing> PackPlainWeights(const Target& /*target*/,
                                        const OpView& op) {
  const std::optional<ByteMatrix> weights = PlainWeightsOf(op);
  if (!weights || !KnowsGroups(op)) return std::nullopt;
  return WithDetails(IsPlainDepthwise(op, *weights)
                         ? PlainDepthwisePacking(*weights)
                         : ProductPacking(op, *weights),
                     op, *weights);
}

// What a dynamically quantised model does with its sums: it may add a bias, and
// then casts them to floats and scales them.
struct Scaling {
  Ref bias;
  // Null if nothing was absorbed.
  Ref scales;
  int64_t scale_stride = 0;
  Ref row_scales;
};

bool IsPlain(const Node& arithmetic) {
  return AttrsOf<ArithmeticAttrs>(arithmetic).activation == Fuse::kNone;
}

// If that is all that happens to them, this absorbs the nodes and moves the
// output on.
Scaling AbsorbScaling(Planner& planner, Epilogue& epilogue, bool takes_bias) {
  Stage& stage = planner.stage();
  std::vector<const Node*> nodes;
  TensorId sums = epilogue.output;
  const auto take = [&](const Node* node) {
    nodes.push_back(node);
    sums = node->outputs[0];
  };
  // Takes the reader if it is of this type, and gives its other input.
  const auto next = [&](OpType type) {
    const Node* node = stage.SoleReader(sums);
    while (node != nullptr && OnlyReshapes(stage, *node, sums)) {
      take(node);
      node = stage.SoleReader(sums);
    }
    if (node == nullptr || node->type() != type) return kNoTensor;
    const TensorId other = node->inputs[node->inputs[0] == sums ? 1 : 0];
    take(node);
    return other;
  };
  const auto is_per_column = [&](TensorId id) {
    const Shape& shape = stage.View(id).shape;
    return planner.IsReady(id) && shape.rank() > 0 &&
           shape.NumElements() == epilogue.columns &&
           shape.back() == epilogue.columns &&
           stage.View(sums).shape.back() == epilogue.columns &&
           stage.View(sums).size() == stage.View(epilogue.output).size();
  };
  const TensorId bias = takes_bias ? next(OH_NN_OPS_ADD) : kNoTensor;
  if (bias != kNoTensor && (!is_per_column(bias) || !IsPlain(*nodes.back()))) {
    return {};
  }
  const TensorId type = next(OH_NN_OPS_CAST);
  if (type == kNoTensor || type != nodes.back()->inputs[1] ||
      !IsFloat32(stage.View(sums))) {
    return {};
  }
  TensorId scales = next(OH_NN_OPS_MUL);
  if (scales == kNoTensor || !planner.IsReady(scales)) return {};
  Shape rows = stage.View(sums).shape;
  TensorId row_scales = kNoTensor;
  if (takes_bias && rows.rank() > 1 &&
      std::exchange(rows.dims().back(), 1) == epilogue.columns &&
      stage.View(scales).shape == rows && IsPlain(*nodes.back()) &&
      stage.View(sums).size() == stage.View(epilogue.output).size()) {
    const TensorId scaled = sums;
    const size_t taken = nodes.size();
    const TensorId others = next(OH_NN_OPS_MUL);
    if (others != kNoTensor && others != scaled && planner.IsReady(others) &&
        (stage.View(others).size() == 1 || is_per_column(others))) {
      row_scales = std::exchange(scales, others);
    } else {
      nodes.resize(taken);
      sums = scaled;
    }
  }
  const bool is_shared = stage.View(scales).size() == 1;
  if (!is_shared && !is_per_column(scales)) return {};
  for (const Node* node : nodes) planner.Absorb(*node);
  epilogue.output = sums;
  epilogue.bounds =
      BoundsOf(AttrsOf<ArithmeticAttrs>(*nodes.back()).activation);
  Extend(planner, epilogue);
  return {bias != kNoTensor ? planner.ReadDense(bias) : Ref(),
          planner.ReadDense(scales), is_shared ? 0 : 1,
          row_scales != kNoTensor ? planner.ReadDense(row_scales) : Ref()};
}

// Gives the input's code in a run, whose zero point is a tensor.
auto ReadCode(Planner& planner, const OpView& op) {
  return [zero = planner.ReadDense(op.node().inputs[2]),
          flip = CodeOf(op.input(0).type, 0).flip](const Frame& frame) {
    return ByteCode{flip, *frame.Get<uint8_t>(zero) ^ flip};
  };
}

void FloatsToSums(const float* x, float* y, int64_t count, float /*alpha*/,
                  float /*beta*/) {
  std::copy_n(x, count, reinterpret_cast<int32_t*>(y));
}

void LowerPlainDepthwise(Planner& planner, const OpView& op,
                         const ByteMatrix& weights) {
  const Node& node = op.node();
  const int64_t channels = ConvGroups(op);
  const int64_t filters = weights.columns;
  Convolution conv = {
      .batch = op.shape(0)[0],
      .channels = channels,
      .filters = filters,
      .groups = channels,
      .window = *ConvWindow(op),
      .weights = planner.ReadPacked(node, PlainDepthwisePacking(weights)),
      .epilogue = {.output = node.outputs[0], .columns = filters}};
  const Scaling scaling = AbsorbScaling(planner, conv.epilogue, false);
  Ref scales = scaling.scales;
  if (scales.is_null()) {
    conv.epilogue.activation = {FloatsToSums};
  } else if (scaling.scale_stride == 0) {
    const Strided one = {scales, DataType::kFloat32, {filters}, {0}};
    scales = planner.Densify(one).ref;
  }
  const int64_t line = conv.window.x.input * channels;
  const auto fill = [line, height = conv.window.y.input,
                     x = planner.ReadDense(node.inputs[0]),
                     code = ReadCode(planner, op),
                     kernels = &BestIntegerKernels()](
                        const Frame& frame, int64_t image, Range lines,
                        float* to, float* /*scratch*/) {
    kernels->dequantize(
        frame.Get<uint8_t>(x) + (image * height + lines.begin) * line,
        code(frame), 1, to, lines.size() * line);
  };
  LowerDepthwise(planner, conv,
                 {.kernel = "integer depthwise conv",
                  .fill = fill,
                  .line_cost = line * kMoveCost,
                  .scales = scales});
}

bool LowerPlain(Planner& planner, const OpView& op) {
  const std::optional<ByteMatrix> weights = PlainWeightsOf(op);
  if (!weights) return false;
  if (IsPlainDepthwise(op, *weights)) {
    LowerPlainDepthwise(planner, op, *weights);
    return true;
  }
  const PackedWords packed =
      WordsOf(op, *weights, FormOf(planner, op, *weights));
  const Node& node = op.node();
  const Ref b = planner.ReadPacked(node, packed.packing());
  const Ref a = planner.ReadDense(node.inputs[0]);
  const auto code = ReadCode(planner, op);
  const Ref row_zeros =
      op.input(2).size() > 1 ? planner.ReadDense(node.inputs[2]) : Ref();
  Epilogue epilogue = {.output = node.outputs[0], .columns = weights->columns};
  const Scaling scaling = AbsorbScaling(planner, epilogue, true);
  const OutputRows c = WriteRows(planner, epilogue);
  const IntegerProduct product = MakeProduct(planner, op, packed);
  planner.Emit(KernelName(op), [=](const Frame& frame) {
    const SumsOutput output = {.type = scaling.scales.is_null()
                                           ? SumsOutput::Type::kSums
                                           : SumsOutput::Type::kFloats,
                               .data = frame.Get<void>(c.ref),
                               .stride = c.stride,
                               .scales = frame.Get(scaling.scales),
                               .scale_stride = scaling.scale_stride,
                               .bias = frame.Get<int32_t>(scaling.bias),
                               .finish = epilogue.Bind(frame),
                               .row_scales = frame.Get(scaling.row_scales)};
    product.Run(frame,
                {frame.Get<uint8_t>(a), code(frame), frame.Get<int32_t>(b),
                 output, epilogue.activation, frame.Get<uint8_t>(row_zeros)});
    return absl::OkStatus();
  });
  return true;
}

constexpr Lowering kLowerings[] = {
    {kOpConvInteger, LowerPlain, PackPlainWeights},
    {kOpMatMulInteger, LowerPlain, PackPlainWeights},
};

}  // namespace

Lowerings IntegerPlainLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
