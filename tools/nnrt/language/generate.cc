#include <unistd.h>

#include "graph/text.h"
#include "tools/nnrt/commands.h"
#include "tools/nnrt/io/content.h"
#include "tools/nnrt/language/speaker.h"

namespace nnrt::cli {

namespace {

absl::StatusOr<std::string> ReadPrompt(const LanguageOptions& options) {
  if (options.prompt) return *options.prompt;
  if (!options.prompt_file && isatty(STDIN_FILENO) != 0) {
    return InvalidError("give the text with --prompt, --file or a pipe");
  }
  NNRT_ASSIGN_OR_RETURN(const Buffer bytes,
                        ReadInput(options.prompt_file.value_or("-")));
  return DecodeText(AsText(bytes));
}

}  // namespace

absl::Status GenerateCommand(const Options& options) {
  NNRT_ASSIGN_OR_RETURN(const std::string text, ReadPrompt(options.language));
  NNRT_ASSIGN_OR_RETURN(
      const auto sequence,
      OpenSequence(options, options.language.context.value_or(0)));
  NNRT_ASSIGN_OR_RETURN(language::Tokens prompt,
                        sequence->model().tokenizer().EncodePrompt(
                            {text, options.language.special}));
  NNRT_ASSIGN_OR_RETURN(const Spoken spoken,
                        Speak(options, *sequence, std::move(prompt)));
  return spoken.facts.ending == language::Ending::kInterrupted
             ? ReportedFailure()
             : absl::OkStatus();
}

}  // namespace nnrt::cli
