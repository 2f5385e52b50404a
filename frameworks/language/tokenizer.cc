#include "frameworks/language/tokenizer.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <new>
#include <queue>
#include <tuple>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "frameworks/language/utf8.h"
#include "ops/op_view.h"

namespace nnrt::language {

namespace {

constexpr Token kNone = -1;
constexpr size_t kMaxTextBytes = size_t{64} << 20;
constexpr size_t kMaxSpecials = 1 << 16;

// Byte-level tokens spell the bytes that are no visible character of Latin-1
// with these characters, from U+0100 on.
constexpr auto kHiddenBytes = [] {
  std::array<char, 68> hidden = {};
  for (int byte = 0, count = 0; byte < 256; ++byte) {
    if (byte <= ' ' || (byte >= 127 && byte <= 160) || byte == 173) {
      hidden[count++] = static_cast<char>(byte);
    }
  }
  return hidden;
}();

// For an empty map. If Abseil's gets no memory, it cannot even be destroyed.
template <typename Map>
void Reserve(Map& map, size_t count) try {
  map.reserve(count);
} catch (const std::bad_alloc&) {
  new (&map) Map();
  throw;
}

uint8_t FirstByte(absl::string_view text) { return text[0]; }

}  // namespace

std::string Tokenizer::Unspelled(absl::string_view token) const {
  if (!vocabulary_.is_byte_level) {
    return absl::StrReplaceAll(token, {{kSpaceMark, " "}});
  }
  std::string bytes;
  for (absl::string_view rest = token; !rest.empty();) {
    int32_t code = 0;
    const size_t size = CharacterSize(rest, &code);
    if (size == 0 || code >= 256 + std::ssize(kHiddenBytes)) {
      return std::string(token);
    }
    bytes += code < 256 ? static_cast<char>(code) : kHiddenBytes[code - 256];
    rest.remove_prefix(size);
  }
  return bytes;
}

Token Tokenizer::Find(absl::string_view bytes) const {
  const auto found = plain_.find(bytes);
  return found != plain_.end() ? *found : kNone;
}

absl::Status Tokenizer::IndexTokens() {
  std::vector<std::string> tokens = std::exchange(vocabulary_.tokens, {});
  bytes_.fill(kNone);
  Reserve(plain_, tokens.size());
  texts_->starts.reserve(tokens.size() + 1);
  size_t specials = 0;
  for (Token id = 0; id < std::ssize(tokens); ++id) {
    std::string& token = tokens[id];
    const TokenType type = vocabulary_.types[id];
    if (type == TokenType::kNormal) {
      token = Unspelled(token);
      if (vocabulary_.is_byte_level && token.size() == 1) {
        bytes_[FirstByte(token)] = id;
      }
    } else if (type == TokenType::kByte) {
      uint32_t byte = 0;
      if (token.size() != 6 ||
          !absl::SimpleHexAtoi(token.substr(3, 2), &byte)) {
        return InvalidError("expected a byte as <0x41>, found the token ",
                            Quoted(token));
      }
      token = {static_cast<char>(byte)};
      bytes_[FirstByte(token)] = id;
    } else if (type != TokenType::kUnused && !token.empty()) {
      if (type == TokenType::kUnknown) unknown_ = id;
      if (type == TokenType::kAdded && !vocabulary_.is_byte_level) {
        token = Unspelled(token);
      }
      NNRT_RETURN_IF_ERROR(
          InContext("token " + Quoted(token), CheckUtf8(token)));
      NNRT_RETURN_IF_ERROR(
          CheckInRange("special tokens", ++specials, 0, kMaxSpecials));
      specials_[FirstByte(token)].push_back(id);
    }
    texts_->bytes += token;
    NNRT_RETURN_IF_ERROR(CheckInRange("bytes of tokens",
                                      std::ssize(texts_->bytes), 0, INT32_MAX));
    texts_->starts.push_back(static_cast<uint32_t>(texts_->bytes.size()));
    if (type == TokenType::kNormal) plain_.insert(id);
  }
  for (Tokens& alike : specials_) {
    std::ranges::stable_sort(alike, std::greater(),
                             [&](Token id) { return tokens[id].size(); });
  }
  return absl::OkStatus();
}

absl::Status Tokenizer::IndexMerges() {
  Reserve(merges_, vocabulary_.merges.size());
  int rank = 0;
  for (const auto& [first, second] : std::exchange(vocabulary_.merges, {})) {
    const std::string left = Unspelled(first);
    const std::string right = Unspelled(second);
    const std::string both = left + right;
    const std::array ids = {Find(left), Find(right), Find(both)};
    if (std::ranges::count(ids, kNone) == 0) {
      merges_.insert_or_assign({ids[0], ids[1]},
                               Merge{static_cast<float>(rank++), ids[2]});
    } else if (!FindSpecial(left) && !FindSpecial(right) &&
               !FindSpecial(both)) {
      return InvalidError("the merge of ", Quoted(first), " and ",
                          Quoted(second),
                          " has a token that the vocabulary lacks");
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<Tokenizer> Tokenizer::Create(Vocabulary vocabulary) {
  const int64_t size = std::ssize(vocabulary.tokens);
  NNRT_RETURN_IF_ERROR(CheckInRange("tokens", size, 1, kMaxVocabulary));
  NNRT_RETURN_IF_ERROR(
      CheckInRange("token types", std::ssize(vocabulary.types), size, size));
  if (!vocabulary.scores.empty()) {
    NNRT_RETURN_IF_ERROR(CheckInRange(
        "token scores", std::ssize(vocabulary.scores), size, size));
    if (std::ranges::any_of(vocabulary.scores,
                            [](float score) { return std::isnan(score); })) {
      return InvalidError("a token's score is NaN");
    }
  }
  if (vocabulary.adds_start) {
    NNRT_RETURN_IF_ERROR(CheckInRange(
        "start token", vocabulary.start.value_or(kNone), 0, size - 1));
  }
  Tokenizer tokenizer(std::move(vocabulary));
  for (const std::string& pattern : tokenizer.vocabulary_.patterns) {
    NNRT_ASSIGN_OR_RETURN(tokenizer.splitters_.emplace_back(),
                          Splitter::Compile(pattern));
  }
  NNRT_RETURN_IF_ERROR(tokenizer.IndexTokens());
  NNRT_RETURN_IF_ERROR(tokenizer.IndexMerges());
  // Files often name only one of those that their model ends with.
  for (const char* name : {"<|im_end|>", "<|eot_id|>", "<|eom_id|>",
                           "<|endoftext|>", "<|end_of_text|>"}) {
    if (const std::optional<Token> end = tokenizer.FindSpecial(name)) {
      tokenizer.vocabulary_.ends.push_back(*end);
    }
  }
  return tokenizer;
}

std::optional<Token> Tokenizer::SpecialAt(absl::string_view text,
                                          bool is_markup) const {
  for (const Token id : specials_[FirstByte(text)]) {
    if ((is_markup || vocabulary_.types[id] == TokenType::kAdded) &&
        absl::StartsWith(text, TextOf(id))) {
      return id;
    }
  }
  return std::nullopt;
}

std::optional<Token> Tokenizer::FindSpecial(absl::string_view name) const {
  const std::optional<Token> id =
      name.empty() ? std::nullopt : SpecialAt(name, true);
  return id && TextOf(*id) == name ? id : std::nullopt;
}

bool Tokenizer::EndsText(Token token) const {
  return std::ranges::count(vocabulary_.ends, token) > 0;
}

std::optional<Tokenizer::Merge> Tokenizer::MergeOf(
    Token left, Token right, absl::string_view both) const {
  if (vocabulary_.scores.empty()) {
    const auto found = merges_.find(std::pair(left, right));
    return found != merges_.end() ? std::optional(found->second) : std::nullopt;
  }
  const Token id = Find(both);
  return id != kNone ? std::optional(Merge{-vocabulary_.scores[id], id})
                     : std::nullopt;
}

void Tokenizer::EncodePiece(absl::string_view piece, Tokens& tokens) const {
  if (vocabulary_.keeps_whole_pieces && Find(piece) != kNone) {
    return tokens.push_back(Find(piece));
  }
  struct Symbol {
    Token token;
    // It is empty once it has been merged into the one before.
    int32_t begin, end;
    int32_t before, after;
  };
  std::vector<Symbol> symbols;
  for (int32_t at = 0, end = 0; at < std::ssize(piece); at = end) {
    end = at + (vocabulary_.is_byte_level
                    ? 1
                    : static_cast<int32_t>(CharacterSize(piece.substr(at))));
    const Token id = vocabulary_.is_byte_level
                         ? bytes_[FirstByte(piece.substr(at))]
                         : Find(piece.substr(at, end - at));
    // The tokenizer that trained such a model drops a byte that it lacks.
    if (id == kNone && vocabulary_.is_byte_level) continue;
    const auto index = static_cast<int32_t>(symbols.size());
    symbols.push_back({id, at, end, index - 1, index + 1});
  }
  // The rank, the left symbol, where the right one ends, and the result.
  using Candidate = std::tuple<float, int32_t, int32_t, Token>;
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>>
      candidates;
  const auto has_pair = [&](int32_t left) {
    return left >= 0 && symbols[left].after < std::ssize(symbols);
  };
  const auto consider = [&](int32_t index) {
    if (!has_pair(index)) return;
    const Symbol& left = symbols[index];
    const Symbol& right = symbols[left.after];
    if (const std::optional<Merge> merge =
            MergeOf(left.token, right.token,
                    piece.substr(left.begin, right.end - left.begin))) {
      candidates.emplace(merge->rank, index, right.end, merge->token);
    }
  };
  for (int32_t i = 0; i < std::ssize(symbols); ++i) consider(i);
  while (!candidates.empty()) {
    const auto [rank, index, end, token] = candidates.top();
    candidates.pop();
    Symbol& left = symbols[index];
    if (left.begin == left.end || !has_pair(index) ||
        symbols[left.after].end != end) {
      continue;
    }
    Symbol& right = symbols[left.after];
    left = {token, left.begin, end, left.before, right.after};
    right.end = right.begin;
    if (has_pair(index)) symbols[left.after].before = index;
    consider(left.before);
    consider(index);
  }
  for (const Symbol& symbol : symbols) {
    if (symbol.begin == symbol.end) continue;
    if (symbol.token != kNone) {
      tokens.push_back(symbol.token);
      continue;
    }
    for (const uint8_t byte :
         piece.substr(symbol.begin, symbol.end - symbol.begin)) {
      if (bytes_[byte] != kNone) {
        tokens.push_back(bytes_[byte]);
      } else if (unknown_ && (tokens.empty() || tokens.back() != *unknown_)) {
        tokens.push_back(*unknown_);
      }
    }
  }
}

absl::Status Tokenizer::EncodePlain(std::string text, bool is_first,
                                    Tokens& tokens) const {
  using enum Vocabulary::Space;
  if (text.empty()) return absl::OkStatus();
  if (vocabulary_.normalizes) text = ToNfc(text);
  if (!vocabulary_.is_byte_level) text = Unspelled(text);
  const Vocabulary::Space space = vocabulary_.space;
  if (space == kAlways ||
      (text[0] != ' ' &&
       (space == kAlwaysIfMissing || (space == kFirstIfMissing && is_first)))) {
    text.insert(0, " ");
  }
  std::vector<absl::string_view> pieces = {text};
  for (const Splitter& splitter : splitters_) {
    NNRT_RETURN_IF_ERROR(splitter.Split(pieces));
  }
  for (const absl::string_view piece : pieces) EncodePiece(piece, tokens);
  return absl::OkStatus();
}

absl::StatusOr<Tokens> Tokenizer::Encode(
    absl::Span<const TextPart> parts) const {
  Tokens tokens;
  std::string plain;
  size_t total = 0;
  for (const auto& [text, is_markup] : parts) {
    NNRT_RETURN_IF_ERROR(
        CheckInRange("bytes of text", total += text.size(), 0, kMaxTextBytes));
    NNRT_RETURN_IF_ERROR(CheckUtf8(text));
    for (absl::string_view rest = text; !rest.empty();) {
      const std::optional<Token> special = SpecialAt(rest, is_markup);
      if (special) {
        NNRT_RETURN_IF_ERROR(
            EncodePlain(std::exchange(plain, ""), tokens.empty(), tokens));
        tokens.push_back(*special);
      } else {
        plain += rest[0];
      }
      rest.remove_prefix(special ? TextOf(*special).size() : 1);
    }
  }
  NNRT_RETURN_IF_ERROR(EncodePlain(std::move(plain), tokens.empty(), tokens));
  return tokens;
}

absl::StatusOr<Tokens> Tokenizer::EncodePrompt(const TextPart& prompt) const {
  NNRT_ASSIGN_OR_RETURN(Tokens tokens, Encode({&prompt, 1}));
  if (vocabulary_.adds_start &&
      (tokens.empty() || tokens[0] != vocabulary_.start)) {
    tokens.insert(tokens.begin(), *vocabulary_.start);
  }
  return tokens;
}

absl::string_view Tokenizer::BytesOf(Token token) const {
  const bool shows = token < size() &&
                     vocabulary_.types[token] != TokenType::kControl &&
                     vocabulary_.types[token] != TokenType::kUnused;
  return shows ? TextOf(token) : absl::string_view();
}

absl::StatusOr<std::string> Tokenizer::Decode(
    absl::Span<const Token> tokens) const {
  std::string bytes;
  for (const Token token : tokens) {
    NNRT_RETURN_IF_ERROR(CheckInRange("token", token, 0, kMaxVocabulary));
    if (token < size() && vocabulary_.types[token] != TokenType::kUnused) {
      absl::StrAppend(&bytes, TextOf(token));
    }
  }
  if (vocabulary_.space != Vocabulary::Space::kNever &&
      bytes.starts_with(' ')) {
    bytes.erase(0, 1);
  }
  return TakeText(bytes, true);
}

}  // namespace nnrt::language
