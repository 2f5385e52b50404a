#ifndef NNRT_FRAMEWORKS_LANGUAGE_REPLY_H_
#define NNRT_FRAMEWORKS_LANGUAGE_REPLY_H_

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "frameworks/language/sampler.h"
#include "frameworks/language/sequence.h"

namespace nnrt::language {

// With the numbers of NNRT_Ending.
enum class Ending : uint8_t {
  kNotYet,
  kEndOfText,
  kStopString,
  kMaxTokens,
  kContextFull,
  kInterrupted
};

// "end", "stop", "length", "context" or "interrupted".
const char* Name(Ending ending);

struct Piece {
  // Whole characters. It is empty while they, or a stop string, may be
  // unfinished.
  std::string text;
  Token token = 0;
  // As LogProbabilities gives them, if they were asked for.
  std::vector<Scored> logprobs;
};

struct ReplyFacts {
  Ending ending = Ending::kNotYet;
  int64_t prompt_tokens = 0;
  // Those of the prompt that the sequence had already.
  int64_t reused_tokens = 0;
  int64_t tokens = 0;
  // Until the first token, and for the others.
  double prompt_seconds = 0;
  double seconds = 0;
};

// The text that follows a prompt, token by token. The sequence keeps what it
// shares with the prompt, and ends up with the prompt and the reply.
class Reply {
 public:
  // The sequence outlives it.
  static absl::StatusOr<std::unique_ptr<Reply>> Start(Sequence& sequence,
                                                      Tokens prompt,
                                                      Sampling sampling);
  Reply(Sequence& sequence, Tokens prompt, Sampling sampling);

  // None once it has ended. After a failure it can go on.
  absl::StatusOr<std::optional<Piece>> Next(const StopToken& stop);
  const ReplyFacts& facts() const { return facts_; }

 private:
  absl::Status Advance(const StopToken& stop);
  Tokens Draft() const;
  absl::Status Choose(absl::Span<const float> logits);
  // What can be shown of the text so far. It sets the ending at a stop string.
  std::string Release();

  Sequence& sequence_;
  const Sampling sampling_;
  Sampler sampler_{sampling_};
  // The prompt, and what has been chosen.
  Tokens history_;
  std::deque<Piece> ready_;
  std::string bytes_;
  std::string held_;
  // How many tokens a draft must follow on from, which rises as drafts fail.
  int64_t least_match_;
  ReplyFacts facts_;
};

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_REPLY_H_
