#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <new>
#include <utility>

#include "tools/nnrt/check/cases.h"
#include "tools/nnrt/check/results.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/io/report_file.h"
#include "tools/nnrt/json.h"

namespace nnrt::cli {

namespace {

// On standard error while it lives, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar(size_t done, size_t total) {
    constexpr size_t kWidth = 30;
    if (!shown_) return;
    const std::string bar(done * kWidth / total, '#');
    std::fflush(stdout);
    std::fprintf(stderr, "\r[%-*s] %zu/%zu", static_cast<int>(kWidth),
                 bar.c_str(), done, total);
  }
  ~ProgressBar() {
    if (shown_) std::fputs("\r\033[K", stderr);
  }

 private:
  static bool CanShow() {
    const char* terminal = std::getenv("TERM");
    return isatty(STDERR_FILENO) != 0 &&
           absl::NullSafeStringView(terminal) != "dumb";
  }

  const bool shown_ = CanShow();
};

CaseResult RunCase(const Case& source, Trial& trial) {
  const auto start = std::chrono::steady_clock::now();
  Verdict verdict;
  try {
    verdict = source.run(trial);
  } catch (const std::bad_alloc&) {
    verdict = absl::ResourceExhaustedError("out of memory");
  }
  const std::chrono::duration<double> time =
      std::chrono::steady_clock::now() - start;
  const Outcome outcome = verdict.ok() ? Outcome::kPassed
                          : absl::IsUnimplemented(verdict.status())
                              ? Outcome::kUnsupported
                              : Outcome::kFailed;
  return {source.path, source.name, outcome,
          verdict.value_or(std::string(verdict.status().message())),
          time.count()};
}

// An unwritable report should not wait for a long run to be noticed.
absl::Status PrepareReport(const std::string& path,
                           const std::vector<Case>& cases) {
  for (const Case& source : cases) {
    NNRT_RETURN_IF_ERROR(CheckDistinct(path, source.path));
  }
  return WriteReport(path, "");
}

}  // namespace

absl::Status CheckCommand(const Options& options) {
  const CheckOptions& wanted = options.check;
  NNRT_ASSIGN_OR_RETURN(const RegisteredDevice* device,
                        ChooseDevice(options.model));
  NNRT_ASSIGN_OR_RETURN(const std::vector<Case> cases,
                        FindCases(options.model.files, wanted.filters));
  if (wanted.junit) NNRT_RETURN_IF_ERROR(PrepareReport(*wanted.junit, cases));

  Trial trial(*device, options);
  CheckReport report = {device->info.short_name};
  for (const Case& source : cases) {
    {
      const ProgressBar bar(report.results.size(), cases.size());
      report.results.push_back(RunCase(source, trial));
    }
    const CaseResult& result = report.results.back();
    if (options.json ||
        (result.outcome == Outcome::kPassed && !wanted.verbose)) {
      continue;
    }
    PrintLine(OutcomeName(result.outcome), ": ",
              CaseTitle(result.path, result.name), "\n  ",
              Printable(result.message));
  }
  if (trial.judged_itself()) {
    Note(
        "cases with no expected values compared the reference device with "
        "itself, which shows only that they run");
  }
  if (wanted.junit) {
    NNRT_RETURN_IF_ERROR(WriteReport(*wanted.junit, ToJunit(report)));
  }
  const size_t failed = report.Count(Outcome::kFailed);
  PrintLine(options.json ? ToJson(report)
                         : absl::StrCat(report.Count(Outcome::kPassed),
                                        " passed, ", failed, " failed, ",
                                        report.Count(Outcome::kUnsupported),
                                        " unsupported"));
  return failed == 0 ? absl::OkStatus() : ReportedFailure();
}

}  // namespace nnrt::cli
