#include "tools/nnrt/reports.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <memory>

namespace nnrt::cli {

std::vector<InputReport> DescribeInputs(const Session& session,
                                        const Feed& feed,
                                        const std::vector<Tensor>& values) {
  std::vector<InputReport> reports;
  for (size_t i = 0; i < values.size(); ++i) {
    reports.push_back(
        {session.model->inputs()[i].name, values[i].type, values[i].shape});
    if (!feed.files.empty()) reports.back().file = feed.files[i].path;
  }
  return reports;
}

OutputReport DescribeOutput(const std::string& name, const TensorView& value) {
  constexpr int64_t kFirstValues = 8;
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const int64_t count = value.size();
  const int64_t shown = std::min(count, kFirstValues);
  const auto first =
      std::make_shared<std::vector<std::byte>>(value.At(0), value.At(shown));
  OutputReport report = {
      .name = name,
      .type = value.type,
      .shape = value.shape,
      .first_values = {.type = value.type,
                       .shape = {shown},
                       .data = Buffer(first, first->data(), first->size())},
      .min = kInfinity,
      .max = -kInfinity};
  bool undefined = count == 0;
  for (int64_t i = 0; i < count; ++i) {
    const double element = value.Real(i);
    undefined |= std::isnan(element);
    report.min = std::min(report.min, element);
    report.max = std::max(report.max, element);
    report.mean += element / count;
  }
  if (undefined) report.min = report.max = report.mean = NAN;
  return report;
}

}  // namespace nnrt::cli
