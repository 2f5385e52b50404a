#ifndef NNRT_DEVICE_REFERENCE_DOMAIN_H_
#define NNRT_DEVICE_REFERENCE_DOMAIN_H_

#include "device/reference/kernel.h"

namespace nnrt::reference {

// Converts the operands to the kernel's domain, runs it, and converts back.
absl::Status RunInDomain(const Kernel& kernel, const KernelContext& op);

// Between a tensor and float or double elements, by its quantisation entries if
// it has any. `axis` is the one that per-channel entries follow.
template <typename Real>
void Dequantize(const TensorView& from, int axis, Real* to);
template <typename Real>
void Quantize(const Real* from, int axis, const TensorView& to);

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_DOMAIN_H_
