#include "frameworks/language/splitter.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <new>
#include <utility>

#include "absl/strings/str_replace.h"

namespace nnrt::language {

namespace {

absl::Status Failure(const char* what, int code) {
  PCRE2_UCHAR text[256] = {};
  pcre2_get_error_message(code, text, sizeof text);
  return InvalidError("the tokenizer's pattern ", what, ": ",
                      reinterpret_cast<const char*>(text));
}

PCRE2_SPTR Units(absl::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.data());
}

}  // namespace

absl::StatusOr<Splitter> Splitter::Compile(const std::string& pattern) {
  // PCRE2's own \s has one character more than Unicode's.
  const std::string exact =
      absl::StrReplaceAll(pattern, {{R"(\\)", R"(\\)"},
                                    {R"(\s)", R"(\p{White_Space})"},
                                    {R"(\S)", R"(\P{White_Space})"}});
  int error = 0;
  PCRE2_SIZE place = 0;
  Splitter splitter;
  splitter.code_.reset(
      pcre2_compile(Units(exact), exact.size(),
                    PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C, &error,
                    &place, nullptr),
      pcre2_code_free);
  if (splitter.code_ == nullptr) return Failure("is invalid", error);
  pcre2_jit_compile(splitter.code_.get(), PCRE2_JIT_COMPLETE);
  return splitter;
}

absl::Status Splitter::Split(std::vector<absl::string_view>& pieces) const {
  const std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  if (match == nullptr) throw std::bad_alloc();
  const PCRE2_SIZE* found = pcre2_get_ovector_pointer(match.get());
  for (const absl::string_view text : std::exchange(pieces, {})) {
    size_t done = 0;
    const auto cut = [&](size_t end) {
      if (end > done) pieces.push_back(text.substr(done, end - done));
      done = end;
    };
    while (done < text.size()) {
      const int result = pcre2_match(code_.get(), Units(text), text.size(),
                                     done, PCRE2_NO_UTF_CHECK | PCRE2_NOTEMPTY,
                                     match.get(), nullptr);
      if (result == PCRE2_ERROR_NOMATCH) break;
      if (result < 0) return Failure("failed on this text", result);
      cut(found[0]);
      cut(found[1]);
    }
    cut(text.size());
  }
  return absl::OkStatus();
}

}  // namespace nnrt::language
