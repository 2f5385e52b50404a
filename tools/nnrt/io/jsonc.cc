#include "tools/nnrt/io/jsonc.h"

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "graph/text.h"

namespace nnrt::cli {

namespace {

using Json = nlohmann::json;

constexpr int kMaxDepth = 64;

// The length of the comment, string or single character that starts `text`.
absl::StatusOr<size_t> TokenLength(absl::string_view text) {
  if (absl::StartsWith(text, "//")) {
    return std::min(text.find('\n'), text.size());
  }
  if (absl::StartsWith(text, "/*")) {
    const size_t end = text.find("*/", 2);
    if (end == absl::string_view::npos) {
      return InvalidError("a /* comment is never closed");
    }
    return end + 2;
  }
  // The parser would take it for the end of the file.
  if (text[0] == '\0') {
    return InvalidError(
        "it has a NUL byte; save it as UTF-8, or as UTF-16 with a byte order "
        "mark");
  }
  if (text[0] != '"') return 1;
  size_t end = 1;
  while (end < text.size() && text[end] != '"') {
    end += text[end] == '\\' ? 2 : 1;
  }
  return std::min(end + 1, text.size());
}

absl::string_view LeadingNonFinite(absl::string_view text) {
  for (const absl::string_view word : {"NaN", "Infinity", "-Infinity"}) {
    if (absl::StartsWith(text, word)) return word;
  }
  return {};
}

// Blanks comments and trailing commas, so that lines keep their numbers.
absl::StatusOr<std::string> ToStrictJson(absl::string_view text) {
  std::string strict;
  int depth = 0;
  char previous = '[';
  size_t comma = std::string::npos;
  while (!text.empty()) {
    NNRT_ASSIGN_OR_RETURN(size_t length, TokenLength(text));
    const char first = text[0];
    if (absl::ascii_isspace(first) || (first == '/' && length > 1)) {
      for (const char c : text.substr(0, length)) strict += c == '\n' ? c : ' ';
      text.remove_prefix(length);
      continue;
    }
    if ((first == ']' || first == '}') && comma != std::string::npos) {
      strict[comma] = ' ';
    }
    if (first == ']' || first == '}') --depth;
    if ((first == '[' || first == '{') && ++depth > kMaxDepth) {
      return InvalidError("it nests deeper than ", kMaxDepth, " levels");
    }
    const bool follows_value = previous != '[' && previous != '{';
    comma = first == ',' && follows_value ? strict.size() : std::string::npos;
    previous = first;
    if (const absl::string_view word = LeadingNonFinite(text); !word.empty()) {
      absl::StrAppend(&strict, "\"", word, "\"");
      length = word.size();
    } else {
      strict.append(text.data(), length);
    }
    text.remove_prefix(length);
  }
  return strict;
}

std::string Describe(const Json& value) {
  if (value.is_null()) return "nothing";
  if (value.is_string()) return Quoted(value.get_ref<const std::string&>());
  if (value.is_array()) return absl::StrCat("a list of ", value.size());
  return value.is_object() ? "an object" : value.dump();
}

absl::Status MismatchOf(const Json& value, absl::string_view expected) {
  return InvalidError("expected ", expected, ", found ", Describe(value));
}

// Counts booleans, and text such as "-inf" or "12".
absl::StatusOr<long double> NumberOf(const Json& value) {
  if (value.is_number()) return value.get<long double>();
  if (value.is_boolean()) return value.get<bool>();
  if (const auto* text = value.get_ptr<const std::string*>()) {
    if (int64_t number = 0; absl::SimpleAtoi(*text, &number)) return number;
    if (uint64_t number = 0; absl::SimpleAtoi(*text, &number)) return number;
    if (double number = 0; absl::SimpleAtod(*text, &number)) return number;
  }
  return MismatchOf(value, "a number");
}

}  // namespace

absl::StatusOr<JsonNode> JsonNode::Parse(absl::string_view bytes) try {
  NNRT_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes));
  NNRT_ASSIGN_OR_RETURN(const std::string strict, ToStrictJson(text));
  return JsonNode(std::make_shared<Json>(Json::parse(strict)), "");
} catch (const Json::exception& error) {
  constexpr size_t kMaxLength = 300;
  // It starts with the exception's id in brackets.
  const absl::string_view message = error.what();
  return InvalidError(
      "it is not valid JSON: ",
      Printable(message.substr(message.find(' ') + 1, kMaxLength)));
}

JsonNode JsonNode::operator[](absl::string_view key) const {
  static const Json missing;
  return {{value_, Has(key) ? &value_->at(std::string(key)) : &missing},
          absl::StrCat(path_, ".", key)};
}

bool JsonNode::Has(absl::string_view key) const {
  return value_->contains(std::string(key));
}

bool JsonNode::is_null() const { return value_->is_null(); }
bool JsonNode::is_bool() const { return value_->is_boolean(); }
bool JsonNode::is_list() const { return value_->is_array(); }
bool JsonNode::is_object() const { return value_->is_object(); }

std::optional<int64_t> JsonNode::ExactInteger() const {
  if (!value_->is_number_integer() || !Integer().ok()) return std::nullopt;
  return value_->get<int64_t>();
}

absl::Status JsonNode::Mismatch(absl::string_view expected) const {
  return Locate(MismatchOf(*value_, expected));
}

int64_t JsonNode::length() const {
  return is_list() ? std::ssize(*value_) : -1;
}

absl::Status JsonNode::ForEachNumber(
    absl::FunctionRef<absl::Status(int64_t, long double)> visit) const {
  for (int64_t i = 0; i < length(); ++i) {
    const absl::StatusOr<long double> number = NumberOf((*value_)[i]);
    const absl::Status status =
        number.ok() ? visit(i, *number) : number.status();
    if (!status.ok()) {
      return Locate(InContext(absl::StrCat("element ", i), status));
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> JsonNode::Text() const {
  if (value_->is_string()) return value_->get<std::string>();
  return Mismatch("text");
}

absl::StatusOr<int64_t> JsonNode::Integer() const {
  const long double value = NumberOf(*value_).value_or(NAN);
  if (value != std::floor(value) || value < INT64_MIN || value > INT64_MAX) {
    return Mismatch("a 64-bit integer");
  }
  return static_cast<int64_t>(value);
}

absl::StatusOr<double> JsonNode::Real() const {
  const absl::StatusOr<long double> value = NumberOf(*value_);
  if (!value.ok()) return Locate(value.status());
  return static_cast<double>(*value);
}

absl::StatusOr<std::vector<JsonNode>> JsonNode::Items() const {
  if (!is_list()) return Mismatch("a list");
  std::vector<JsonNode> items;
  for (const Json& item : *value_) {
    items.push_back(
        {{value_, &item}, absl::StrCat(path_, "[", items.size(), "]")});
  }
  return items;
}

}  // namespace nnrt::cli
