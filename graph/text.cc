#include "graph/text.h"

#include <iconv.h>

#include <cstdint>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"

namespace nnrt {

namespace {

// UTF-32LE comes first, since its mark starts with that of UTF-16LE.
constexpr std::pair<absl::string_view, const char*> kWideEncodings[] = {
    {{"\xff\xfe\0\0", 4}, "UTF-32LE"},
    {{"\0\0\xfe\xff", 4}, "UTF-32BE"},
    {"\xff\xfe", "UTF-16LE"},
    {"\xfe\xff", "UTF-16BE"},
};

absl::StatusOr<std::string> ToUtf8(std::string bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<intptr_t>(converter) == -1) {
    return UnsupportedError("this system cannot convert ", encoding,
                            "; save the file as UTF-8");
  }
  const absl::Cleanup close_converter = [converter] { iconv_close(converter); };
  std::string text(2 * bytes.size(), '\0');
  char* from = bytes.data();
  char* to = text.data();
  size_t from_left = bytes.size();
  size_t to_left = text.size();
  iconv(converter, &from, &from_left, &to, &to_left);
  if (from_left != 0) {
    return InvalidError("its ", encoding, " text is damaged or cut short");
  }
  text.resize(text.size() - to_left);
  return text;
}

}  // namespace

absl::StatusOr<std::string> DecodeText(absl::string_view bytes) {
  std::string converted;
  for (const auto& [mark, encoding] : kWideEncodings) {
    if (!absl::StartsWith(bytes, mark)) continue;
    NNRT_ASSIGN_OR_RETURN(converted, ToUtf8(std::string(bytes), encoding));
    bytes = converted;
    break;
  }
  absl::ConsumePrefix(&bytes, "\xef\xbb\xbf");
  return absl::StrReplaceAll(bytes, {{"\r\n", "\n"}, {"\r", "\n"}});
}

}  // namespace nnrt
