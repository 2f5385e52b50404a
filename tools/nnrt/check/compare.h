#ifndef NNRT_TOOLS_NNRT_CHECK_COMPARE_H_
#define NNRT_TOOLS_NNRT_CHECK_COMPARE_H_

#include "graph/tensor.h"

namespace nnrt::cli {

// A float passes within either bound. NaN equals NaN, and an infinity only
// itself. Integers must be equal.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  // For sums, whose rounding errors do not shrink when their terms cancel: the
  // relative bound takes each element to be at least of the tensor's median
  // size.
  bool sums = false;
  // A quantised value may round the other way.
  bool allows_one_step = false;
};

// The largest error. A mismatch fails with the first differing index, both
// values there, and the largest error.
absl::StatusOr<double> Compare(const TensorView& found,
                               const TensorView& expected,
                               const Tolerance& tolerance);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_CHECK_COMPARE_H_
