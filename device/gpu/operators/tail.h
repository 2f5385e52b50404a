#ifndef NNRT_DEVICE_GPU_OPERATORS_TAIL_H_
#define NNRT_DEVICE_GPU_OPERATORS_TAIL_H_

#include "absl/container/inlined_vector.h"
#include "device/gpu/planner.h"
#include "ops/signature.h"

namespace nnrt::gpu {

// The functions that a launch applies to each element of its result, and where
// it then writes that. Operands have the result's shape.
struct Tail {
  struct Link {
    // With kSwapped, perhaps.
    int32_t function;
    // Its position in `operands`, or else `number` is the second argument.
    int32_t operand = -1;
    float number = 0;
    float parameter = 0;
  };

  bool fits() const {
    return links.size() <= kSteps && operands.size() <= kSlots - kFirstTailSlot;
  }

  void Add(int32_t function, float number = 0, float parameter = 0) {
    links.push_back({function, -1, number, parameter});
  }
  void Add(int32_t function, const Strided& operand, float parameter = 0) {
    links.push_back(
        {function, static_cast<int32_t>(operands.size()), 0, parameter});
    operands.push_back(operand);
  }
  void Activate(Fuse fuse) {
    if (fuse != Fuse::kNone) Add(kLarger, 0);
    if (fuse == Fuse::kRelu6) Add(kSmaller, 6);
  }

  absl::InlinedVector<Link, kSteps> links;
  absl::InlinedVector<Strided, 2> operands;
  Strided result;
};

}  // namespace nnrt::gpu

#endif  // NNRT_DEVICE_GPU_OPERATORS_TAIL_H_
