#include "tools/nnrt/language/speaker.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_format.h"
#include "tools/nnrt/console.h"
#include "tools/nnrt/language/reports.h"

namespace nnrt::cli {

namespace {

std::atomic<bool> is_interrupted = false;

bool ShowProgress(double share) {
  std::fprintf(stderr, share < 1 ? "\rLoading %3.0f%%" : "\r            \r",
               100 * share);
  return true;
}

// A model's text must not steer a terminal.
void Print(absl::string_view text) {
  for (const bool is_terminal = isatty(STDOUT_FILENO) != 0; !text.empty();) {
    const size_t plain = is_terminal ? text.find_first_of("\n\t") : 0;
    const absl::string_view part = text.substr(0, std::max<size_t>(plain, 1));
    const std::string shown = plain == 0 ? std::string(part) : Printable(part);
    std::fwrite(shown.data(), 1, shown.size(), stdout);
    text.remove_prefix(part.size());
  }
  std::fflush(stdout);
}

void NoteSpeed(const language::ReplyFacts& facts, int64_t context) {
  const auto part = [](int64_t tokens, int64_t timed, double seconds) {
    return absl::StrCat(
        tokens, timed > 0 && seconds > 0
                    ? absl::StrFormat(" at %.1f a second",
                                      static_cast<double>(timed) / seconds)
                    : "");
  };
  const int64_t read = facts.prompt_tokens - facts.reused_tokens;
  if (facts.ending == language::Ending::kContextFull) {
    Note("the reply is cut short: the context of ", context, " tokens is full");
  }
  Note("tokens read: ", part(read, read, facts.prompt_seconds),
       "; written: ", part(facts.tokens, facts.tokens - 1, facts.seconds));
}

}  // namespace

absl::StatusOr<std::unique_ptr<language::Sequence>> OpenSequence(
    const Options& options, int64_t context) {
  const LanguageOptions& asked = options.language;
  NNRT_RETURN_IF_ERROR(asked.sampling.Check());
  const language::LoadOptions load = {
      options.model.device.value_or(""),
      options.model.fallback.value_or(""),
      options.model.threads.value_or(0),
      asked.quantize,
      asked.cache_type,
      context,
      asked.chat_format,
      asked.cache_dir,
      isatty(STDERR_FILENO) != 0 ? ShowProgress : nullptr};
  NNRT_ASSIGN_OR_RETURN(
      auto model, language::LanguageModel::Load(options.model.files[0], load));
  return language::Sequence::Create(std::move(model));
}

absl::StatusOr<Spoken> Speak(const Options& options,
                             language::Sequence& sequence,
                             language::Tokens prompt) {
  NNRT_ASSIGN_OR_RETURN(const auto reply,
                        language::Reply::Start(sequence, std::move(prompt),
                                               options.language.sampling));
  is_interrupted = false;
  const auto before =
      std::signal(SIGINT, [](int /*signal*/) { is_interrupted = true; });
  const absl::Cleanup restore = [before] { std::signal(SIGINT, before); };
  const StopToken stop([](void* /*context*/) { return is_interrupted.load(); },
                       nullptr);
  Spoken spoken;
  while (!stop.stopped()) {
    const absl::StatusOr<std::optional<language::Piece>> next =
        reply->Next(stop);
    if (absl::IsCancelled(next.status())) break;
    NNRT_ASSIGN_OR_RETURN(const std::optional<language::Piece> piece, next);
    if (!piece) break;
    spoken.text += piece->text;
    if (!piece->logprobs.empty()) spoken.pieces.push_back(*piece);
    if (!options.json) Print(piece->text);
    if (std::ferror(stdout) != 0) {
      return absl::DataLossError("cannot write to standard output");
    }
  }
  spoken.facts = reply->facts();
  if (stop.stopped()) spoken.facts.ending = language::Ending::kInterrupted;
  PrintLine(options.json ? ToJson(spoken) : "");
  std::fflush(stdout);
  if (!options.json) NoteSpeed(spoken.facts, sequence.model().context());
  return spoken;
}

}  // namespace nnrt::cli
