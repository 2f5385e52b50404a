#include "tools/nnrt/profile.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "absl/strings/str_format.h"
#include "tools/nnrt/console.h"

namespace nnrt::cli {

namespace {

template <typename Interval>
double Milliseconds(const Interval& interval) {
  return std::chrono::duration<double, std::milli>(interval.end -
                                                   interval.start)
      .count();
}

void SortByTime(std::vector<ProfileRow>& rows) {
  std::stable_sort(
      rows.begin(), rows.end(),
      [](const ProfileRow& a, const ProfileRow& b) { return a.ms > b.ms; });
}

std::vector<ProfileRow> SumByKernel(const std::vector<ProfileRow>& rows) {
  std::vector<ProfileRow> sums;
  std::map<absl::string_view, size_t> places;
  for (const ProfileRow& row : rows) {
    const auto [place, is_new] = places.emplace(row.first.kernel, sums.size());
    ProfileRow& sum =
        is_new ? sums.emplace_back(ProfileRow{row.first}) : sums[place->second];
    sum.calls += row.calls;
    sum.flops += row.flops;
    sum.ms += row.ms;
  }
  SortByTime(sums);
  return sums;
}

}  // namespace

absl::StatusOr<std::vector<RecordedRun>> RecordRuns(
    Runner& runner, absl::Span<const TensorView> inputs, size_t max_runs) {
  // A loop adds entries in every iteration.
  constexpr size_t kEnoughEntries = 20'000;
  std::vector<OutputBuffer> results(runner.model().outputs().size());
  // Allocates the results, which no recorded run should pay for.
  NNRT_RETURN_IF_ERROR(runner.Run(inputs, absl::MakeSpan(results)));
  std::vector<RecordedRun> runs;
  Profile entries;
  for (size_t total = 0; runs.size() < max_runs && total < kEnoughEntries;
       total += entries.size()) {
    entries.clear();
    runner.RecordInto(&entries);
    const auto start = std::chrono::steady_clock::now();
    const absl::Status status = runner.Run(inputs, absl::MakeSpan(results));
    const auto end = std::chrono::steady_clock::now();
    runner.RecordInto(nullptr);
    NNRT_RETURN_IF_ERROR(status);
    runs.push_back({start, end, entries});
  }
  return runs;
}

ProfileReport Summarize(const std::vector<RecordedRun>& runs) {
  ProfileReport report = {.runs = runs.size()};
  std::map<std::tuple<const Node*, absl::string_view, std::string>, size_t>
      places;
  for (const RecordedRun& run : runs) {
    report.run_ms += Milliseconds(run);
    for (const ProfileEntry& entry : run.entries) {
      const auto [place, is_new] = places.try_emplace(
          {entry.node, entry.kernel, entry.output.ToString()},
          report.rows.size());
      if (is_new) report.rows.push_back({entry});
      ProfileRow& row = report.rows[place->second];
      row.calls += 1;
      row.flops += entry.flops;
      row.ms += Milliseconds(entry);
    }
  }
  const auto count = static_cast<double>(runs.size());
  report.other_ms = report.run_ms /= count;
  for (ProfileRow& row : report.rows) {
    row.calls /= count;
    row.flops /= count;
    row.ms /= count;
    report.other_ms -= row.ms;
  }
  SortByTime(report.rows);
  return report;
}

const char* OperatorName(const ProfileEntry& entry) {
  return entry.node == nullptr ? "Copy" : entry.node->op->name();
}

void PrintProfile(const ProfileReport& report) {
  const auto print = [](const auto&... cells) {
    std::string line =
        absl::StrFormat("%10s%8s%9s%7s  %-24s %-20s %s", cells...);
    line.erase(line.find_last_not_of(' ') + 1);
    PrintLine(line);
  };
  const auto print_row = [&](const ProfileRow& row, absl::string_view kernel,
                             absl::string_view output, absl::string_view node) {
    print(absl::StrFormat("%.3f", row.ms),
          absl::StrFormat("%.1f%%", 100 * row.ms / report.run_ms),
          row.flops > 0 ? absl::StrFormat("%.1f", row.gflops()) : "",
          row.calls > 0 ? absl::StrCat(row.calls) : "", kernel, output, node);
  };
  PrintLine("\nBy node, the mean of ", report.runs, " run(s):");
  print("ms", "share", "GFLOP/s", "calls", "kernel", "output", "node");
  for (const ProfileRow& row : report.rows) {
    const ProfileEntry& entry = row.first;
    print_row(
        row, entry.kernel, entry.output.ToString(),
        entry.node == nullptr ? OperatorName(entry) : entry.node->Label());
  }
  PrintLine("\nBy kernel:");
  print("ms", "share", "GFLOP/s", "calls", "kernel", "", "");
  for (const ProfileRow& row : SumByKernel(report.rows)) {
    print_row(row, row.first.kernel, "", "");
  }
  print_row({.ms = report.other_ms}, "(outside kernels)", "", "");
}

}  // namespace nnrt::cli
