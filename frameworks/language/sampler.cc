#include "frameworks/language/sampler.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "frameworks/language/utf8.h"
#include "ops/op_view.h"

namespace nnrt::language {

namespace {

bool IsBetter(const Scored& a, const Scored& b) {
  return a.score != b.score ? a.score > b.score : a.token < b.token;
}

// The best `count` of those above `floor`, in order. False if it met a NaN.
bool FindBest(absl::Span<const float> logits, int64_t count, float floor,
              std::vector<Scored>& best) {
  best.clear();
  for (Token token = 0; token < std::ssize(logits); ++token) {
    if (logits[token] <= floor) continue;
    if (std::isnan(logits[token])) return false;
    best.push_back({token, logits[token]});
    if (std::ssize(best) < 2 * count) continue;
    std::nth_element(best.begin(), best.begin() + count - 1, best.end(),
                     IsBetter);
    best.resize(count);
    floor = best.back().score;
  }
  std::ranges::sort(best, IsBetter);
  best.resize(std::min(count, std::ssize(best)));
  return true;
}

constexpr float kNever = -std::numeric_limits<float>::infinity();

}  // namespace

absl::Status Sampling::Check() const {
  constexpr int64_t kAny = std::numeric_limits<int64_t>::max();
  NNRT_RETURN_IF_ERROR(
      CheckInRange("max_tokens", max_tokens.value_or(0), 0, kAny));
  NNRT_RETURN_IF_ERROR(CheckInRange("top_k", top_k, 0, kAny));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("logprobs", logprobs.value_or(0), 0, kMaxVocabulary));
  if (!std::isfinite(temperature) || temperature < 0) {
    return InvalidError("expected a temperature of 0 or more, found ",
                        temperature);
  }
  if (!(top_p > 0 && top_p <= 1)) {
    return InvalidError("expected a top_p above 0, up to 1, found ", top_p);
  }
  if (!(min_p >= 0 && min_p <= 1)) {
    return InvalidError("expected a min_p from 0 to 1, found ", min_p);
  }
  if (!(repetition_penalty >= 1e-3 && repetition_penalty <= 1e3)) {
    return InvalidError(
        "expected a repetition_penalty from 0.001 to 1000, found ",
        repetition_penalty);
  }
  for (const std::string& text : stop) {
    if (text.empty()) return InvalidError("a stop string is empty");
    NNRT_RETURN_IF_ERROR(InContext("a stop string", CheckUtf8(text)));
  }
  return absl::OkStatus();
}

Sampler::Sampler(const Sampling& sampling)
    : sampling_(sampling),
      random_(sampling.seed ? *sampling.seed : std::random_device()()) {}

absl::StatusOr<Token> Sampler::Choose(absl::Span<const float> logits,
                                      absl::Span<const Token> history) {
  if (const auto penalty = static_cast<float>(sampling_.repetition_penalty);
      penalty != 1) {
    penalized_.assign(logits.begin(), logits.end());
    for (const Token token : history) {
      penalized_[token] =
          logits[token] > 0 ? logits[token] / penalty : logits[token] * penalty;
    }
    logits = penalized_;
  }
  const int64_t all = std::ssize(logits);
  const int64_t count = sampling_.temperature == 0 ? 1
                        : sampling_.top_k == 0     ? all
                                               : std::min(sampling_.top_k, all);
  // No draw could reach a token that is this much less likely than the best.
  constexpr double kOutOfReach = 30;
  const float floor =
      count < all ? kNever
                  : std::nextafter(
                        static_cast<float>(std::ranges::max(logits) -
                                           kOutOfReach * sampling_.temperature),
                        kNever);
  if (!FindBest(logits, count, floor, candidates_) || candidates_.empty() ||
      std::isinf(candidates_[0].score)) {
    return InvalidError(
        "the model's logits are not finite; its weights may be damaged, or it "
        "may need a float32 cache");
  }
  if (candidates_.size() == 1) return candidates_[0].token;
  const double best = candidates_[0].score;
  double total = 0;
  for (Scored& each : candidates_) {
    each.score = static_cast<float>(
        std::exp((each.score - best) / sampling_.temperature));
    total += each.score;
  }
  double kept = 0;
  auto end = candidates_.begin();
  for (; end != candidates_.end() && kept < sampling_.top_p * total &&
         end->score >= sampling_.min_p;
       ++end) {
    kept += end->score;
  }
  // The standard's distributions differ between libraries.
  double point = static_cast<double>(random_() >> 11) * 0x1p-53 * kept;
  return std::find_if(
             candidates_.begin(), end - 1,
             [&](const Scored& each) { return (point -= each.score) < 0; })
      ->token;
}

std::vector<Scored> LogProbabilities(absl::Span<const float> logits,
                                     Token chosen, int64_t likeliest) {
  std::vector<Scored> list;
  FindBest(logits, std::max<int64_t>(likeliest, 1), kNever, list);
  const float best = list[0].score;
  list.resize(std::min(likeliest, std::ssize(list)));
  list.insert(list.begin(), {chosen, logits[chosen]});
  double total = 0;
  for (const float logit : logits) total += std::exp(logit - best);
  for (Scored& each : list) {
    each.score = static_cast<float>(each.score - best - std::log(total));
  }
  return list;
}

}  // namespace nnrt::language
