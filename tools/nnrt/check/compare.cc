#include "tools/nnrt/check/compare.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <vector>

#include "absl/strings/str_format.h"
#include "tools/nnrt/io/array.h"

namespace nnrt::cli {

namespace {

// Zeros are left out, and a few huge values, such as a mask's, do not count.
double MedianSize(const TensorView& view) {
  std::vector<double> sizes;
  for (int64_t i = 0, count = view.size(); i < count; ++i) {
    const double size = std::abs(view.Real(i));
    if (size > 0 && std::isfinite(size)) sizes.push_back(size);
  }
  if (sizes.empty()) return 0;
  const auto median = sizes.begin() + (std::ssize(sizes) - 1) / 2;
  std::nth_element(sizes.begin(), median, sizes.end());
  return *median;
}

double Distance(long double a, long double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isfinite(a) && std::isfinite(b)
             ? static_cast<double>(std::abs(a - b))
             : INFINITY;
}

std::string IndexText(const Shape& shape, int64_t offset) {
  Dims index(shape.rank());
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    index[axis] = offset % shape[axis];
    offset /= shape[axis];
  }
  return ToString(index);
}

// With the digits that tell neighbouring floats apart.
std::string FullText(const TensorView& view, int64_t index) {
  if (!IsFloat(view.type)) return ElementText(view, index);
  return absl::StrFormat("%.*g", view.type == DataType::kFloat64 ? 17 : 9,
                         view.Real(index));
}

}  // namespace

absl::StatusOr<double> Compare(const TensorView& found,
                               const TensorView& expected,
                               const Tolerance& tolerance) {
  if (found.type != expected.type || found.shape != expected.shape) {
    return InvalidError("expected ", expected.ToString(), ", found ",
                        found.ToString());
  }
  if (std::memcmp(found.data, expected.data, expected.bytes()) == 0) return 0;

  const bool is_float = IsFloat(expected.type);
  const double least_size =
      is_float && tolerance.sums ? MedianSize(expected) : 0;
  const double steps =
      tolerance.allows_one_step && expected.quantization != nullptr ? 1 : 0;
  const int64_t count = expected.size();
  int64_t differing = 0;
  int64_t first = 0;
  int64_t worst = 0;
  double largest = 0;
  for (int64_t i = 0; i < count; ++i) {
    const long double wanted = ExactElement(expected, i);
    const double error = Distance(ExactElement(found, i), wanted);
    if (error > largest) {
      largest = error;
      worst = i;
    }
    const double size = std::max<double>(least_size, std::abs(wanted));
    const double bound =
        is_float ? std::max(tolerance.absolute, tolerance.relative * size)
                 : steps;
    if ((error > bound || std::isinf(error)) && differing++ == 0) first = i;
  }
  if (differing == 0) return largest;
  return InvalidError("at ", IndexText(expected.shape, first), " expected ",
                      FullText(expected, first), ", found ",
                      FullText(found, first), "; ", differing, " of ", count,
                      " differ; largest error ", largest, " at ",
                      IndexText(expected.shape, worst));
}

}  // namespace nnrt::cli
