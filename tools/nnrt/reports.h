// What the subcommands find, for text and JSON alike.
#ifndef NNRT_TOOLS_NNRT_REPORTS_H_
#define NNRT_TOOLS_NNRT_REPORTS_H_

#include <optional>
#include <string>
#include <vector>

#include "tools/nnrt/inputs/feeds.h"
#include "tools/nnrt/profile.h"
#include "tools/nnrt/session.h"

namespace nnrt::cli {

struct InputReport {
  std::string name;
  DataType type = DataType::kUnknown;
  Shape shape;
  std::optional<std::string> file;  // None for random values.
};

struct ClassScore {
  int64_t index = 0;
  double score = 0;
  std::optional<std::string> label;
};

struct OutputReport {
  std::string name;
  DataType type = DataType::kUnknown;
  Shape shape;
  Tensor first_values;
  // NaN if the output is empty or holds a NaN.
  double min = 0;
  double max = 0;
  double mean = 0;
  // The best classes of each row, if they were asked for.
  std::vector<std::vector<ClassScore>> top;
  std::optional<std::string> file;
};

struct RunReport {
  std::vector<InputReport> inputs;
  std::vector<OutputReport> outputs;
};

struct BenchReport {
  std::vector<InputReport> inputs;
  std::optional<int> threads;
  int64_t lengths = 1;
  size_t runs = 0;
  double load_ms = 0;
  double first_run_ms = 0;
  double min_ms = 0;
  double median_ms = 0;
  double p90_ms = 0;
  double mean_ms = 0;
  int64_t peak_memory_bytes = 0;
  std::optional<ProfileReport> profile;
};

struct CompileReport {
  std::string file;
  uint64_t bytes = 0;
};

std::vector<InputReport> DescribeInputs(const Session& session,
                                        const Feed& feed,
                                        const std::vector<Tensor>& values);
OutputReport DescribeOutput(const std::string& name, const TensorView& value);

// "image: FLOAT32 [1, 3]", for an InputReport or an OutputReport.
template <typename Report>
std::string Heading(const Report& report) {
  return absl::StrCat(Printable(report.name), report.name.empty() ? "" : ": ",
                      Name(report.type), " ", report.shape.ToString());
}

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_REPORTS_H_
