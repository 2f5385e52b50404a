// Where the time of a run goes, for `nnrt bench --profile` and `--trace`.
#ifndef NNRT_TOOLS_NNRT_PROFILE_H_
#define NNRT_TOOLS_NNRT_PROFILE_H_

#include <chrono>
#include <string>
#include <vector>

#include "device/hal/profile.h"
#include "frameworks/runtime/compiled_model.h"

namespace nnrt::cli {

struct RecordedRun {
  std::chrono::steady_clock::time_point start;
  std::chrono::steady_clock::time_point end;
  Profile entries;
};

// The entries with one node, kernel and output shape, as means over the runs.
struct ProfileRow {
  ProfileEntry first;
  double calls = 0;
  double flops = 0;
  double ms = 0;

  double gflops() const { return ms > 0 ? flops / ms / 1e6 : 0; }
};

struct ProfileReport {
  size_t runs = 0;
  double run_ms = 0;
  // What no row accounts for.
  double other_ms = 0;
  // The slowest first.
  std::vector<ProfileRow> rows;
};

// Records from one to `max_runs` runs: fewer, if their entries are very many.
absl::StatusOr<std::vector<RecordedRun>> RecordRuns(
    Runner& runner, absl::Span<const TensorView> inputs, size_t max_runs);

ProfileReport Summarize(const std::vector<RecordedRun>& runs);

// The entry's operator, or "Copy" where an input or a constant is an output.
const char* OperatorName(const ProfileEntry& entry);

void PrintProfile(const ProfileReport& report);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_PROFILE_H_
