#include "ops/cost.h"

#include "ops/elementwise/quantize.h"
#include "ops/nn/matmul.h"

namespace nnrt {

double Flops(const OpView& op) {
  const auto dot_products = [](const TensorView& results, int64_t depth) {
    return 2 * static_cast<double>(results.size()) * static_cast<double>(depth);
  };
  switch (op.node().type()) {
    case OH_NN_OPS_CONV2D:
    case OH_NN_OPS_DEPTHWISE_CONV2D_NATIVE:
    case OH_NN_OPS_FULL_CONNECTION:
    case kOpConvInteger:
      return dot_products(op.output(),
                          op.shape(1).Product(1, op.shape(1).rank()));
    case OH_NN_OPS_CONV2D_TRANSPOSE:
      return dot_products(
          op.input(0),
          op.input(1).size() / std::max<int64_t>(op.shape(0).back(), 1));
    case OH_NN_OPS_MATMUL:
      return dot_products(
          op.output(), MatMulOperand(op, 0, Dims(op.shape(0).rank())).columns);
    case kOpMatMulInteger:
      return dot_products(op.output(), op.shape(1)[0]);
    case kOpBlockMatMul:
      return dot_products(op.output(), op.shape(0).back());
    case kOpCacheAttention:  // A token sees half of the new ones on average.
      return 2 * dot_products(op.output(),
                              op.shape(3)[2] + CeilDiv(op.shape(0)[1], 2));
    case kOpAttention: {
      const int64_t width = op.output().shape.back();
      const int64_t keys = op.shape(2)[op.shape(2).rank() - 2];
      return dot_products(op.output(), keys) *
             static_cast<double>(width + op.shape(0).back()) /
             static_cast<double>(std::max<int64_t>(width, 1));
    }
    default:
      return 0;
  }
}

}  // namespace nnrt
