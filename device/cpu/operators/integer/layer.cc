#include "device/cpu/operators/integer/layer.h"

#include <utility>

#include "ops/nn/conv.h"

namespace nnrt::cpu {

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
  return prepacked != nullptr ? static_cast<Words>(prepacked->variant)
                              : ChooseWords(weights, nullptr);
}

bool KnowsGroups(const OpView& op) {
  return !IsConv(op) || (op.shape(0).rank() == 4 && ConvGroups(op) != kDynamic);
}

PackedWords WordsOf(const OpView& op, const ByteMatrix& weights, Words form) {
  const int64_t groups = GroupsOf(op);
  if (!IsConv(op)) return {weights, groups, form};
  const Shape& filters = op.shape(1);
  const int64_t lanes = BestIntegerKernels().lanes;
  // Groups that would leave most lanes idle are one product with zeros.
  const bool joins = weights.columns <= 2 * lanes &&
                     weights.columns / groups < lanes &&
                     weights.depth * groups <= kMaxIntegerDepth / 4;
  if (groups > 1 && !joins) return {weights, groups, form};
  const int64_t line = filters[2] * filters[3] * groups;
  const std::vector<int64_t>& dilations =
      AttrsOf<ConvAttrs>(op.node()).dilations;
  const bool pads =
      IntegerProduct::MayReadWindows(
          {weights, 1, form}, dilations.empty() ? 1 : dilations.back()) &&
      filters[1] > 1 && line >= 3 && line % kWordBytes != 0;
  if (groups == 1 && !pads) return {weights, groups, form};
  return {
      weights,
      {filters[1], filters[2], groups, pads ? RoundUp(line, kWordBytes) : line},
      form};
}

Packing ProductPacking(const OpView& op, const ByteMatrix& weights) {
  return WordsOf(op, weights, ChooseWords(weights, op.input(1).data)).packing();
}

IntegerProduct MakeProduct(Planner& planner, const OpView& op,
                           const PackedWords& b) {
  const int64_t rows = op.output().size() / (b.columns() * b.groups());
  return IsConv(op)
             ? IntegerProduct(planner, b, *ConvWindow(op), rows, op.shape(0)[3])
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
  packing.details.push_back(WordsOf(op, weights, Words::kQuads).depth());
  return packing;
}

}  // namespace nnrt::cpu
