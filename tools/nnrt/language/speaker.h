// What the commands on language models share.
#ifndef NNRT_TOOLS_NNRT_LANGUAGE_SPEAKER_H_
#define NNRT_TOOLS_NNRT_LANGUAGE_SPEAKER_H_

#include <memory>
#include <string>
#include <vector>

#include "frameworks/language/reply.h"
#include "tools/nnrt/options.h"

namespace nnrt::cli {

// An empty sequence of the model that the options name. A terminal is shown
// the progress. A `context` of 0 is the model's own.
absl::StatusOr<std::unique_ptr<language::Sequence>> OpenSequence(
    const Options& options, int64_t context);

struct Spoken {
  std::string text;
  // Only if their probabilities were asked for.
  std::vector<language::Piece> pieces;
  language::ReplyFacts facts;
};

// Prints a reply as it comes and then its speed, or all of it as JSON. Ctrl-C
// ends the reply.
absl::StatusOr<Spoken> Speak(const Options& options,
                             language::Sequence& sequence,
                             language::Tokens prompt);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_LANGUAGE_SPEAKER_H_
