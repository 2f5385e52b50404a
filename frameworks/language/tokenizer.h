#ifndef NNRT_FRAMEWORKS_LANGUAGE_TOKENIZER_H_
#define NNRT_FRAMEWORKS_LANGUAGE_TOKENIZER_H_

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "frameworks/language/splitter.h"
#include "frameworks/language/vocabulary.h"

namespace nnrt::language {

struct TextPart {
  std::string text;
  // Only here does the name of a control token stand for that token.
  bool is_markup = false;
};

// Byte-level BPE, or SentencePiece's. Many threads may use it at once.
class Tokenizer {
 public:
  static absl::StatusOr<Tokenizer> Create(Vocabulary vocabulary);

  // Adds no start token.
  absl::StatusOr<Tokens> Encode(absl::Span<const TextPart> parts) const;
  // Adds the start token, if the model wants one and the text has none.
  absl::StatusOr<Tokens> EncodePrompt(const TextPart& prompt) const;
  // Control tokens are spelt out.
  absl::StatusOr<std::string> Decode(absl::Span<const Token> tokens) const;

  // What the token adds to a text: nothing for a control token, or one past the
  // vocabulary.
  absl::string_view BytesOf(Token token) const;
  std::optional<Token> FindSpecial(absl::string_view name) const;
  bool EndsText(Token token) const;
  const Vocabulary& vocabulary() const { return vocabulary_; }

 private:
  struct Merge {
    // The lowest comes first.
    float rank;
    Token token;
  };

  // The bytes that each token stands for, end to end.
  struct Texts {
    absl::string_view operator[](Token id) const {
      return {bytes.data() + starts[id], starts[id + 1] - starts[id]};
    }

    std::string bytes;
    std::vector<uint32_t> starts = {0};
  };
  // Hashes and compares a token as its text.
  struct ByText {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)

    absl::string_view Of(Token id) const { return (*texts)[id]; }
    static absl::string_view Of(absl::string_view text) { return text; }
    size_t operator()(const auto& a) const { return absl::HashOf(Of(a)); }
    bool operator()(const auto& a, const auto& b) const {
      return Of(a) == Of(b);
    }

    const Texts* texts = nullptr;
  };

  explicit Tokenizer(Vocabulary vocabulary)
      : vocabulary_(std::move(vocabulary)) {}

  int64_t size() const { return std::ssize(vocabulary_.types); }
  absl::string_view TextOf(Token id) const { return (*texts_)[id]; }

  absl::Status IndexTokens();
  absl::Status IndexMerges();
  std::string Unspelled(absl::string_view token) const;
  Token Find(absl::string_view bytes) const;
  std::optional<Token> SpecialAt(absl::string_view text, bool is_markup) const;
  absl::Status EncodePlain(std::string text, bool is_first,
                           Tokens& tokens) const;
  std::optional<Merge> MergeOf(Token left, Token right,
                               absl::string_view both) const;
  void EncodePiece(absl::string_view piece, Tokens& tokens) const;

  // Its tokens and its merges are gone.
  Vocabulary vocabulary_;
  std::unique_ptr<Texts> texts_ = std::make_unique<Texts>();
  std::vector<Splitter> splitters_;
  absl::flat_hash_set<Token, ByText, ByText> plain_{0, ByText{texts_.get()},
                                                    ByText{texts_.get()}};
  absl::flat_hash_map<std::pair<Token, Token>, Merge> merges_;
  // Both by their first byte. The longest special token comes first.
  std::array<Token, 256> bytes_;
  std::array<Tokens, 256> specials_;
  std::optional<Token> unknown_;
};

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_TOKENIZER_H_
