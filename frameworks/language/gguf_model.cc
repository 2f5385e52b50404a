#include "frameworks/language/gguf_model.h"

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "frameworks/language/gguf.h"
#include "ops/op_view.h"

namespace nnrt::language {

namespace {

// A file gives only the name of how its text is cut.
struct Cutting {
  const char* name;
  const char* patterns[2];
  bool normalizes;
  // As Llama 3 does, which also starts each text with a token.
  bool keeps_whole_pieces;
};

constexpr char kQwenPattern[] =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr char kLlamaPattern[] =
    R"((?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+)";
constexpr Cutting kCuttings[] = {{"gpt-2", {kGpt2Pattern}},
                                 {"smollm", {R"(\p{N})", kGpt2Pattern}},
                                 {"qwen2", {kQwenPattern}, true},
                                 {"deepseek-r1-qwen", {kQwenPattern}, true},
                                 {"llama-bpe", {kLlamaPattern}, false, true},
                                 {"llama3", {kLlamaPattern}, false, true}};

std::string TokenizerKey(const char* name) {
  return absl::StrCat("tokenizer.ggml.", name);
}

absl::Status ReadByteLevel(GgufKeys& keys, Vocabulary& vocabulary) {
  const auto name = keys.Take<std::string>(TokenizerKey("pre"));
  NNRT_RETURN_IF_ERROR(keys.status());
  const auto* cutting = std::ranges::find(kCuttings, name, &Cutting::name);
  if (cutting == std::end(kCuttings)) {
    return UnsupportedError("the pre-tokenizer ", Quoted(name),
                            " is not supported");
  }
  for (const char* pattern : cutting->patterns) {
    if (pattern != nullptr) vocabulary.patterns.emplace_back(pattern);
  }
  vocabulary.normalizes = cutting->normalizes;
  vocabulary.adds_start = vocabulary.keeps_whole_pieces =
      cutting->keeps_whole_pieces;
  const auto merges = keys.Take<GgufKeys::Strings>(TokenizerKey("merges"));
  vocabulary.merges.reserve(merges.size());
  for (const std::string& merge : merges) {
    NNRT_RETURN_IF_ERROR(vocabulary.AddMerge(merge));
  }
  return absl::OkStatus();
}

absl::Status ReadVocabulary(GgufKeys& keys, Vocabulary& vocabulary) {
  const auto model = keys.Take<std::string>(TokenizerKey("model"));
  NNRT_RETURN_IF_ERROR(keys.status());
  if (model != "gpt2" && model != "llama") {
    return UnsupportedError("the tokenizer ", Quoted(model),
                            " is not supported");
  }
  vocabulary.is_byte_level = model == "gpt2";
  vocabulary.tokens = keys.Take<GgufKeys::Strings>(TokenizerKey("tokens"));
  for (const double type : keys.Take<GgufKeys::Numbers>(
           TokenizerKey("token_type"),
           GgufKeys::Numbers(vocabulary.tokens.size(), 1))) {
    if (!(type >= 1 && type <= 6)) {
      return InvalidError("a token has the type ", type);
    }
    vocabulary.types.push_back(static_cast<TokenType>(type));
  }
  if (vocabulary.is_byte_level) {
    NNRT_RETURN_IF_ERROR(ReadByteLevel(keys, vocabulary));
  } else {
    const auto scores = keys.Take<GgufKeys::Numbers>(TokenizerKey("scores"));
    vocabulary.scores.assign(scores.begin(), scores.end());
    vocabulary.adds_start = true;
    vocabulary.start = 1;
    if (keys.TakeCount(TokenizerKey("add_space_prefix"), 1) != 0) {
      vocabulary.space = Vocabulary::Space::kAlways;
    }
  }
  const auto token = [&](const char* name) -> std::optional<Token> {
    const int64_t id = keys.TakeCount(TokenizerKey(name), kMaxVocabulary);
    return id < std::ssize(vocabulary.tokens)
               ? std::optional(static_cast<Token>(id))
               : std::nullopt;
  };
  if (keys.Has(TokenizerKey("bos_token_id"))) {
    vocabulary.start = token("bos_token_id");
  }
  vocabulary.adds_start = keys.TakeCount(TokenizerKey("add_bos_token"),
                                         vocabulary.adds_start ? 1 : 0) != 0;
  for (const char* name : {"eos_token_id", "eot_token_id", "eom_token_id"}) {
    if (const std::optional<Token> end = token(name)) {
      vocabulary.ends.push_back(*end);
    }
  }
  vocabulary.chat_template =
      keys.Take<std::string>("tokenizer.chat_template", "");
  return keys.status();
}

absl::Status ReadArchitecture(GgufKeys& keys, Architecture& model) {
  const auto family = keys.Take<std::string>("general.architecture");
  NNRT_RETURN_IF_ERROR(keys.status());
  NNRT_ASSIGN_OR_RETURN(model.family, FindFamily(family));
  const std::string prefix = family + ".";
  const auto count = [&](const char* name,
                         std::optional<int64_t> fallback = std::nullopt) {
    return keys.TakeCount(prefix + name, fallback);
  };
  model.layers = count("block_count");
  model.context = count("context_length");
  model.width = count("embedding_length");
  model.inner_width = count("feed_forward_length");
  model.heads = count("attention.head_count");
  model.shared_heads = count("attention.head_count_kv", model.heads);
  model.head_size = count("attention.key_length",
                          model.width / std::max<int64_t>(model.heads, 1));
  model.epsilon = static_cast<float>(
      keys.Take<double>(prefix + "attention.layer_norm_rms_epsilon"));
  model.rope_base = keys.Take<double>(prefix + "rope.freq_base", 10000);
  model.is_interleaved = model.family->is_interleaved_in_gguf;
  const auto scaling =
      keys.Take<std::string>(prefix + "rope.scaling.type", "linear");
  const auto factor =
      keys.Take<double>(prefix + "rope.scaling.factor",
                        keys.Take<double>(prefix + "rope.scale_linear", 1));
  NNRT_RETURN_IF_ERROR(keys.status());
  NNRT_RETURN_IF_ERROR(model.Check());
  if (scaling != "linear" && scaling != "none") {
    return UnsupportedError(prefix, "rope.scaling.type ", Quoted(scaling),
                            " is not supported");
  }
  if (scaling == "linear" && factor != 0) {
    model.rope_divisors.assign(model.head_size / 2, static_cast<float>(factor));
  }
  const std::pair<const char*, int64_t> usual[] = {
      {"attention.value_length", model.head_size},
      {"rope.dimension_count", model.head_size},
      {"expert_count", 0},
      {"expert_used_count", 0},
      {"attention.causal", 1},
      {"attention.sliding_window", 0}};
  for (const auto& [name, value] : usual) {
    if (const int64_t found = count(name, value); found != value) {
      return UnsupportedError(prefix, name, " of ", found, " is not supported");
    }
  }
  // These change no result.
  for (const char* name : {"vocab_size", "rope.scaling.original_context_length",
                           "rope.scaling.finetuned"}) {
    count(name, 0);
  }
  keys.Take<std::string>(prefix + "tensor_data_layout", "");
  if (const std::optional<std::string> other = keys.FirstLeft(prefix)) {
    return UnsupportedError(
        "the key ", Quoted(*other),
        " is not supported, and may change the model's arithmetic");
  }
  return keys.status();
}

absl::Status AddOtherParts(GgufKeys& keys, const std::string& path,
                           Checkpoint& checkpoint) {
  const int64_t count = keys.TakeCount("split.count", 0);
  if (count <= 1) return keys.status();
  NNRT_RETURN_IF_ERROR(CheckInRange("split.count", count, 1, kMaxFiles));
  const auto suffix = [&](int64_t index) {
    return absl::StrCat("-", absl::Dec(index + 1, absl::kZeroPad5), "-of-",
                        absl::Dec(count, absl::kZeroPad5), ".gguf");
  };
  if (keys.TakeCount("split.no") != 0 || !absl::EndsWith(path, suffix(0))) {
    return InvalidError("it is one of ", count,
                        " parts; name the first, which ends in ", suffix(0));
  }
  for (int64_t index = 1; index < count; ++index) {
    const std::string name =
        path.substr(0, path.size() - suffix(0).size()) + suffix(index);
    NNRT_ASSIGN_OR_RETURN(checkpoint.files.emplace_back(), File::Open(name));
    absl::StatusOr<GgufFile> part = ReadGguf(checkpoint.files.back());
    NNRT_RETURN_IF_ERROR(InContext(Quoted(name), part.status()));
    checkpoint.tensors.merge(part->tensors);
    if (part->keys.TakeCount("split.no") != index || !part->tensors.empty()) {
      return InvalidError(Quoted(name), " is not part ", index + 1,
                          " of this model");
    }
  }
  return absl::OkStatus();
}

absl::Status TakeRopeDivisors(Checkpoint& checkpoint) {
  const auto entry = checkpoint.tensors.extract("rope_freqs.weight");
  if (!entry) return absl::OkStatus();
  const int64_t pairs = checkpoint.architecture.head_size / 2;
  if (entry.mapped().shape != Shape{pairs}) {
    return InvalidError("expected ", pairs, " rope_freqs, found ",
                        entry.mapped().shape.ToString());
  }
  std::vector<float> own(pairs);
  NNRT_RETURN_IF_ERROR(entry.mapped().ReadFloats(0, pairs, own.data()));
  std::vector<float>& divisors = checkpoint.architecture.rope_divisors;
  divisors.resize(pairs, 1);
  std::ranges::transform(divisors, own, divisors.begin(), std::multiplies());
  return absl::OkStatus();
}

}  // namespace

absl::Status ReadGgufModel(const File& file, const std::string& path,
                           Checkpoint& checkpoint, Vocabulary& vocabulary) {
  NNRT_ASSIGN_OR_RETURN(GgufFile gguf, ReadGguf(file));
  checkpoint.files = {file};
  checkpoint.tensors = std::move(gguf.tensors);
  NNRT_RETURN_IF_ERROR(AddOtherParts(gguf.keys, path, checkpoint));
  NNRT_RETURN_IF_ERROR(ReadArchitecture(gguf.keys, checkpoint.architecture));
  NNRT_RETURN_IF_ERROR(TakeRopeDivisors(checkpoint));
  return ReadVocabulary(gguf.keys, vocabulary);
}

}  // namespace nnrt::language
