#ifndef NNRT_FRAMEWORKS_LANGUAGE_SEQUENCE_H_
#define NNRT_FRAMEWORKS_LANGUAGE_SEQUENCE_H_

#include <memory>
#include <string>
#include <vector>

#include "frameworks/language/language_model.h"
#include "frameworks/runtime/states.h"

namespace nnrt::language {

// The tokens that a model has read, with their cache. One thread uses it at a
// time, and a call that fails leaves it as it was, or empty if memory ran out.
class Sequence {
 public:
  static absl::StatusOr<std::unique_ptr<Sequence>> Create(
      std::shared_ptr<const LanguageModel> model);
  Sequence(std::shared_ptr<const LanguageModel> model, Runner runner);

  const LanguageModel& model() const { return *model_; }
  const Tokens& tokens() const { return tokens_; }
  Runner& runner() { return runner_; }

  // Gives the logits after each of the last `wanted` tokens, until the next
  // call. More than one are only for a model that can_check_drafts.
  absl::StatusOr<absl::Span<const float>> Feed(absl::Span<const Token> tokens,
                                               const StopToken& stop,
                                               int64_t wanted = 1);
  // Fails unless that many tokens fit the context.
  absl::Status CheckFits(int64_t length) const;
  // Keeps the first tokens.
  absl::Status Rewind(int64_t length);

  // `note` is any text, which Restore gives back.
  absl::Status Save(const std::string& path, const std::string& note = "");
  absl::StatusOr<std::string> Restore(const std::string& path);

 private:
  absl::Status Run(absl::Span<const Token> tokens, int64_t wanted,
                   const StopToken& stop);
  absl::Status Adopt(const Graph& saved);

  std::shared_ptr<const LanguageModel> model_;
  Runner runner_;
  States states_{runner_};
  Tokens tokens_;
  std::vector<TensorView> inputs_;
  std::vector<OutputBuffer> outputs_;
  // By input.
  std::vector<std::vector<int64_t>> lists_;
  std::vector<float> widened_;
};

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_SEQUENCE_H_
