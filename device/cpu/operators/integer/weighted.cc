// Convolutions and matrix products on quantised tensors.
#include <optional>
#include <utility>
#include <vector>

#include "device/cpu/operators/conv.h"
#include "device/cpu/operators/integer/depthwise.h"
#include "device/cpu/operators/integer/layer.h"
#include "device/cpu/operators/integer/transposed.h"
#include "device/cpu/operators/integer/winograd.h"
#include "ops/nn/conv.h"
#include "ops/nn/matmul.h"

namespace nnrt::cpu {

namespace {

bool IsMatMul(const OpView& op) { return op.node().type() == OH_NN_OPS_MATMUL; }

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

bool IsDepthwise(const OpView& op) {
  const int64_t filters = op.shape(1)[0];
  const int64_t lanes = BestIntegerKernels().lanes;
  return IsConv(op) && op.shape(1).back() == 1 && filters >= lanes &&
         (filters == ConvGroups(op) ||
          (filters > 2 * lanes && HasFewFiltersPerChannel(op, lanes)));
}

// The elements `times` over, each in a row or all in turn.
Ref Repeated(Planner& planner, Ref x, const TensorView& view, int64_t times,
             bool in_a_row) {
  if (times == 1) return x;
  return planner
      .Densify(in_a_row ? Strided{x, view.type, {view.size(), times}, {1, 0}}
                        : Strided{x, view.type, {times, view.size()}, {0, 1}})
      .ref;
}

Packing LayerPacking(const OpView& op, const ByteMatrix& weights) {
  if (IsDepthwise(op)) return IntegerDepthwise::PackingOf(weights);
  const int side = IsConv(op) ? WinogradWords::ChooseSide(op, weights) : 0;
  return side != 0 ? WinogradWords(weights, side).packing()
                   : ProductPacking(op, weights, ChoosePixels(op, weights));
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
                 Packing packing, int64_t pixels = 1)
      : weights_(planner.ReadPacked(op.node(), std::move(packing))),
        input_(planner.ReadDense(op.node().inputs[0])),
        code_(CodeOf(op.input(0))),
        rounding_(RoundingOf(op.output(), FuseOf(op))) {
    output_ = planner.Write(AbsorbRectifier(planner, op)).ref;
    if (IsConv(op) || (!IsMatMul(op) && FullConnectionBuilder::AddsBias(op))) {
      bias_ = Repeated(planner, planner.ReadDense(op.node().inputs[2]),
                       op.input(2), pixels, false);
    }
    if (IsDepthwise(op)) {
      input_ = Repeated(planner, input_, op.input(0), columns / ConvGroups(op),
                        true);
    }
    const std::vector<double>& units = op.input(1).quantization->scales;
    for (int64_t column = 0; column < pixels * columns; ++column) {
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

  Ref output() const { return output_; }

 private:
  // Gives the last output.
  TensorId AbsorbRectifier(Planner& planner, const OpView& op) {
    const TensorId own = op.node().outputs[0];
    const Node* next = planner.stage().SoleReader(own);
    if (next == nullptr || FuseOf(op) != Fuse::kNone ||
        (next->type() != OH_NN_OPS_RELU && next->type() != OH_NN_OPS_RELU6) ||
        !KeepsMeaning(op.output(), planner.stage().View(next->outputs[0]))) {
      return own;
    }
    rounding_ =
        RoundingOf(op.output(),
                   next->type() == OH_NN_OPS_RELU ? Fuse::kRelu : Fuse::kRelu6);
    planner.Absorb(*next);
    return next->outputs[0];
  }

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
  const int64_t pixels = PixelsOf(planner, op);
  const auto emit = [&](const char* name, Packing packing,
                        const auto& product) {
    const QuantizedLayer layer(planner, op, weights->columns,
                               std::move(packing), pixels);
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
    const PackedWords b =
        WordsOf(op, *weights, FormOf(planner, op, *weights), pixels);
    emit(KernelName(op), b.packing(), MakeProduct(planner, op, b));
  }
  return true;
}

std::optional<ByteMatrix> TransposedWeightsOf(const OpView& op) {
  return KnowsGroups(op) && ConvGroups(op) == 1 &&
                 SplitsIntoPhases(AttrsOf<ConvAttrs>(op.node()), op.shape(1))
             ? WeightsOf(op)
             : std::nullopt;
}

std::optional<Packing> PackTransposed(const Target& /*target*/,
                                      const OpView& op) {
  const std::optional<ByteMatrix> weights = TransposedWeightsOf(op);
  if (!weights) return std::nullopt;
  return WithDetails(
      PhaseWords(op, *weights, ChooseWords(*weights, op.input(1).data))
          .packing(),
      op, *weights);
}

bool LowerTransposed(Planner& planner, const OpView& op) {
  const std::optional<ByteMatrix> weights = TransposedWeightsOf(op);
  if (!weights) return false;
  const PhaseWords b(op, *weights, FormOf(planner, op, *weights));
  const QuantizedLayer layer(planner, op, weights->columns, b.packing());
  planner.Emit(
      "integer transposed conv",
      TransposedTask(planner, op, b, layer.output(),
                     [=](const Frame& frame) { return layer.Bind(frame); }));
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_CONV2D_TRANSPOSE, LowerTransposed, PackTransposed},
    {OH_NN_OPS_CONV2D, LowerWeighted, PackWeights},
    {OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE, LowerWeighted, PackWeights},
    {OH_NN_OPS_FULL_CONNECTION, LowerWeighted, PackWeights},
    {OH_NN_OPS_MATMUL, LowerWeighted, PackWeights},
};

}  // namespace

Lowerings IntegerWeightedLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
