#include "frameworks/language/utf8.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <new>

namespace nnrt::language {

namespace {

const uint8_t* Units(absl::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

bool IsSpace(int32_t code) {
  const utf8proc_property_t& property = *utf8proc_get_property(code);
  return property.category == UTF8PROC_CATEGORY_ZS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_WS ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_B ||
         property.bidi_class == UTF8PROC_BIDI_CLASS_S;
}

// How many of the first bytes, short of a character, could start one.
size_t UnfinishedSize(absl::string_view text) {
  for (size_t size = std::min<size_t>(text.size(), 3); size > 0; --size) {
    for (const char* rest : {"\x80\x80\x80", "\xbf\xbf\xbf"}) {
      if (CharacterSize(absl::StrCat(text.substr(0, size), rest)) > size) {
        return size;
      }
    }
  }
  return 0;
}

}  // namespace

size_t CharacterSize(absl::string_view text, int32_t* code) {
  int32_t unused = 0;
  return std::max<ptrdiff_t>(utf8proc_iterate(Units(text), std::ssize(text),
                                              code != nullptr ? code : &unused),
                             0);
}

absl::Status CheckUtf8(absl::string_view text) {
  for (size_t at = 0, size = 0; at < text.size(); at += size) {
    size = CharacterSize(text.substr(at));
    if (size == 0) return InvalidError("the text is not UTF-8 at byte ", at);
  }
  return absl::OkStatus();
}

std::string ToNfc(absl::string_view text) {
  uint8_t* result = nullptr;
  const ptrdiff_t size = utf8proc_map(
      Units(text), std::ssize(text), &result,
      static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE));
  if (size < 0) throw std::bad_alloc();
  const std::unique_ptr<uint8_t, void (*)(void*)> owner(result, std::free);
  return {result, result + size};
}

absl::string_view Stripped(absl::string_view text) {
  size_t begin = text.size();
  size_t end = begin;
  for (size_t at = 0; at < text.size();) {
    int32_t code = 0;
    const size_t size =
        std::max<size_t>(CharacterSize(text.substr(at), &code), 1);
    if (!IsSpace(code)) {
      begin = std::min(begin, at);
      end = at + size;
    }
    at += size;
  }
  return text.substr(begin, end - begin);
}

std::string TakeText(std::string& bytes, bool is_last) {
  std::string text;
  absl::string_view rest = bytes;
  while (!rest.empty()) {
    size_t size = CharacterSize(rest);
    if (size > 0) {
      text.append(rest.data(), size);
    } else {
      size = UnfinishedSize(rest);
      if (size == rest.size() && !is_last) break;
      text += "\uFFFD";
    }
    rest.remove_prefix(std::max<size_t>(size, 1));
  }
  bytes.erase(0, bytes.size() - rest.size());
  return text;
}

}  // namespace nnrt::language
