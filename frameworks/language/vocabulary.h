#ifndef NNRT_FRAMEWORKS_LANGUAGE_VOCABULARY_H_
#define NNRT_FRAMEWORKS_LANGUAGE_VOCABULARY_H_

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "graph/status.h"

namespace nnrt::language {

using Token = int32_t;
using Tokens = std::vector<Token>;

inline constexpr int64_t kMaxVocabulary = 1 << 21;

// With GGUF's numbers.
enum class TokenType : uint8_t {
  kNormal = 1,
  kUnknown,
  kControl,
  kAdded,
  kUnused,
  kByte
};

// A tokenizer as its file describes it.
struct Vocabulary {
  // Where SentencePiece adds a space: before the text, or also after each
  // special token. `kIfMissing` forms add none before another.
  enum class Space : uint8_t {
    kNever,
    kFirstIfMissing,
    kAlwaysIfMissing,
    kAlways
  };

  // From "left right".
  absl::Status AddMerge(const std::string& pair) {
    const size_t gap = pair.find(' ', 1);
    if (gap == std::string::npos) {
      return InvalidError("the merge ", Quoted(pair), " is no pair");
    }
    merges.emplace_back(pair.substr(0, gap), pair.substr(gap + 1));
    return absl::OkStatus();
  }

  // Otherwise it is SentencePiece's, whose tokens are text.
  bool is_byte_level = true;
  std::vector<std::string> tokens;
  std::vector<TokenType> types;
  // One of these two says what merges first.
  std::vector<std::pair<std::string, std::string>> merges;
  std::vector<float> scores;

  bool normalizes = false;  // To NFC.
  Space space = Space::kNever;
  // Each cuts the pieces of the one before, around its matches.
  std::vector<std::string> patterns;
  // A piece that is a token is not merged.
  bool keeps_whole_pieces = false;

  std::optional<Token> start;
  bool adds_start = false;
  Tokens ends;
  std::string chat_template;
};

// SentencePiece's spelling of a space.
inline constexpr char kSpaceMark[] = "\u2581";

inline constexpr char kGpt2Pattern[] =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_VOCABULARY_H_
