#include <algorithm>
#include <random>

#include "absl/strings/str_format.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/gauges.h"
#include "tools/nnrt/language/reports.h"

namespace nnrt::cli {

namespace {

constexpr int64_t kNewTokens = 16;

class Timer {
 public:
  Timer(const BenchOptions& options, language::Sequence& sequence)
      : options_(options), sequence_(sequence) {}

  absl::Status Feed(int64_t count) {
    language::Tokens tokens(count);
    std::ranges::generate(tokens, [&] {
      return random_() % sequence_.model().vocabulary_size();
    });
    return count > 0 ? sequence_.Feed(tokens, {}).status() : absl::OkStatus();
  }

  // The median tokens a second of `calls` feeds, after `context` tokens.
  absl::StatusOr<double> Speed(int64_t context, int64_t calls, int64_t tokens) {
    constexpr size_t kMinRuns = 3;
    NNRT_RETURN_IF_ERROR(sequence_.CheckFits(context + calls * tokens));
    NNRT_RETURN_IF_ERROR(sequence_.Rewind(0));
    NNRT_RETURN_IF_ERROR(Feed(context));
    // A GPU compiles its shaders in the first feed.
    NNRT_RETURN_IF_ERROR(Feed(tokens));
    std::vector<double> times;
    const Clock::time_point first = Clock::now();
    while (options_.runs
               ? std::ssize(times) < *options_.runs
               : times.size() < kMinRuns ||
                     MillisecondsSince(first) < options_.seconds * 1000 / 2) {
      NNRT_RETURN_IF_ERROR(sequence_.Rewind(context));
      const Clock::time_point start = Clock::now();
      for (int64_t i = 0; i < calls; ++i) NNRT_RETURN_IF_ERROR(Feed(tokens));
      times.push_back(MillisecondsSince(start));
    }
    std::ranges::sort(times);
    return static_cast<double>(calls * tokens) * 1000 / times[times.size() / 2];
  }

 private:
  const BenchOptions& options_;
  language::Sequence& sequence_;
  std::minstd_rand random_;
};

}  // namespace

absl::Status BenchLanguageCommand(const Options& options) {
  if (options.model.files.size() != 1 || !options.model.shapes.empty() ||
      options.model.float16 || options.bench.profile || options.bench.trace ||
      options.bench.lengths > 1) {
    return InvalidError(
        "a language model is timed alone: without inputs, --shape, --float16, "
        "--vary, --profile or --trace");
  }
  const Clock::time_point start = Clock::now();
  NNRT_ASSIGN_OR_RETURN(const auto sequence, OpenSequence(options, 0));
  LanguageBench report = {
      .model = options.model.files[0],
      .device = sequence->model().compiled()->device().info().short_name,
      .prompt_tokens = options.language.prompt_tokens.value_or(128),
      .context = options.language.context.value_or(32),
      .load_ms = MillisecondsSince(start)};
  Timer timer(options.bench, *sequence);
  NNRT_RETURN_IF_ERROR(timer.Feed(1));
  report.first_token_ms = MillisecondsSince(start);
  if (report.prompt_tokens > 0) {
    NNRT_ASSIGN_OR_RETURN(report.prompt_tokens_per_second,
                          timer.Speed(0, 1, report.prompt_tokens));
  }
  NNRT_ASSIGN_OR_RETURN(report.tokens_per_second,
                        timer.Speed(report.context, kNewTokens, 1));
  report.peak_memory_bytes = PeakMemoryBytes();
  if (options.json) {
    PrintLine(ToJson(report));
    return absl::OkStatus();
  }
  PrintLine(Printable(report.model), " on ", Printable(report.device));
  const auto row = [](const std::string& name, double value, const char* unit) {
    PrintLine(absl::StrFormat("  %-24s%10.1f %s", name, value, unit));
  };
  if (report.prompt_tokens > 0) {
    row(absl::StrCat("prompt of ", report.prompt_tokens),
        report.prompt_tokens_per_second, "tokens a second");
  }
  row(absl::StrCat("new tokens after ", report.context),
      report.tokens_per_second, "tokens a second");
  row("load", report.load_ms, "ms");
  row("load and first token", report.first_token_ms, "ms");
  row("peak memory", static_cast<double>(report.peak_memory_bytes) / (1 << 20),
      "MiB");
  return absl::OkStatus();
}

}  // namespace nnrt::cli
