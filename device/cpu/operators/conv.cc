#include "device/cpu/operators/conv.h"

#include <algorithm>
#include <array>
#include <utility>

#include "device/cpu/operators/lowering.h"
#include "device/cpu/weights/narrow_filters.h"
#include "ops/elementwise/binary.h"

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
  if (HasFewFiltersPerChannel(op, lanes)) return true;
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

bool IsPointwise(const Window& window) {
  return std::ranges::all_of(std::array{window.y, window.x},
                             [](const WindowAxis& axis) {
                               return axis.kernel == 1 && axis.stride == 1 &&
                                      axis.input == axis.output;
                             });
}

// None unless it is a convolution with packed weights.
std::optional<ConvMethod> MethodOf(const Planner& planner, const Node& node) {
  const PackedWeights* weights = planner.Prepacked(node);
  const bool convolves = node.type() == OH_NN_OPS_CONV2D ||
                         node.type() == OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE;
  return convolves && weights != nullptr
             ? std::optional(static_cast<ConvMethod>(weights->variant))
             : std::nullopt;
}

// Goes on from a convolution to those that can be done in one pass with it.
class Fuser {
 public:
  Fuser(Planner& planner, const Convolution& first)
      : planner_(planner), last_(first) {}

  std::optional<Convolution> TakeDepthwise() {
    if (last_.groups != 1 || !last_.epilogue.addend.is_null() ||
        SkipsPadding(planner_.target(), last_)) {
      return std::nullopt;
    }
    return Take([&](ConvMethod method, const OpView& op) {
      return method == ConvMethod::kDepthwise &&
             op.shape(0).back() == op.shape(1)[0] && !IsBetterApart(op);
    });
  }

  // As long as all their weights stay in the cache.
  void TakePointwise(std::vector<Convolution>& convs) {
    const auto suits = [&](ConvMethod method, const OpView& op) {
      int64_t weights = op.input(1).size();
      for (const Convolution& conv : convs) {
        weights += conv.channels * conv.filters;
      }
      return method != ConvMethod::kDepthwise && ConvGroups(op) == 1 &&
             IsPointwise(*ConvWindow(op)) && !ExpandsForDepthwise(op) &&
             weights * int64_t{sizeof(float)} <= planner_.target().l2_bytes / 4;
    };
    while (const std::optional<Convolution> next = Take(suits)) {
      convs.push_back(*next);
    }
  }

  // A block goes line by line, so one as long as a sequence would fit no cache,
  // and leave threads idle.
  bool HasFewLines(const WindowAxis& y) const {
    return last_.batch * y.output <
           2 * int64_t{planner_.target().threads.count};
  }

 private:
  // Threads would each make the lines at the edges of their bands. That does
  // not pay if those are many, and a thread's share of all lines fits its
  // cache.
  bool IsBetterApart(const OpView& depthwise) const {
    const Target& target = planner_.target();
    const int64_t threads = target.threads.count;
    const WindowAxis y = ConvWindow(depthwise)->y;
    const int64_t repeated = (threads - last_.batch) * (y.extent() - y.stride);
    return HasFewLines(y) ||
           (repeated > last_.batch * y.input / 10 &&
            std::cmp_less(depthwise.input(0).bytes() / threads,
                          target.l2_bytes / 2));
  }

  // Such a one goes better with what follows it.
  bool ExpandsForDepthwise(const OpView& op) const {
    const Node* next = planner_.stage().SoleReader(op.node().outputs[0]);
    if (next != nullptr && UnaryFunctionOf(planner_.stage(), *next)) {
      next = planner_.stage().SoleReader(next->outputs[0]);
    }
    return op.shape(1)[0] > op.shape(1).back() && next != nullptr &&
           MethodOf(planner_, *next) == ConvMethod::kDepthwise;
  }

  // The convolution that alone reads the last one's result, if that result
  // would crowd the cache.
  std::optional<Convolution> Take(
      absl::FunctionRef<bool(ConvMethod, const OpView&)> suits) {
    Stage& stage = planner_.stage();
    const TensorView& result = stage.View(last_.epilogue.output);
    const Node* reader = stage.SoleReader(last_.epilogue.output);
    if (reader == nullptr ||
        std::cmp_less(result.bytes(), planner_.target().l2_bytes / 2) ||
        result.shape != Shape{last_.batch, last_.window.y.output,
                              last_.window.x.output, last_.filters}) {
      return std::nullopt;
    }
    const std::optional<ConvMethod> method = MethodOf(planner_, *reader);
    BoundNode bound = stage.Bind(*reader);
    if (!method || !planner_.IsReady(reader->inputs[2]) ||
        !suits(*method, bound.view())) {
      return std::nullopt;
    }
    planner_.Absorb(*reader);
    return last_ = ReadConvolution(planner_, bound.view());
  }

  Planner& planner_;
  Convolution last_;
};

bool LowerConv(Planner& planner, const OpView& op) {
  if (!IsTuned(op)) return false;
  const Convolution conv = ReadConvolution(planner, op);
  if (conv.method == ConvMethod::kWinograd2 ||
      conv.method == ConvMethod::kWinograd4) {
    LowerWinograd(planner, conv);
    return true;
  }
  if (conv.method == ConvMethod::kDirect && LowerWinogradLines(planner, conv)) {
    return true;
  }
  Fuser fuser(planner, conv);
  std::vector<Convolution> chain;
  const bool is_depthwise = conv.method == ConvMethod::kDepthwise;
  if (const auto depthwise = is_depthwise ? conv : fuser.TakeDepthwise()) {
    if (!fuser.HasFewLines(depthwise->window.y)) fuser.TakePointwise(chain);
    LowerDepthwise(planner, *depthwise,
                   is_depthwise ? LineSource() : DirectSource(planner, conv),
                   std::move(chain));
    return true;
  }
  chain = {conv};
  if (conv.groups == 1 && IsPointwise(conv.window)) fuser.TakePointwise(chain);
  if (chain.size() > 1) {
    LowerPointwise(planner, std::move(chain));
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

bool HasFewFiltersPerChannel(const OpView& op, int64_t lanes) {
  return op.shape(1).back() == 1 && ConvGroups(op) > 1 &&
         op.shape(1)[0] <= ConvGroups(op) * lanes / 2;
}

bool LowerGatedConv(Planner& planner, const OpView& mul) {
  const Node& node = mul.node();
  const int gate = mul.input(0).size() < mul.input(1).size() ? 0 : 1;
  const Shape& x = mul.shape(1 - gate);
  const Node* reader = planner.stage().SoleReader(node.outputs[0]);
  if (reader == nullptr || MethodOf(planner, *reader) != ConvMethod::kDirect ||
      reader->inputs[0] != node.outputs[0] ||
      !planner.IsReady(reader->inputs[2]) ||
      AttrsOf<ArithmeticAttrs>(node).activation != Fuse::kNone ||
      x.rank() != 4 || mul.shape(gate) != Shape{x[0], 1, 1, x[3]} ||
      !planner.Peek(node.inputs[1 - gate]).IsDense()) {
    return false;
  }
  BoundNode bound = planner.stage().Bind(*reader);
  const OpView& op = bound.view();
  // One that widens the image goes better with what follows it.
  const int64_t filters = op.shape(1)[0];
  if (!IsFloat32(op.input(1)) || ConvGroups(op) != 1 ||
      !IsPointwise(*ConvWindow(op)) || filters > x[3] ||
      x[1] * x[2] < 2 * filters) {
    return false;
  }
  planner.Absorb(*reader);
  Convolution conv = ReadConvolution(planner, op);
  conv.input = node.inputs[1 - gate];
  LowerGated(planner, conv, planner.ReadDense(node.inputs[gate]));
  return true;
}

Lowerings ConvLowerings() { return kLowerings; }

}  // namespace nnrt::cpu
