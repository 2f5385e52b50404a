#ifndef NNRT_FRAMEWORKS_LANGUAGE_UTF8_H_
#define NNRT_FRAMEWORKS_LANGUAGE_UTF8_H_

#include <cstddef>
#include <cstdint>
#include <string>

#include "graph/status.h"

namespace nnrt::language {

// The bytes of the first character, or 0 if there is no valid one.
size_t CharacterSize(absl::string_view text, int32_t* code = nullptr);

absl::Status CheckUtf8(absl::string_view text);
std::string ToNfc(absl::string_view text);
// Without the white space at its ends, as Python has that.
absl::string_view Stripped(absl::string_view text);

// Takes text from the front of `bytes`, with U+FFFD for what is invalid. An
// unfinished character at the end stays, unless no more will come.
std::string TakeText(std::string& bytes, bool is_last);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_UTF8_H_
