#include "tools/nnrt/top_classes.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace nnrt::cli {

namespace {

bool RanksBefore(const ClassScore& a, const ClassScore& b) {
  const auto key = [](const ClassScore& entry) {
    const bool nan = std::isnan(entry.score);
    return std::tuple(nan, nan ? 0 : -entry.score, entry.index);
  };
  return key(a) < key(b);
}

// The best score comes first.
void ApplySoftmax(std::vector<ClassScore>& row) {
  const double best = row.front().score;
  double total = 0;
  for (ClassScore& entry : row) {
    total += entry.score = std::exp(entry.score - best);
  }
  for (ClassScore& entry : row) entry.score /= total;
}

}  // namespace

int64_t ClassCount(const Shape& shape) {
  const auto last = std::find_if(shape.dims().rbegin(), shape.dims().rend(),
                                 [](int64_t dim) { return dim != 1; });
  return last == shape.dims().rend() ? 1 : *last;
}

std::vector<std::vector<ClassScore>> TopClasses(
    const TensorView& scores, int64_t count, bool softmax,
    const std::vector<std::string>& labels) {
  const int64_t classes = ClassCount(scores.shape);
  std::vector<std::vector<ClassScore>> rows;
  std::vector<ClassScore> row;
  for (int64_t start = 0; start < scores.size(); start += classes) {
    row.clear();
    for (int64_t i = 0; i < classes; ++i) {
      double score = scores.Real(start + i);
      if (const Quantization* entries = scores.quantization) {
        score = (score - entries->zero_points[0]) * entries->scales[0];
      }
      row.push_back({i, score});
    }
    const auto end = row.begin() + std::min(count, classes);
    std::partial_sort(row.begin(), end, row.end(), RanksBefore);
    if (softmax) ApplySoftmax(row);
    for (ClassScore& entry : rows.emplace_back(row.begin(), end)) {
      if (!labels.empty()) entry.label = labels[entry.index];
    }
  }
  return rows;
}

}  // namespace nnrt::cli
