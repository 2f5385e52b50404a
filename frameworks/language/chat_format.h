// Conversations as text. A file's Jinja template is not run: it is recognised
// as one of the few that are written out here.
#ifndef NNRT_FRAMEWORKS_LANGUAGE_CHAT_FORMAT_H_
#define NNRT_FRAMEWORKS_LANGUAGE_CHAT_FORMAT_H_

#include <optional>
#include <string>
#include <vector>

#include "frameworks/language/tokenizer.h"

namespace nnrt::language {

struct Message {
  // "system", "user" or "assistant".
  std::string role;
  std::string content;

  bool operator==(const Message& other) const = default;
};

// Ends with the start of the assistant's turn. `format` is "chatml" or
// "llama3", or empty for that of the tokenizer's template.
absl::StatusOr<Tokens> EncodeChat(const Tokenizer& tokenizer,
                                  absl::string_view format,
                                  absl::Span<const Message> messages);

absl::Status CheckChatFormat(absl::string_view format);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_CHAT_FORMAT_H_
