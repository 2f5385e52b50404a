// Convolutions and matrix products on bytes.
#include <optional>
#include <utility>
#include <vector>

#include "device/cpu/operators/conv.h"
#include "device/cpu/operators/integer/depthwise.h"
#include "device/cpu/operators/integer/product.h"
#include "device/cpu/operators/integer/winograd.h"
#include "ops/elementwise/binary.h"
#include "ops/nn/conv.h"
#include "ops/nn/matmul.h"

namespace nnrt::cpu {

namespace {

bool IsMatMul(const OpView& op) { return op.node().type() == OH_NN_OPS_MATMUL; }

bool IsConv(const OpView& op) {
  const OpType type = op.node().type();
  return type == OH_NN_OPS_CONV2D ||
         type == OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE || type == kOpConvInteger;
}

// The first axis has the columns, or else the depth.
ByteMatrix MatrixOf(const TensorView& weights, bool columns_first,
                    std::vector<int32_t> zero_points) {
  const int64_t first = weights.shape[0];
  const int64_t rest = weights.shape.Product(1, weights.shape.rank());
  if (columns_first) {
    return {weights.type, rest, first, 1, rest, std::move(zero_points)};
  }
  return {weights.type, first, rest, rest, 1, std::move(zero_points)};
}

bool HasSafeDepth(const ByteMatrix& weights) {
  return weights.columns > 0 && weights.depth > 0 &&
         weights.depth <= kMaxIntegerDepth;
}

// The weights of a standard operator, if the integer kernels take it. The
// answer is the same at compilation and later.
std::optional<ByteMatrix> WeightsOf(const OpView& op) {
  const TensorView& weights = op.input(1);
  const Shape& shape = weights.shape;
  if (!HasOneEntry(op.input(0)) || !HasByteEntries(weights) ||
      !HasOneEntry(op.output()) || shape.rank() != (IsConv(op) ? 4 : 2)) {
    return std::nullopt;
  }
  MatMulAttrs attrs = {.transpose_b = true};
  if (IsMatMul(op)) attrs = AttrsOf<MatMulAttrs>(op.node());
  if (attrs.transpose_a) return std::nullopt;
  const ByteMatrix matrix =
      MatrixOf(weights, attrs.transpose_b, weights.quantization->zero_points);
  return HasSafeDepth(matrix) ? std::optional(matrix) : std::nullopt;
}

int64_t GroupsOf(const OpView& op) { return IsConv(op) ? ConvGroups(op) : 1; }

bool IsDepthwise(const OpView& op) {
  return IsConv(op) && op.shape(1).back() == 1 &&
         op.shape(1)[0] == ConvGroups(op) &&
         op.shape(1)[0] >= BestIntegerKernels().lanes;
}

// The form that the weights were packed in, or will be at each run.
Words FormOf(const Planner& planner, const OpView& op,
             const ByteMatrix& weights) {
  const PackedWeights* prepacked = planner.Prepacked(op.node());
  return prepacked != nullptr ? static_cast<Words>(prepacked->variant)
                              : ChooseWords(weights, nullptr);
}

// Until inference has seen the channels, the groups may not fit the weights.
bool KnowsGroups(const OpView& op) {
  return !IsConv(op) || (op.shape(0).rank() == 4 && ConvGroups(op) != kDynamic);
}

Packing ProductPacking(const OpView& op, const ByteMatrix& weights) {
  return PackedWords(weights, GroupsOf(op),
                     ChooseWords(weights, op.input(1).data))
      .packing();
}

IntegerProduct MakeProduct(Planner& planner, const OpView& op,
                           const PackedWords& b) {
  const int64_t rows = op.output().size() / (b.columns() * b.groups());
  return IsConv(op) ? IntegerProduct(planner, b, *ConvWindow(op), rows)
                    : IntegerProduct(planner, b, rows);
}

const char* KernelName(const OpView& op) {
  return IsConv(op) ? "integer conv" : "integer gemm";
}

Packing WithDetails(Packing packing, const OpView& op,
                    const ByteMatrix& weights) {
  packing.details.assign(weights.zero_points.begin(),
                         weights.zero_points.end());
  packing.details.push_back(GroupsOf(op));
  return packing;
}

Packing LayerPacking(const OpView& op, const ByteMatrix& weights) {
  if (IsDepthwise(op)) return IntegerDepthwise::PackingOf(weights);
  const int side = IsConv(op) ? WinogradWords::ChooseSide(op, weights) : 0;
  return side != 0 ? WinogradWords(weights, side).packing()
                   : ProductPacking(op, weights);
}

std::optional<Packing> PackWeights(const Target& /*target*/, const OpView& op) {
  const std::optional<ByteMatrix> weights = WeightsOf(op);
  if (!weights || !KnowsGroups(op)) return std::nullopt;
  return WithDetails(LayerPacking(op, *weights), op, *weights);
}

// The operands of a standard operator.
class QuantizedLayer {
 public:
  QuantizedLayer(Planner& planner, const OpView& op, int64_t columns,
                 Packing packing)
      : weights_(planner.ReadPacked(op.node(), std::move(packing))),
        input_(planner.ReadDense(op.node().inputs[0])),
        output_(planner.Write(op.node().outputs[0]).ref),
        code_(CodeOf(op.input(0))),
        rounding_(RoundingOf(op.output(), FuseOf(op))) {
    if (IsConv(op) || (!IsMatMul(op) && FullConnectionBuilder::AddsBias(op))) {
      bias_ = planner.ReadDense(op.node().inputs[2]);
    }
    const std::vector<double>& units = op.input(1).quantization->scales;
    for (int64_t column = 0; column < columns; ++column) {
      scales_.push_back(StepsPer(
          ScaleOf(op.input(0)) * units[column % units.size()], op.output()));
    }
  }

  IntegerOperands Bind(const Frame& frame) const {
    return {frame.Get<uint8_t>(input_),
            code_,
            frame.Get<int32_t>(weights_),
            {.type = SumsOutput::Type::kBytes,
             .data = frame.Get<void>(output_),
             .stride = std::ssize(scales_),
             .scales = scales_.data(),
             .bias = frame.Get<int32_t>(bias_),
             .rounding = rounding_}};
  }

 private:
  static Fuse FuseOf(const OpView& op) {
    if (IsConv(op)) return AttrsOf<ConvAttrs>(op.node()).activation;
    return IsMatMul(op) ? AttrsOf<MatMulAttrs>(op.node()).activation
                        : AttrsOf<FullConnectionAttrs>(op.node()).activation;
  }

  Ref weights_;
  Ref input_;
  Ref output_;
  Ref bias_;
  ByteCode code_;
  Rounding rounding_;
  std::vector<float> scales_;
};

bool LowerWeighted(Planner& planner, const OpView& op) {
  const std::optional<ByteMatrix> weights = WeightsOf(op);
  if (!weights) return false;
  const auto emit = [&](const char* name, Packing packing,
                        const auto& product) {
    const QuantizedLayer layer(planner, op, weights->columns,
                               std::move(packing));
    planner.Emit(name, [=](const Frame& frame) {
      product.Run(frame, layer.Bind(frame));
      return absl::OkStatus();
    });
  };
  const PackedWeights* prepacked = planner.Prepacked(op.node());
  const int side =
      prepacked != nullptr ? WinogradWords::SideOf(prepacked->variant) : 0;
  if (IsDepthwise(op)) {
    emit("integer depthwise conv", IntegerDepthwise::PackingOf(*weights),
         IntegerDepthwise(planner, *ConvWindow(op), op.shape(0)[0],
                          weights->columns));
  } else if (side != 0) {
    const WinogradWords b(*weights, side);
    emit(side == 2 ? "integer winograd 2x2" : "integer winograd 4x4",
         b.packing(),
         IntegerWinograd(planner, b, *ConvWindow(op), op.shape(0)[0]));
  } else {
    const PackedWords b(*weights, GroupsOf(op), FormOf(planner, op, *weights));
    emit(KernelName(op), b.packing(), MakeProduct(planner, op, b));
  }
  return true;
}

// Those of ConvInteger and MatMulInteger.
std::optional<ByteMatrix> PlainWeightsOf(const OpView& op) {
  if (op.shape(1).rank() != (IsConv(op) ? 4 : 2) ||
      op.input(3).data == nullptr) {
    return std::nullopt;
  }
  const Dims zeros = op.input(3).Ints();
  const ByteMatrix matrix =
      MatrixOf(op.input(1), IsConv(op), {zeros.begin(), zeros.end()});
  const bool fits = zeros.size() == 1 || std::ssize(zeros) == matrix.columns;
  return fits && HasSafeDepth(matrix) ? std::optional(matrix) : std::nullopt;
}

// Such a ConvInteger runs on the float kernel, whose sums are exact this far.
bool IsPlainDepthwise(const OpView& op, const ByteMatrix& weights) {
  constexpr int64_t kMostTaps = (1 << 24) / (255 * 255);
  return IsConv(op) && op.shape(1).back() == 1 &&
         weights.columns == ConvGroups(op) && weights.depth <= kMostTaps;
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
};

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
  if (bias != kNoTensor &&
      (!is_per_column(bias) ||
       AttrsOf<ArithmeticAttrs>(*nodes.back()).activation != Fuse::kNone)) {
    return {};
  }
  const TensorId type = next(OH_NN_OPS_CAST);
  if (type == kNoTensor || type != nodes.back()->inputs[1] ||
      !IsFloat32(stage.View(sums))) {
    return {};
  }
  const TensorId scales = next(OH_NN_OPS_MUL);
  if (scales == kNoTensor || !planner.IsReady(scales)) return {};
  const bool is_shared = stage.View(scales).size() == 1;
  if (!is_shared && !is_per_column(scales)) return {};
  for (const Node* node : nodes) planner.Absorb(*node);
  epilogue.output = sums;
  epilogue.bounds =
      BoundsOf(AttrsOf<ArithmeticAttrs>(*nodes.back()).activation);
  Extend(planner, epilogue);
  return {bias != kNoTensor ? planner.ReadDense(bias) : Ref(),
          planner.ReadDense(scales), is_shared ? 0 : 1};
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
  const int64_t channels = weights.columns;
  Convolution conv = {
      .batch = op.shape(0)[0],
      .channels = channels,
      .filters = channels,
      .groups = channels,
      .window = *ConvWindow(op),
      .weights = planner.ReadPacked(node, PlainDepthwisePacking(weights)),
      .epilogue = {.output = node.outputs[0], .columns = channels}};
  const Scaling scaling = AbsorbScaling(planner, conv.epilogue, false);
  Ref scales = scaling.scales;
  if (scales.is_null()) {
    conv.epilogue.activation = {FloatsToSums};
  } else if (scaling.scale_stride == 0) {
    const Strided one = {scales, DataType::kFloat32, {channels}, {0}};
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
  const PackedWords packed(*weights, GroupsOf(op),
                           FormOf(planner, op, *weights));
  const Node& node = op.node();
  const Ref b = planner.ReadPacked(node, packed.packing());
  const Ref a = planner.ReadDense(node.inputs[0]);
  const auto code = ReadCode(planner, op);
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
                               .finish = epilogue.Bind(frame)};
    product.Run(frame, {frame.Get<uint8_t>(a), code(frame),
                        frame.Get<int32_t>(b), output, epilogue.activation});
    return absl::OkStatus();
  });
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_CONV2D, LowerWeighted, PackWeights},
    {OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE, LowerWeighted, PackWeights},
    {OH_NN_OPS_FULL_CONNECTION, LowerWeighted, PackWeights},
    {OH_NN_OPS_MATMUL, LowerWeighted, PackWeights},
    {kOpConvInteger, LowerPlain, PackPlainWeights},
    {kOpMatMulInteger, LowerPlain, PackPlainWeights},
};

}  // namespace

Lowerings IntegerWeightedLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
