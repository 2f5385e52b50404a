#include "frameworks/language/reply.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/match.h"
#include "frameworks/language/utf8.h"
#include "ops/op_view.h"

namespace nnrt::language {

namespace {

// With the token before them, these pass over the weights at little more than
// its cost.
constexpr int64_t kMostDrafts = 3;
constexpr int64_t kShortestMatch = 3;
constexpr int64_t kLongestMatch = 12;

}  // namespace

const char* Name(Ending ending) {
  constexpr const char* kNames[] = {"",       "end",     "stop",
                                    "length", "context", "interrupted"};
  return kNames[static_cast<int>(ending)];
}

Reply::Reply(Sequence& sequence, Tokens prompt, Sampling sampling)
    : sequence_(sequence),
      sampling_(std::move(sampling)),
      history_(std::move(prompt)),
      least_match_(kShortestMatch),
      facts_{.ending = sampling_.max_tokens == 0 ? Ending::kMaxTokens
                                                 : Ending::kNotYet,
             .prompt_tokens = std::ssize(history_)} {}

absl::StatusOr<std::unique_ptr<Reply>> Reply::Start(Sequence& sequence,
                                                    Tokens prompt,
                                                    Sampling sampling) {
  NNRT_RETURN_IF_ERROR(sampling.Check());
  if (prompt.empty()) return InvalidError("the prompt is empty");
  NNRT_RETURN_IF_ERROR(sequence.CheckFits(std::ssize(prompt)));
  for (const Token token : prompt) {
    NNRT_RETURN_IF_ERROR(CheckInRange("token", token, 0,
                                      sequence.model().vocabulary_size() - 1));
  }
  return std::make_unique<Reply>(sequence, std::move(prompt),
                                 std::move(sampling));
}

// What followed when the last few tokens came before.
Tokens Reply::Draft() const {
  const int64_t size = std::ssize(history_);
  if (!sampling_.drafts || !sequence_.model().can_check_drafts() ||
      facts_.tokens == 0) {
    return {};
  }
  const int64_t count =
      std::min(kMostDrafts, sequence_.model().context() - size);
  const auto suffix = history_.rbegin();
  if (size <= least_match_ + count) return {};
  const auto found = std::search(suffix + count, history_.rend(), suffix,
                                 suffix + least_match_);
  return found != history_.rend() ? Tokens(found.base(), found.base() + count)
                                  : Tokens();
}

std::string Reply::Release() {
  held_ += TakeText(bytes_, facts_.ending != Ending::kNotYet);
  size_t end = std::string::npos;
  for (const std::string& stop : sampling_.stop) {
    end = std::min(end, held_.find(stop));
  }
  if (end != std::string::npos) facts_.ending = Ending::kStopString;
  if (facts_.ending == Ending::kNotYet) {
    const auto may_start_stop = [&](const std::string& stop) {
      return absl::StartsWith(stop, absl::string_view(held_).substr(end));
    };
    for (end = 0; end < held_.size() &&
                  std::ranges::none_of(sampling_.stop, may_start_stop);) {
      ++end;
    }
  }
  std::string text = held_.substr(0, end);
  held_.erase(0, end);
  return text;
}

absl::Status Reply::Choose(absl::Span<const float> logits) {
  const LanguageModel& model = sequence_.model();
  NNRT_ASSIGN_OR_RETURN(const Token token, sampler_.Choose(logits, history_));
  history_.push_back(token);
  ++facts_.tokens;
  const bool ends = model.tokenizer().EndsText(token);
  if (!ends) absl::StrAppend(&bytes_, model.tokenizer().BytesOf(token));
  facts_.ending = ends                                    ? Ending::kEndOfText
                  : facts_.tokens == sampling_.max_tokens ? Ending::kMaxTokens
                  : std::ssize(history_) > model.context()
                      ? Ending::kContextFull
                      : Ending::kNotYet;
  Piece piece = {Release(), token};
  if (sampling_.logprobs) {
    piece.logprobs = LogProbabilities(logits, token, *sampling_.logprobs);
  }
  if (!ends || !piece.text.empty()) ready_.push_back(std::move(piece));
  return absl::OkStatus();
}

absl::Status Reply::Advance(const StopToken& stop) {
  // The last token is always fed, for its logits. A prompt's last few are,
  // since fewer would round otherwise, and the same prompt then give another
  // text.
  const int64_t least =
      facts_.tokens == 0 ? std::min(kMostDrafts + 2, std::ssize(history_)) : 1;
  const Tokens& known = sequence_.tokens();
  const int64_t shared = std::mismatch(history_.begin(), history_.end() - least,
                                       known.begin(), known.end())
                             .first -
                         history_.begin();
  NNRT_RETURN_IF_ERROR(sequence_.Rewind(shared));
  if (facts_.tokens == 0) facts_.reused_tokens = shared;
  Tokens fed(history_.begin() + shared, history_.end());
  const Tokens drafts = fed.size() == 1 ? Draft() : Tokens();
  fed.insert(fed.end(), drafts.begin(), drafts.end());
  NNRT_ASSIGN_OR_RETURN(const absl::Span<const float> logits,
                        sequence_.Feed(fed, stop, std::ssize(drafts) + 1));
  const size_t vocabulary = sequence_.model().vocabulary_size();
  size_t right = 0;
  for (;; ++right) {
    NNRT_RETURN_IF_ERROR(
        Choose(logits.subspan(right * vocabulary, vocabulary)));
    if (facts_.ending != Ending::kNotYet || right == drafts.size() ||
        history_.back() != drafts[right]) {
      break;
    }
  }
  if (!drafts.empty()) {
    least_match_ = std::clamp(least_match_ + (right == 0 ? 1 : -1),
                              kShortestMatch, kLongestMatch);
  }
  return sequence_.Rewind(std::ssize(history_) - 1);
}

absl::StatusOr<std::optional<Piece>> Reply::Next(const StopToken& stop) {
  if (ready_.empty() && facts_.ending == Ending::kNotYet) {
    double& seconds =
        facts_.tokens == 0 ? facts_.prompt_seconds : facts_.seconds;
    const auto start = std::chrono::steady_clock::now();
    NNRT_RETURN_IF_ERROR(Advance(stop));
    seconds +=
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start)
            .count();
  }
  if (ready_.empty()) return std::nullopt;
  Piece piece = std::move(ready_.front());
  ready_.pop_front();
  return piece;
}

}  // namespace nnrt::language
