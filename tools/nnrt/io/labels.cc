#include "tools/nnrt/io/labels.h"

#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "graph/text.h"
#include "tools/nnrt/io/model_config.h"

namespace nnrt::cli {

namespace {

std::string CleanLabel(absl::string_view line) {
  line = absl::StripAsciiWhitespace(
      line.substr(0, line.find_last_not_of(", \t") + 1));
  // Spreadsheets quote a cell that has a comma.
  if (line.size() >= 2 && line.front() == '"' && line.back() == '"') {
    return absl::StrReplaceAll(line.substr(1, line.size() - 2),
                               {{"\"\"", "\""}, {"\t", " "}});
  }
  return absl::StrReplaceAll(line, {{"\t", " "}});
}

}  // namespace

absl::StatusOr<std::vector<std::string>> DecodeLabels(absl::string_view bytes) {
  NNRT_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes));
  if (absl::StrContains(text, "\"id2label\"") ||
      (absl::StartsWith(absl::StripLeadingAsciiWhitespace(text), "{") &&
       absl::StrContains(text, "\":"))) {
    return LabelsOfConfig(text);
  }
  std::vector<std::string> labels;
  int64_t number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    ++number;
    std::string label = CleanLabel(line);
    if (Printable(label) != label) {
      constexpr size_t kExcerpt = 40;
      return InvalidError("line ", number, " is not printable UTF-8 text: ",
                          Quoted(label.substr(0, kExcerpt)),
                          "; save the file as UTF-8");
    }
    if (!label.empty()) labels.push_back(std::move(label));
  }
  if (labels.empty()) return InvalidError("it has no labels");
  return labels;
}

}  // namespace nnrt::cli
