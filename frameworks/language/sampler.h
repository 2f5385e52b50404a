#ifndef NNRT_FRAMEWORKS_LANGUAGE_SAMPLER_H_
#define NNRT_FRAMEWORKS_LANGUAGE_SAMPLER_H_

#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "frameworks/language/vocabulary.h"

namespace nnrt::language {

// nnrt/language.h says what each means.
struct Sampling {
  absl::Status Check() const;

  // None goes on to the end of the text or of the context.
  std::optional<int64_t> max_tokens;
  double temperature = 0.8;
  int64_t top_k = 40;
  double top_p = 0.95;
  double min_p = 0.05;
  double repetition_penalty = 1;
  // None takes a new one each time.
  std::optional<uint64_t> seed;
  std::vector<std::string> stop;
  // None reports no probabilities, and 0 only that of each chosen token.
  std::optional<int64_t> logprobs;
  bool drafts = true;
};

struct Scored {
  Token token;
  float score;
};

// Chooses tokens, with its steps in the order that `transformers` has them.
class Sampler {
 public:
  explicit Sampler(const Sampling& sampling);

  absl::StatusOr<Token> Choose(absl::Span<const float> logits,
                               absl::Span<const Token> history);

 private:
  const Sampling& sampling_;
  std::mt19937_64 random_;
  std::vector<float> penalized_;
  std::vector<Scored> candidates_;
};

// The log-probability of `chosen`, and then those of the likeliest tokens.
std::vector<Scored> LogProbabilities(absl::Span<const float> logits,
                                     Token chosen, int64_t likeliest);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_SAMPLER_H_
