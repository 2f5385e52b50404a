#include "ops/effort.h"

#include "ops/cost.h"
#include "ops/extension_types.h"
#include "ops/op_builder.h"

namespace nnrt {

double Effort(const OpView& op) {
  const auto size = [](const TensorView& tensor) {
    return static_cast<double>(tensor.size());
  };
  const Signature& signature = SignatureOf(op.node());
  double elements = 0;
  for (int i = 0; i < op.num_outputs(); ++i) elements += size(op.output(i));
  if (signature.Has(kReadsOnlyShapes)) return elements;
  // Of its first input, such a node reads no more than it writes.
  const bool picks =
      (signature.Has(kSelects) || signature.type == OH_NN_OPS_GATHER) &&
      op.input(0).quantization == nullptr;
  for (int i = picks ? 1 : 0; i < op.num_inputs(); ++i) {
    if (op.has_input(i)) elements += size(op.input(i));
  }
  switch (signature.type) {
    case OH_NN_OPS_CONV2D_TRANSPOSE:  // Each output tries every tap.
      return elements +
             size(op.output()) * static_cast<double>(op.shape(1).Product(1, 4));
    case OH_NN_OPS_AVG_POOL:
    case OH_NN_OPS_DETECTION_POST_PROCESS:
    case OH_NN_OPS_LSTM:
    case OH_NN_OPS_MAX_POOL:
    case kOpDeterminant:
    case kOpLinearAttention:
    case kOpPoolND:
    case kOpRecurrence:
      return elements * elements;
    case kOpRoiAlign:  // The boxes' values may ask for this many samples.
      return elements + size(op.output()) * (1 << 20);
    default:
      return elements + Flops(op);
  }
}

}  // namespace nnrt
