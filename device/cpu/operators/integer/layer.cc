#include "device/cpu/operators/integer/layer.h"

#include <utility>

#include "ops/nn/conv.h"

namespace nnrt::cpu {

bool IsConv(const OpView& op) {
  const OpType type = op.node().type();
  return type == OH_NN_OPS_CONV2D ||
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

}  // namespace nnrt::cpu
