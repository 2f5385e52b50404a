// Convolutions and matrix products on bytes.
#include <optional>
#include <utility>
#include <vector>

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

std::optional<Packing> PackPlainWeights(const Target& /*target*/,
                                        const OpView& op) {
  const std::optional<ByteMatrix> weights = PlainWeightsOf(op);
  if (!weights || !KnowsGroups(op)) return std::nullopt;
  return WithDetails(ProductPacking(op, *weights), op, *weights);
}

// A dynamically quantised model casts the sums to floats and scales them. If
// that is all that happens to them, this absorbs both nodes, moves the output
// on, and gives the scales.
TensorId AbsorbScaling(Planner& planner, Epilogue& epilogue) {
  Stage& stage = planner.stage();
  const Node* cast = stage.SoleReader(epilogue.output);
  if (cast == nullptr || cast->type() != OH_NN_OPS_CAST ||
      cast->inputs[0] != epilogue.output ||
      !IsFloat32(stage.View(cast->outputs[0]))) {
    return kNoTensor;
  }
  const Node* mul = stage.SoleReader(cast->outputs[0]);
  if (mul == nullptr || mul->type() != OH_NN_OPS_MUL) return kNoTensor;
  const TensorId scales =
      mul->inputs[mul->inputs[0] == cast->outputs[0] ? 1 : 0];
  const Shape& shape = stage.View(scales).shape;
  const bool fits =
      shape.NumElements() == 1 || (shape.NumElements() == epilogue.columns &&
                                   shape.back() == epilogue.columns);
  if (!fits || !planner.IsReady(scales)) return kNoTensor;
  planner.Absorb(*cast);
  planner.Absorb(*mul);
  epilogue.output = mul->outputs[0];
  epilogue.bounds = BoundsOf(AttrsOf<ArithmeticAttrs>(*mul).activation);
  Extend(planner, epilogue);
  return scales;
}

bool LowerPlain(Planner& planner, const OpView& op) {
  const std::optional<ByteMatrix> weights = PlainWeightsOf(op);
  if (!weights) return false;
  const PackedWords packed(*weights, GroupsOf(op),
                           FormOf(planner, op, *weights));
  const Node& node = op.node();
  const Ref b = planner.ReadPacked(node, packed.packing());
  const Ref a = planner.ReadDense(node.inputs[0]);
  const Ref a_zero = planner.ReadDense(node.inputs[2]);
  Epilogue epilogue = {.output = node.outputs[0], .columns = weights->columns};
  SumsOutput output;
  Ref scales;
  if (const TensorId id = AbsorbScaling(planner, epilogue); id != kNoTensor) {
    output.type = SumsOutput::Type::kFloats;
    output.scale_stride = planner.stage().View(id).size() == 1 ? 0 : 1;
    scales = planner.ReadDense(id);
  }
  const OutputRows c = WriteRows(planner, epilogue);
  output.stride = c.stride;
  const IntegerProduct product = MakeProduct(planner, op, packed);
  planner.Emit(KernelName(op), [=, flip = CodeOf(op.input(0).type, 0).flip](
                                   const Frame& frame) {
    IntegerOperands operands = {frame.Get<uint8_t>(a),
                                {flip, *frame.Get<uint8_t>(a_zero) ^ flip},
                                frame.Get<int32_t>(b),
                                output,
                                epilogue.activation};
    operands.output.data = frame.Get<void>(c.ref);
    operands.output.scales = frame.Get(scales);
    operands.output.finish = epilogue.Bind(frame);
    product.Run(frame, operands);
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
