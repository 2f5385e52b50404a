#include <unistd.h>

#include <iostream>
#include <utility>

#include "absl/strings/strip.h"
#include "frameworks/language/utf8.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/language/reports.h"

namespace nnrt::cli {

namespace {

using Messages = std::vector<language::Message>;

// None at the end of the input.
std::optional<std::string> ReadMessage(bool is_terminal) {
  std::string message;
  for (std::string line; true; message += "\n") {
    if (is_terminal) std::fputs(message.empty() ? "> " : "  ", stderr);
    if (!std::getline(std::cin, line)) {
      return message.empty() ? std::nullopt : std::optional(message);
    }
    absl::string_view text =
        absl::StripPrefix(absl::StripSuffix(line, "\r"), "\uFEFF");
    const bool goes_on = absl::ConsumeSuffix(&text, "\\");
    absl::StrAppend(&message, text);
    if (!goes_on) return message;
  }
}

absl::StatusOr<Messages> FirstMessages(const LanguageOptions& options,
                                       language::Sequence& sequence) {
  Messages messages;
  if (options.session && access(options.session->c_str(), F_OK) == 0) {
    NNRT_ASSIGN_OR_RETURN(const std::string note,
                          sequence.Restore(*options.session));
    if (note.empty()) {
      return InvalidError(Quoted(*options.session),
                          " is a saved sequence, and holds no chat");
    }
    NNRT_ASSIGN_OR_RETURN(messages, MessagesOf(note));
    Note("going on from ", messages.size(), " message(s)");
  }
  if (options.system) {
    if (messages.empty() || messages[0].role != "system") {
      messages.insert(messages.begin(), {"system", ""});
    }
    messages[0].content = *options.system;
  }
  return messages;
}

// A failure leaves the messages as they were.
absl::Status TakeTurn(const Options& options, std::string text,
                      language::Sequence& sequence, Messages& messages) {
  Messages longer = messages;
  longer.push_back({"user", std::move(text)});
  NNRT_ASSIGN_OR_RETURN(language::Tokens prompt,
                        sequence.model().EncodeChat(longer));
  if (const absl::Status fits = sequence.CheckFits(std::ssize(prompt));
      !fits.ok()) {
    return InvalidError(fits.message(), "; /clear starts again");
  }
  NNRT_ASSIGN_OR_RETURN(Spoken spoken,
                        Speak(options, sequence, std::move(prompt)));
  longer.push_back({"assistant", std::move(spoken.text)});
  messages = std::move(longer);
  return absl::OkStatus();
}

}  // namespace

absl::Status ChatCommand(const Options& options) {
  NNRT_ASSIGN_OR_RETURN(
      const auto sequence,
      OpenSequence(options, options.language.context.value_or(0)));
  // An unknown template is told before anything is typed.
  NNRT_RETURN_IF_ERROR(sequence->model().EncodeChat({{"user", ""}}).status());
  NNRT_ASSIGN_OR_RETURN(Messages messages,
                        FirstMessages(options.language, *sequence));
  const bool is_terminal = isatty(STDIN_FILENO) != 0;
  while (std::optional<std::string> text = ReadMessage(is_terminal)) {
    const absl::string_view word = language::Stripped(*text);
    if (word == "/exit") break;
    if (word.empty()) continue;
    absl::Status status;
    if (word == "/clear") {
      messages.resize(!messages.empty() && messages[0].role == "system" ? 1
                                                                        : 0);
      status = sequence->Rewind(0);
    } else {
      status = TakeTurn(options, *std::move(text), *sequence, messages);
    }
    if (status.ok() && options.language.session) {
      status = sequence->Save(*options.language.session, ToJson(messages));
    }
    if (!is_terminal) NNRT_RETURN_IF_ERROR(status);
    if (!status.ok()) Note("error: ", status.message());
  }
  return absl::OkStatus();
}

}  // namespace nnrt::cli
