#ifndef NNRT_FRAMEWORKS_LANGUAGE_LANGUAGE_MODEL_H_
#define NNRT_FRAMEWORKS_LANGUAGE_LANGUAGE_MODEL_H_

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "frameworks/language/chat_format.h"
#include "frameworks/runtime/compiled_model.h"
#include "graph/file.h"

namespace nnrt::language {

// An empty text or a 0 takes the default. nnrt/language.h says what each means.
struct LoadOptions {
  std::string device;
  std::string fallback;
  int threads = 0;
  std::string quantize;
  std::string cache_type;
  int64_t context = 0;
  std::string chat_format;
  // Here an empty one is none.
  std::optional<std::string> cache_folder;
  // Called on the loading thread with the share that is done. False cancels.
  std::function<bool(double)> progress;
};

// A tokenizer and a compiled decoder. It does not change, and many threads may
// use it at once, each through a Sequence.
class LanguageModel {
 public:
  // Which of the compiled model's operands are what.
  struct Ports {
    struct Cache {
      size_t input;
      size_t output;
      // Its value without tokens.
      TensorView empty;
    };

    size_t tokens = 0;
    size_t logits = 0;
    std::optional<size_t> positions;
    std::optional<size_t> mask;
    std::optional<size_t> wanted;
    std::vector<Cache> caches;
  };

  // A GGUF file, a Hugging Face folder, or an ONNX export or its folder.
  static absl::StatusOr<std::shared_ptr<const LanguageModel>> Load(
      const std::string& path, const LoadOptions& options);
  // Whether `path` is a folder or a GGUF file.
  static bool Recognises(const std::string& path);

  const Tokenizer& tokenizer() const { return *tokenizer_; }
  absl::StatusOr<Tokens> EncodeChat(absl::Span<const Message> messages) const {
    return language::EncodeChat(*tokenizer_, chat_format_, messages);
  }

  int64_t context() const { return context_; }
  // Of its logits, which may be more than its tokenizer has tokens.
  int64_t vocabulary_size() const { return vocabulary_size_; }
  // Whether a few tokens at once get the very logits that they would one by
  // one.
  bool can_check_drafts() const { return can_check_drafts_; }

  const std::shared_ptr<const CompiledModel>& compiled() const {
    return compiled_;
  }
  const Ports& ports() const { return ports_; }
  const std::vector<FileFacts>& files() const { return files_; }
  // Of all that a cache's contents depend on. The first call reads the model's
  // files again.
  absl::StatusOr<std::string> ContentDigest() const;

 private:
  friend class Loader;

  std::optional<Tokenizer> tokenizer_;
  std::string chat_format_;
  int64_t context_ = 0;
  int64_t vocabulary_size_ = 0;
  bool can_check_drafts_ = false;
  std::shared_ptr<const CompiledModel> compiled_;
  Ports ports_;
  std::vector<FileFacts> files_;
  std::function<absl::StatusOr<std::string>()> digest_;
  mutable std::mutex mutex_;
  mutable std::string known_digest_;
};

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_LANGUAGE_MODEL_H_
