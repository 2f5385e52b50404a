#include "tools/nnrt/check/suite/matrix.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "tools/nnrt/check/suite/sample.h"

namespace nnrt::cli::suite {

namespace {

constexpr size_t kWidth = 100;

const char* Mark(const Tally& tally, const char* partly = "some") {
  if (tally.Count(Outcome::kFailed) > 0) return "FAIL";
  if (tally.Count(Outcome::kPassed) == 0) return "no";
  return tally.Count(Outcome::kUnsupported) > 0 ? partly : "yes";
}

// `cell` gives the text for each column's name.
template <typename Cell>
std::string Row(absl::string_view label, const Cell& cell) {
  std::string line = absl::StrFormat("%-22s", label);
  for (const ElementType& type : ElementTypes()) {
    absl::StrAppendFormat(&line, "%-5s", cell(type.name));
  }
  return line + cell(SupportMatrix::kDynamicColumn);
}

std::string Heading(const char* column) {
  return absl::AsciiStrToLower(absl::StrReplaceAll(
      column, {{"FLOAT", "f"}, {"UINT", "u"}, {"INT", "i"}}));
}

bool IsClaimed(const SupportMatrix::Columns& columns) {
  return std::any_of(columns.begin(), columns.end(), [](const auto& column) {
    return column.second.Count(Outcome::kPassed) +
               column.second.Count(Outcome::kFailed) >
           0;
  });
}

template <typename Rows>
auto& LastRow(Rows& rows, const std::string& name) {
  if (rows.empty() || rows.back().first != name) {
    rows.emplace_back().first = name;
  }
  return rows.back().second;
}

}  // namespace

void Enter(const SuiteCase& source, Outcome outcome, SupportMatrix& matrix) {
  if (source.probe != ComputesRightly) {
    LastRow(matrix.groups, source.path.substr(0, source.path.find('/')))
        .Add(outcome);
    return;
  }
  const Recipe& recipe = source.recipes[0];
  SupportMatrix::Columns& row =
      LastRow(matrix.operators, recipe.sample->op->name());
  const bool dynamic = recipe.form == Form::kDynamic;
  if (dynamic) row[SupportMatrix::kDynamicColumn].Add(outcome);
  // Shape and Rank reach a device only with dynamic shapes.
  if (!dynamic || !HasForm(*recipe.sample, Form::kStatic)) {
    row[recipe.type->name].Add(outcome);
  }
}

std::vector<std::string> MatrixLines(const CheckReport& report) {
  const SupportMatrix& matrix = *report.support;
  std::vector<std::string> lines = {absl::StrCat(
      "Support of ", Printable(report.device),
      matrix.in_float16 ? ", judged as a device that computes in float16"
                        : "")};
  std::vector<std::string> unclaimed;
  for (const auto& row : matrix.operators) {
    if (!IsClaimed(row.second)) {
      if (unclaimed.empty()) unclaimed.emplace_back("not claimed:");
      if (unclaimed.back().size() + row.first.size() >= kWidth) {
        unclaimed.emplace_back(" ");
      }
      absl::StrAppend(&unclaimed.back(), " ", row.first);
      continue;
    }
    if (lines.size() == 1) lines.push_back(Row("operator", Heading));
    lines.push_back(Row(row.first, [&](const char* column) {
      const auto found = row.second.find(column);
      return found == row.second.end() ? "." : Mark(found->second);
    }));
  }
  lines.insert(lines.end(), unclaimed.begin(), unclaimed.end());
  for (const auto& [name, tally] : matrix.groups) {
    // What these leave out is the operators that the device lacks.
    lines.push_back(absl::StrFormat("%-22s%s", name, Mark(tally, "yes")));
  }
  return lines;
}

}  // namespace nnrt::cli::suite
