#include "device/cpu/operators/conv.h"

#include <algorithm>

#include "device/cpu/operators/gemm.h"
#include "device/cpu/operators/lowering.h"

namespace nnrt::cpu {

namespace {

bool IsTuned(const OpView& op) {
  return IsFloat32(op.input(0)) && IsFloat32(op.input(1)) &&
         op.input(1).size() > 0;
}

bool AllOnes(const std::vector<int64_t>& values) {
  return std::all_of(values.begin(), values.end(),
                     [](int64_t value) { return value == 1; });
}

bool IsDepthwise(const OpView& op) {
  return op.shape(1).back() == 1 && op.shape(1)[0] == ConvGroups(op);
}

Packing PackingFor(const Target& target, const OpView& op, ConvMethod method) {
  switch (method) {
    case ConvMethod::kDepthwise:
      return DepthwisePacking(target, op.shape(1));
    case ConvMethod::kWinograd2:
    case ConvMethod::kWinograd4:
      return WinogradPacking(target, op.shape(1), method);
    default:
      return DirectPacking(target, op.shape(1), ConvGroups(op),
                           method == ConvMethod::kDirectHalf);
  }
}

std::optional<Packing> PackWeights(const Target& target, const OpView& op) {
  const Shape& weights = op.shape(1);
  if (!IsTuned(op) || weights.rank() != 4) return std::nullopt;
  // Until inference has seen the channels, the groups may not fit the weights.
  if (op.shape(0).rank() != 4 || ConvGroups(op) == kDynamic)
    return std::nullopt;
  if (IsDepthwise(op)) return PackingFor(target, op, ConvMethod::kDepthwise);
  const auto& attrs = AttrsOf<ConvAttrs>(op.node());
  ConvMethod method = ConvMethod::kDirect;
  if (weights[1] == 3 && weights[2] == 3 && ConvGroups(op) == 1 &&
      AllOnes(attrs.strides) && AllOnes(attrs.dilations)) {
    method = ChooseWinograd(weights, op.output().shape);
  }
  if (method == ConvMethod::kDirect && StoresAsHalf(target, op.input(1)))
    method = ConvMethod::kDirectHalf;
  return PackingFor(target, op, method);
}

bool LowerConv(Planner& planner, const OpView& op) {
  if (!IsTuned(op)) return false;
  const Node& node = op.node();
  const PackedWeights* prepacked = planner.Prepacked(node);
  const ConvMethod method = prepacked != nullptr
                                ? static_cast<ConvMethod>(prepacked->variant)
                            : IsDepthwise(op) ? ConvMethod::kDepthwise
                                              : ConvMethod::kDirect;
  Convolution conv = {
      .input = node.inputs[0],
      .batch = op.shape(0)[0],
      .channels = op.shape(0).back(),
      .filters = op.shape(1)[0],
      .groups = ConvGroups(op),
      .window = *ConvWindow(op),
      .method = method,
      .weights =
          planner.ReadPacked(node, PackingFor(planner.target(), op, method)),
      .epilogue = {.output = node.outputs[0],
                   .columns = op.shape(1)[0],
                   .bias = planner.ReadDense(node.inputs[2]),
                   .bounds = BoundsOf(AttrsOf<ConvAttrs>(node).activation)}};
  Extend(planner, conv.epilogue);
  if (method == ConvMethod::kDepthwise) {
    LowerDepthwise(planner, conv);
  } else if (method == ConvMethod::kWinograd2 ||
             method == ConvMethod::kWinograd4) {
    LowerWinograd(planner, conv);
  } else {
    LowerDirect(planner, conv);
  }
  return true;
}

constexpr Lowering kLowerings[] = {
    {OH_NN_OPS_CONV2D, LowerConv, PackWeights},
    {OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE, LowerConv, PackWeights},
};

}  // namespace

Lowerings ConvLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
