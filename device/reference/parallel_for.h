#ifndef NNRT_DEVICE_REFERENCE_PARALLEL_FOR_H_
#define NNRT_DEVICE_REFERENCE_PARALLEL_FOR_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "device/reference/kernel.h"

namespace nnrt::reference {

// A loop over independent items, on the device's threads if it has any. It
// heeds a stop, and gives the error of the lowest item that has one.
class ParallelFor {
 public:
  // Calls at the same time differ in `part`, which may index scratch memory.
  struct Items {
    int64_t begin;
    int64_t end;
    int64_t part;
  };

  // `steps` is about how many elements the work on one item touches.
  ParallelFor(const KernelContext& op, int64_t count, double steps);

  int64_t parts() const { return parts_; }
  absl::Status Run(absl::FunctionRef<absl::Status(Items)> body) const;

 private:
  absl::Status RunPart(int64_t part,
                       absl::FunctionRef<absl::Status(Items)> body) const;

  const KernelContext& op_;
  int64_t count_;
  // The items between two looks at the clock.
  int64_t batch_;
  int64_t parts_;
};

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_PARALLEL_FOR_H_
