#include "device/cpu/operators/conv.h"

#include <algorithm>
#include <utility>

#include "device/cpu/operators/lowering.h"
#include "device/cpu/weights/narrow_filters.h"

namespace nnrt::cpu {

namespace {

bool IsTuned(const OpView& op) {
  return IsFloat32(op.input(0)) &&
         (IsFloat32(op.input(1)) || CodingOfFilters(op.input(1))) &&
         op.input(1).size() > 0;
}

// Groups too narrow for the tile of a product go that way too.
bool IsDepthwise(const Target& target, const OpView& op) {
  const int64_t group = op.shape(1).back();
  const int64_t lanes = target.kernels->lanes;
  return op.shape(1)[0] == ConvGroups(op) * group &&
         (group == 1 ||
          (ConvGroups(op) > 1 && group < lanes && lanes % group == 0));
}

Packing PackingFor(const Target& target, const OpView& op, ConvMethod method) {
  switch (method) {
    case ConvMethod::kDepthwise:
      return Widening(op.input(1), DepthwisePacking(op.shape(1)));
    case ConvMethod::kWinograd2:
    case ConvMethod::kWinograd4:
      return Widening(op.input(1),
                      WinogradPacking(target, op.shape(1), method));
    default:
      if (!IsFloat32(op.input(1))) {
        return NarrowFilterPacking(target, op.input(1), ConvGroups(op));
      }
      return DirectPacking(target, op.shape(1), ConvGroups(op),
                           method == ConvMethod::kDirectHalf);
  }
}

std::optional<Packing> PackWeights(const Target& target, const OpView& op) {
  const Shape& weights = op.shape(1);
  if (!IsTuned(op) || weights.rank() != 4) return std::nullopt;
  // Until inference has seen the channels, the groups may not fit the weights.
  if (op.shape(0).rank() != 4 || ConvGroups(op) == kDynamic) {
    return std::nullopt;
  }
  ConvMethod method =
      IsDepthwise(target, op) ? ConvMethod::kDepthwise : ChooseWinograd(op);
  if (method == ConvMethod::kDirect && IsFloat32(op.input(1)) &&
      StoresAsHalf(target, op.input(1))) {
    method = ConvMethod::kDirectHalf;
  }
  const Packing packing = PackingFor(target, op, method);
  return IsFloat32(op.input(1)) && method != ConvMethod::kDirectHalf
             ? WithoutSubnormals(packing)
             : packing;
}

Convolution ReadConvolution(Planner& planner, const OpView& op) {
  const Node& node = op.node();
  const PackedWeights* prepacked = planner.Prepacked(node);
  const ConvMethod method =
      prepacked != nullptr ? static_cast<ConvMethod>(prepacked->variant)
      : IsDepthwise(planner.target(), op) ? ConvMethod::kDepthwise
                                          : ConvMethod::kDirect;
  Convolution conv = {
      .input = node.inputs[0],
      .batch = op.shape(0)[0],
      .channels = op.shape(0).back(),
      .filters = op.shape(1)[0],
      .groups = ConvGroups(op),
      .window = *ConvWindow(op),
      .method = method,
      .coding = method == ConvMethod::kDirectHalf
                    ? Coding()
                    : CodingOfFilters(op.input(1)),
      .weights =
          planner.ReadPacked(node, PackingFor(planner.target(), op, method)),
      .epilogue = {.output = node.outputs[0],
                   .columns = op.shape(1)[0],
                   .bias = planner.ReadDense(node.inputs[2]),
                   .bounds = BoundsOf(AttrsOf<ConvAttrs>(node).activation)}};
  Extend(planner, conv.epilogue);
  return conv;
}

// The depthwise convolution that alone reads this one's result, if that result
// would not fit the cache.
const Node* DepthwiseToFuse(Planner& planner, const Convolution& conv) {
  const TensorView& result = planner.stage().View(conv.epilogue.output);
  const Node* reader = planner.stage().SoleReader(conv.epilogue.output);
  if (reader == nullptr || conv.groups != 1 ||
      !conv.epilogue.addend.is_null() ||
      std::cmp_less(result.bytes(), planner.target().l2_bytes) ||
      result.shape != Shape{conv.batch, conv.window.y.output,
                            conv.window.x.output, conv.filters} ||
      (reader->type() != OH_NN_OPS_CONV2D &&
       reader->type() != OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE)) {
    return nullptr;
  }
  const PackedWeights* weights = planner.Prepacked(*reader);
  const bool depthwise =
      weights != nullptr &&
      static_cast<ConvMethod>(weights->variant) == ConvMethod::kDepthwise;
  return depthwise && planner.IsReady(reader->inputs[2]) ? reader : nullptr;
}

bool LowerConv(Planner& planner, const OpView& op) {
  if (!IsTuned(op)) return false;
  const Convolution conv = ReadConvolution(planner, op);
  const ConvMethod method = conv.method;
  if (method == ConvMethod::kDepthwise) {
    LowerDepthwise(planner, conv);
  } else if (method == ConvMethod::kWinograd2 ||
             method == ConvMethod::kWinograd4) {
    LowerWinograd(planner, conv);
  } else if (const Node* depthwise = DepthwiseToFuse(planner, conv)) {
    planner.Absorb(*depthwise);
    LowerDirectAndDepthwise(
        planner, conv,
        ReadConvolution(planner, planner.stage().Bind(*depthwise).view()));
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
