#include <unistd.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "tools/nnrt/check/cases.h"
#include "tools/nnrt/check/results.h"
#include "tools/nnrt/check/suite/matrix.h"
#include "tools/nnrt/check/suite/supervisor.h"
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

// Each case is shown as soon as it is decided.
template <typename RunNext>
absl::Status RunCases(size_t count, const Options& options, CheckReport& report,
                      const RunNext& run_next) {
  // An unwritable report should not wait for a long run to be noticed.
  if (options.check.junit) {
    NNRT_RETURN_IF_ERROR(CheckWritable(*options.check.junit));
  }
  while (report.results.size() < count) {
    {
      const ProgressBar bar(report.results.size(), count);
      NNRT_RETURN_IF_ERROR(run_next());
    }
    const CaseResult& result = report.results.back();
    // The matrix sums up what is unsupported, which may be thousands of cases.
    const bool shown =
        options.check.verbose || result.outcome == Outcome::kFailed ||
        (result.outcome == Outcome::kUnsupported && !report.support);
    if (options.json || !shown) continue;
    PrintLine(OutcomeName(result.outcome), ": ",
              CaseTitle(result.path, result.name), "\n  ",
              Printable(result.message));
    for (const std::string& line : result.directions) {
      PrintLine("  ", Printable(line));
    }
  }
  return absl::OkStatus();
}

void NoteOwnJudge() {
  Note(
      "cases with no expected values compared the reference device with "
      "itself, which shows only that they run");
}

absl::Status CheckFiles(const Options& options, CheckReport& report) {
  NNRT_ASSIGN_OR_RETURN(const RegisteredDevice* device,
                        ChooseDevice(options.model));
  NNRT_ASSIGN_OR_RETURN(const std::vector<Case> cases,
                        FindCases(options.model.files, options.check.filters));
  report.device = device->info.short_name;
  Trial trial(*device, options);
  NNRT_RETURN_IF_ERROR(RunCases(cases.size(), options, report, [&] {
    const Case& source = cases[report.results.size()];
    CaseResult& result =
        report.results.emplace_back(Decide([&] { return source.run(trial); }));
    result.path = source.path;
    result.name = source.name;
    return absl::OkStatus();
  }));
  if (trial.judged_itself()) NoteOwnJudge();
  return absl::OkStatus();
}

absl::Status CheckBuiltIn(const Options& options, CheckReport& report) {
  suite::Supervisor supervisor(options);
  NNRT_RETURN_IF_ERROR(supervisor.Start(report));
  NNRT_RETURN_IF_ERROR(RunCases(supervisor.size(), options, report,
                                [&] { return supervisor.RunNext(report); }));
  if (report.device == kReferenceDevice) NoteOwnJudge();
  if (options.json) return absl::OkStatus();
  for (const std::string& line : suite::MatrixLines(report)) PrintLine(line);
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckCommand(const Options& options) {
  CheckReport report;
  NNRT_RETURN_IF_ERROR(options.model.files.empty()
                           ? CheckBuiltIn(options, report)
                           : CheckFiles(options, report));
  if (options.check.junit) {
    NNRT_RETURN_IF_ERROR(WriteReport(*options.check.junit, ToJunit(report)));
  }
  const size_t failed = report.Count(Outcome::kFailed);
  PrintLine(options.json ? ToJson(report)
                         : absl::StrCat(report.Count(Outcome::kPassed),
                                        " passed, ", failed, " failed, ",
                                        report.Count(Outcome::kUnsupported),
                                        " unsupported"));
  if (failed > 0) return ReportedFailure();
  return report.Count(Outcome::kPassed) > 0 ? absl::OkStatus()
                                            : InvalidError("no case passed");
}

}  // namespace nnrt::cli
