#include "device/cpu/operators/integer/layer.h"

#include <utility>

#include "ops/nn/conv.h"

namespace nnrt::cpu {

namespace {

// A packing's variant is its form, and this much for each pixel but the first.
constexpr int32_t kPerPixel = 16;

int64_t LastOf(const std::vector<int64_t>& list) {
  return list.empty() ? 1 : list.back();
}

// Groups that would leave most lanes idle are one product with zeros.
bool IsOneProduct(const OpView& op, const ByteMatrix& weights) {
  const int64_t groups = ConvGroups(op);
  const int64_t lanes = BestIntegerKernels().lanes;
  return groups == 1 ||
         (weights.columns <= 2 * lanes && weights.columns / groups < lanes &&
          weights.depth * groups <= kMaxIntegerDepth / 4);
}

}  // namespace

bool IsConv(const OpView& op) {
  const OpType type = op.node().type();
  return type == OH_NN_OPS_CONV2D || type == OH_NN_OPS_CONV2D_TRANSPOSE ||
         type == OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE || type == kOpConvInteger;
}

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

int64_t GroupsOf(const OpView& op) { return IsConv(op) ? ConvGroups(op) : 1; }

Words FormOf(const Planner& planner, const OpView& op,
             const ByteMatrix& weights) {
  const PackedWeights* prepacked = planner.Prepacked(op.node());
  return prepacked != nullptr
             ? static_cast<Words>(prepacked->variant % kPerPixel)
             : ChooseWords(weights, nullptr);
}

bool KnowsGroups(const OpView& op) {
  return !IsConv(op) || (op.shape(0).rank() == 4 && ConvGroups(op) != kDynamic);
}

int64_t PixelsOf(const Planner& planner, const OpView& op) {
  const PackedWeights* prepacked = planner.Prepacked(op.node());
  return prepacked != nullptr ? prepacked->variant / kPerPixel + 1 : 1;
}

int64_t ChoosePixels(const OpView& op, const ByteMatrix& weights) {
  if (!IsConv(op) || !IsOneProduct(op, weights)) return 1;
  const absl::StatusOr<Window> window = ConvWindow(op);
  if (!window.ok() || window->x.output <= 0 || window->x.dilation != 1) {
    return 1;
  }
  const WindowAxis& x = window->x;
  // In elements of the depth, of which finishing a row costs about so many.
  constexpr int64_t kFinish = 24;
  const int64_t tap = weights.depth / x.kernel * ConvGroups(op);
  int64_t best = 1;
  int64_t least = (x.kernel * tap + kFinish) * 4 / 5;
  for (int64_t pixels = 2;
       pixels * weights.columns <= BestIntegerKernels().lanes; ++pixels) {
    const int64_t depth = (x.kernel + (pixels - 1) * x.stride) * tap;
    if (x.output % pixels == 0 && depth <= kMaxIntegerDepth / 4 &&
        (depth + kFinish) / pixels < least) {
      best = pixels;
      least = (depth + kFinish) / pixels;
    }
  }
  return best;
}

PackedWords WordsOf(const OpView& op, const ByteMatrix& weights, Words form,
                    int64_t pixels) {
  const int64_t groups = GroupsOf(op);
  if (!IsConv(op) || !IsOneProduct(op, weights)) return {weights, groups, form};
  const Shape& filters = op.shape(1);
  const auto& attrs = AttrsOf<ConvAttrs>(op.node());
  const int64_t stride = LastOf(attrs.strides);
  const int64_t line =
      (filters[2] + (pixels - 1) * stride) * filters[3] * groups;
  const bool pads = IntegerProduct::MayReadWindows({weights, 1, form},
                                                   LastOf(attrs.dilations)) &&
                    filters[1] > 1 && line >= 3 && line % kWordBytes != 0;
  if (groups == 1 && !pads && pixels == 1) return {weights, groups, form};
  return {weights,
          {filters[1], filters[2], groups,
           pads ? RoundUp(line, kWordBytes) : line, pixels, stride},
          form};
}

Packing ProductPacking(const OpView& op, const ByteMatrix& weights,
                       int64_t pixels) {
  Packing packing =
      WordsOf(op, weights, ChooseWords(weights, op.input(1).data), pixels)
          .packing();
  packing.variant += kPerPixel * static_cast<int32_t>(pixels - 1);
  return packing;
}

IntegerProduct MakeProduct(Planner& planner, const OpView& op,
                           const PackedWords& b) {
  const int64_t rows = op.output().size() / (b.columns() * b.groups());
  if (!IsConv(op)) return {planner, b, rows};
  Window window = *ConvWindow(op);
  WindowAxis& x = window.x;
  x.kernel += (b.pixels() - 1) * x.stride;
  x.stride *= b.pixels();
  x.output /= b.pixels();
  return {planner, b, window, rows, op.shape(0)[3]};
}

const char* KernelName(const OpView& op) {
  return IsConv(op) ? "integer conv" : "integer gemm";
}

Packing WithDetails(Packing packing, const OpView& op,
                    const ByteMatrix& weights) {
  packing.details.assign(weights.zero_points.begin(),
                         weights.zero_points.end());
  packing.details.push_back(GroupsOf(op));
  packing.details.push_back(WordsOf(op, weights, Words::kQuads).depth());
  return packing;
}

}  // namespace nnrt::cpu
