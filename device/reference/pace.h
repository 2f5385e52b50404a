#ifndef NNRT_DEVICE_REFERENCE_PACE_H_
#define NNRT_DEVICE_REFERENCE_PACE_H_

#include <algorithm>
#include <cstdint>

#include "absl/types/span.h"
#include "device/reference/kernel.h"

namespace nnrt::reference {

// CheckStop for a loop whose turns are too short to read the clock in each.
class Pace {
 public:
  static constexpr int64_t kStepsPerCheck = 1 << 16;

  explicit Pace(const KernelContext& op) : op_(op) {}

  // Counts work on `steps` elements.
  absl::Status Step(int64_t steps = 1) {
    if ((left_ -= steps) > 0) return absl::OkStatus();
    left_ = kStepsPerCheck;
    return op_.CheckStop();
  }

 private:
  const KernelContext& op_;
  int64_t left_ = kStepsPerCheck;
};

// Moves the `count` first of `items` to its front, in order. It is
// std::partial_sort, but a run can stop it.
template <typename T, typename Precedes>
absl::Status SortFirst(absl::Span<T> items, size_t count,
                       const Precedes& precedes, Pace& pace) {
  T* const heap = items.data();
  if (std::ssize(items) <= Pace::kStepsPerCheck) {
    if (count == items.size()) {
      std::sort(heap, items.end(), precedes);
    } else {
      std::partial_sort(heap, heap + count, items.end(), precedes);
    }
    return pace.Step(std::ssize(items));
  }
  for (size_t i = 0; i < items.size() && count > 0; ++i) {
    NNRT_RETURN_IF_ERROR(pace.Step());
    if (i >= count) {
      if (!precedes(items[i], *heap)) continue;
      std::pop_heap(heap, heap + count, precedes);
      std::swap(heap[count - 1], items[i]);
    }
    std::push_heap(heap, heap + std::min(i + 1, count), precedes);
  }
  for (; count > 1; --count) {
    NNRT_RETURN_IF_ERROR(pace.Step());
    std::pop_heap(heap, heap + count, precedes);
  }
  return absl::OkStatus();
}

}  // namespace nnrt::reference

#endif  // NNRT_DEVICE_REFERENCE_PACE_H_
