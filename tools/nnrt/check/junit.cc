#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "graph/status.h"
#include "tools/nnrt/check/results.h"

namespace nnrt::cli {

namespace {

// XML cannot hold control characters, U+FFFE or U+FFFF in any form.
std::string Escaped(absl::string_view text) {
  return absl::StrReplaceAll(Printable(text),
                             {{"&", "&amp;"},
                              {"<", "&lt;"},
                              {">", "&gt;"},
                              {"\"", "&quot;"},
                              {"\xef\xbf\xbe", R"(\xef\xbf\xbe)"},
                              {"\xef\xbf\xbf", R"(\xef\xbf\xbf)"}});
}

std::string TestCase(const CaseResult& result) {
  const std::string start = absl::StrFormat(
      R"(    <testcase classname="%s" name="%s" time="%.3f")",
      Escaped(result.path),
      Escaped(result.name.empty() ? result.path : result.name), result.seconds);
  if (result.outcome == Outcome::kPassed) return start + "/>\n";
  const char* tag = result.outcome == Outcome::kFailed ? "failure" : "skipped";
  std::string text;
  for (const std::string& line : result.directions) {
    text += Escaped(line) + "\n";
  }
  return absl::StrCat(
      start, ">\n      <", tag, " message=\"", Escaped(result.message),
      text.empty() ? "\"/>" : absl::StrCat("\">", text, "</", tag, ">"),
      "\n    </testcase>\n");
}

}  // namespace

std::string ToJunit(const CheckReport& report) {
  double seconds = 0;
  std::string cases;
  for (const CaseResult& result : report.results) {
    seconds += result.seconds;
    cases += TestCase(result);
  }
  return absl::StrFormat(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="nnrt check on %s" tests="%d" failures="%d" errors="0" skipped="%d" time="%.3f">
%s  </testsuite>
</testsuites>
)",
                         Escaped(report.device), report.results.size(),
                         report.Count(Outcome::kFailed),
                         report.Count(Outcome::kUnsupported), seconds, cases);
}

}  // namespace nnrt::cli
