#include <algorithm>
#include <numeric>

#include "absl/strings/str_format.h"
#include "frameworks/language/language_model.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/gauges.h"
#include "tools/nnrt/inputs/lengths.h"
#include "tools/nnrt/io/report_file.h"
#include "tools/nnrt/json.h"

namespace nnrt::cli {

namespace {

absl::Status Measure(const BenchOptions& options, Runner& runner,
                     Lengths& lengths, BenchReport& report) {
  constexpr size_t kMinRuns = 5;
  // Keeps the samples of a tiny model from counting as its memory.
  constexpr size_t kMaxRuns = 100'000;
  std::vector<OutputBuffer> results(runner.model().outputs().size());
  const auto time_one_run = [&]() -> absl::StatusOr<double> {
    const std::vector<TensorView>& inputs = lengths.Next();
    const Clock::time_point start = Clock::now();
    NNRT_RETURN_IF_ERROR(runner.Run(inputs, absl::MakeSpan(results)));
    return MillisecondsSince(start);
  };
  NNRT_ASSIGN_OR_RETURN(report.first_run_ms, time_one_run());
  for (int64_t i = 0; i < options.warmup; ++i) {
    NNRT_RETURN_IF_ERROR(time_one_run().status());
  }

  std::vector<double> times;
  const Clock::time_point start = Clock::now();
  const auto wants_more = [&] {
    if (options.runs) return std::ssize(times) < *options.runs;
    return times.size() < kMinRuns ||
           (times.size() < kMaxRuns &&
            MillisecondsSince(start) < options.seconds * 1000);
  };
  while (wants_more()) {
    NNRT_ASSIGN_OR_RETURN(times.emplace_back(), time_one_run());
  }
  std::sort(times.begin(), times.end());
  const size_t runs = report.runs = times.size();
  report.min_ms = times.front();
  report.median_ms = std::midpoint(times[(runs - 1) / 2], times[runs / 2]);
  report.p90_ms = times[CeilDiv(runs * 9, 10) - 1];
  report.mean_ms = std::accumulate(times.begin(), times.end(), 0.0) / runs;
  report.peak_memory_bytes = PeakMemoryBytes();
  return absl::OkStatus();
}

// In runs of its own, so that recording is in none of the other figures.
absl::Status MeasureNodes(const BenchOptions& options, Runner& runner,
                          const std::vector<TensorView>& inputs,
                          BenchReport& report) {
  constexpr size_t kMaxRuns = 20;
  NNRT_ASSIGN_OR_RETURN(
      const std::vector<RecordedRun> runs,
      RecordRuns(runner, inputs, std::min(report.runs, kMaxRuns)));
  if (runs.front().entries.empty()) Note("the device timed no nodes");
  if (options.profile) report.profile = Summarize(runs);
  if (!options.trace) return absl::OkStatus();
  return WriteReport(*options.trace, ToChromeTrace(runs));
}

void PrintBench(const Session& session, const BenchReport& report) {
  PrintLine(Printable(session.model_name()), " on ",
            Printable(session.device->info.short_name), ", ",
            report.threads ? absl::StrCat(*report.threads, " thread(s), ") : "",
            report.runs, " runs",
            report.lengths > 1
                ? absl::StrCat(" through ", report.lengths, " lengths")
                : "");
  for (const InputReport& input : report.inputs) {
    PrintLine("  input ", Heading(input));
  }
  const auto row = [](const char* name, double value, const char* unit = "ms") {
    PrintLine(absl::StrFormat("  %-12s%10.3f %s", name, value, unit));
  };
  row("median", report.median_ms);
  row("min", report.min_ms);
  row("p90", report.p90_ms);
  row("mean", report.mean_ms);
  row("load", report.load_ms);
  row("first run", report.first_run_ms);
  row("peak memory", static_cast<double>(report.peak_memory_bytes) / (1 << 20),
      "MiB");
  if (report.profile) PrintProfile(*report.profile);
}

}  // namespace

absl::Status BenchCommand(const Options& options) {
  const LanguageOptions& asked = options.language;
  if (asked.context || asked.prompt_tokens || asked.cache_dir ||
      !asked.quantize.empty() || !asked.cache_type.empty() ||
      (!options.model.files.empty() &&
       language::LanguageModel::Recognises(options.model.files[0]))) {
    return BenchLanguageCommand(options);
  }
  const Clock::time_point start = Clock::now();
  NNRT_ASSIGN_OR_RETURN(const Session session, OpenSession(options.model));
  NNRT_ASSIGN_OR_RETURN(Runner runner, Runner::Create(session.model));
  BenchReport report = {.threads = options.model.threads,
                        .lengths = options.bench.lengths,
                        .load_ms = MillisecondsSince(start)};

  NNRT_ASSIGN_OR_RETURN(const std::vector<Feed> feeds, PlanFeeds(session));
  if (feeds.size() > 1 && !session.input_arguments.empty()) {
    return InvalidError("bench takes one file for each input, found ",
                        feeds.size(), " for one");
  }
  NNRT_ASSIGN_OR_RETURN(const std::vector<Tensor> values,
                        ReadFeed(session, feeds.front(), options.inputs));
  NNRT_RETURN_IF_ERROR(CheckSparesInputs(options.bench.trace.value_or("")));
  NNRT_ASSIGN_OR_RETURN(Lengths lengths,
                        Lengths::Make(*session.model, values, report.lengths));
  report.inputs = DescribeInputs(session, feeds.front(), values);
  NNRT_RETURN_IF_ERROR(
      InContext("cannot run on " + feeds.front().Title(options.inputs),
                Measure(options.bench, runner, lengths, report)));
  if (options.bench.profile || options.bench.trace) {
    NNRT_RETURN_IF_ERROR(
        MeasureNodes(options.bench, runner, ViewsOf(values), report));
  }
  if (options.json) {
    PrintLine(ToJson(session, report));
  } else {
    PrintBench(session, report);
  }
  return absl::OkStatus();
}

}  // namespace nnrt::cli
