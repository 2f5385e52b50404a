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

constexpr size_t kMaxDepth = 64;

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

// The library's SAX interface.
class TreeBuilder {
 public:
  explicit TreeBuilder(JsonValue& root) : root_(root) {}

  const absl::Status& status() const { return status_; }

  bool null() { return Add({}); }
  bool boolean(bool value) { return Add({value}); }
  bool number_integer(int64_t value) { return Add({value}); }
  bool number_unsigned(uint64_t value) {
    return std::in_range<int64_t>(value) ? number_integer(value) : Add({value});
  }
  bool number_float(double value, const std::string& /*text*/) {
    return Add({value});
  }
  bool string(std::string& text) { return Add({std::move(text)}); }
  bool binary(nlohmann::json::binary_t& /*bytes*/) { return false; }
  bool start_array(size_t /*size*/) { return Open({JsonValue::Array()}); }
  bool start_object(size_t /*size*/) { return Open({JsonValue::Object()}); }
  bool end_array() {
    JsonValue value = std::move(open_.back());
    open_.pop_back();
    return Add(std::move(value));
  }
  bool end_object() { return end_array(); }
  bool key(std::string& text) {
    std::get<JsonValue::Object>(open_.back().content)
        .keys.push_back(std::move(text));
    return true;
  }
  bool parse_error(size_t /*offset*/, const std::string& /*token*/,
                   const std::exception& error) {
    constexpr size_t kMaxLength = 300;
    // It starts with the exception's id in brackets.
    const absl::string_view message = error.what();
    status_ = InvalidError(
        "it is not valid JSON: ",
        Printable(message.substr(message.find(' ') + 1, kMaxLength)));
    return false;
  }

 private:
  bool Open(JsonValue value) {
    open_.push_back(std::move(value));
    if (open_.size() > kMaxDepth) {
      status_ = InvalidError("it nests deeper than ", kMaxDepth, " levels");
    }
    return status_.ok();
  }

  bool Add(JsonValue value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (auto* array =
                   std::get_if<JsonValue::Array>(&open_.back().content)) {
      array->push_back(std::move(value));
    } else {
      std::get<JsonValue::Object>(open_.back().content)
          .values.push_back(std::move(value));
    }
    return true;
  }

  JsonValue& root_;
  std::vector<JsonValue> open_;
  absl::Status status_;
};

struct Describer {
  std::string operator()(std::monostate /*null*/) const { return "nothing"; }
  std::string operator()(bool value) const { return value ? "true" : "false"; }
  std::string operator()(const std::string& text) const { return Quoted(text); }
  std::string operator()(const JsonValue::Array& items) const {
    return absl::StrCat("a list of ", items.size());
  }
  std::string operator()(const JsonValue::Object& /*members*/) const {
    return "an object";
  }
  template <typename T>
  std::string operator()(T number) const {
    return absl::StrCat(number);
  }
};

}  // namespace

absl::StatusOr<long double> JsonValue::Number() const {
  if (const auto* value = std::get_if<double>(&content)) return *value;
  if (const auto* value = std::get_if<int64_t>(&content)) return *value;
  if (const auto* value = std::get_if<uint64_t>(&content)) return *value;
  if (const auto* value = std::get_if<bool>(&content)) return *value;
  if (const auto* text = std::get_if<std::string>(&content)) {
    if (int64_t value = 0; absl::SimpleAtoi(*text, &value)) return value;
    if (uint64_t value = 0; absl::SimpleAtoi(*text, &value)) return value;
    if (double value = 0; absl::SimpleAtod(*text, &value)) return value;
  }
  return Mismatch("a number");
}

absl::Status JsonValue::Mismatch(absl::string_view expected) const {
  return InvalidError("expected ", expected, ", found ",
                      std::visit(Describer(), content));
}

absl::StatusOr<JsonNode> JsonNode::Parse(absl::string_view bytes) {
  NNRT_ASSIGN_OR_RETURN(const std::string text, DecodeText(bytes));
  NNRT_ASSIGN_OR_RETURN(const std::string strict, ToStrictJson(text));
  const auto root = std::make_shared<JsonValue>();
  TreeBuilder builder(*root);
  nlohmann::json::sax_parse(strict, &builder);
  NNRT_RETURN_IF_ERROR(builder.status());
  return JsonNode(root, "");
}

JsonNode JsonNode::operator[](absl::string_view key) const {
  static const JsonValue missing;
  const JsonValue* found = &missing;
  if (const auto* members = As<JsonValue::Object>()) {
    for (size_t i = 0; i < members->keys.size(); ++i) {
      if (members->keys[i] == key) found = &members->values[i];
    }
  }
  return {{value_, found}, absl::StrCat(path_, ".", key)};
}

absl::StatusOr<std::string> JsonNode::Text() const {
  if (const auto* text = As<std::string>()) return *text;
  return Mismatch("text");
}

absl::StatusOr<int64_t> JsonNode::Integer() const {
  const long double value = value_->Number().value_or(NAN);
  if (value != std::floor(value) || value < INT64_MIN || value > INT64_MAX) {
    return Mismatch("a 64-bit integer");
  }
  return static_cast<int64_t>(value);
}

absl::StatusOr<double> JsonNode::Real() const {
  const absl::StatusOr<long double> value = value_->Number();
  if (!value.ok()) return Locate(value.status());
  return static_cast<double>(*value);
}

absl::StatusOr<std::vector<JsonNode>> JsonNode::Items() const {
  if (!is_list()) return Mismatch("a list");
  std::vector<JsonNode> items;
  for (const JsonValue& item : *As<JsonValue::Array>()) {
    items.push_back(
        {{value_, &item}, absl::StrCat(path_, "[", items.size(), "]")});
  }
  return items;
}

}  // namespace nnrt::cli
