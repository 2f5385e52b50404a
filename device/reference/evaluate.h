// Runs single nodes on the reference kernels.
#ifndef NNRT_DEVICE_REFERENCE_EVALUATE_H_
#define NNRT_DEVICE_REFERENCE_EVALUATE_H_

#include <vector>

#include "device/reference/kernel.h"

namespace nnrt::reference {

// Null if the operator has none.
const Kernel* FindKernel(const Node& node);

// Device::QuerySupport for a device that runs every reference kernel.
std::vector<absl::Status> SupportOfKernels(const Graph& graph);

// Computes an inferred node whose outputs are static and have their memory.
// Errors name the node.
absl::Status Compute(const OpView& op, Environment& environment);

// The Evaluator of ops/inference.h.
absl::Status EvaluateConstant(const OpView& op);

// Infers and computes a node whose inputs are all known. The outputs are put in
// `results`, and `op` shows them.
absl::Status InferAndCompute(const OpView& op, absl::Span<OutputBuffer> results,
                             Environment& environment);

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_EVALUATE_H_
