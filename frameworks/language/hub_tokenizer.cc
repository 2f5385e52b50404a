#include "frameworks/language/hub_tokenizer.h"

#include <algorithm>

#include "frameworks/language/json_file.h"
#include "ops/op_view.h"

namespace nnrt::language {

namespace {

using Space = Vocabulary::Space;

// A stage is one step, none, or a Sequence of them.
std::vector<const Json*> StepsOf(const Json& stage, const char* list) {
  if (stage.is_null()) return {};
  if (stage.at("type") != "Sequence") return {&stage};
  std::vector<const Json*> steps;
  for (const Json& step : stage.at(list)) steps.push_back(&step);
  return steps;
}

absl::Status Refuse(const char* stage, const Json& step) {
  return UnsupportedError("this ", stage, " of type ",
                          Quoted(step.at("type").get<std::string>()),
                          " is not supported");
}

absl::Status ReadNormalizer(const Json& step, Vocabulary& vocabulary) {
  const Json& type = step.at("type");
  if (type == "NFC") {
    vocabulary.normalizes = true;
  } else if (type == "Prepend" && step.at("prepend") == kSpaceMark) {
    vocabulary.space = Space::kAlways;
  } else if (type != "Replace" || Member(step.at("pattern"), "String") != " " ||
             step.at("content") != kSpaceMark) {
    return Refuse("normalizer", step);
  }
  return absl::OkStatus();
}

absl::Status ReadPreTokenizer(const Json& step, Vocabulary& vocabulary) {
  const Json& type = step.at("type");
  // Later steps would see the bytes' spelling.
  if (vocabulary.is_byte_level) return Refuse("pre-tokenizer", step);
  if (type == "Digits") {
    vocabulary.patterns.emplace_back(
        step.at("individual_digits").get<bool>() ? R"(\p{N})" : R"(\p{N}+)");
  } else if (type == "Split" && step.at("behavior") == "Isolated" &&
             !MemberOr(step, "invert", false)) {
    vocabulary.patterns.push_back(
        step.at("pattern").at("Regex").get<std::string>());
  } else if (type == "ByteLevel" &&
             !MemberOr(step, "add_prefix_space", false)) {
    vocabulary.is_byte_level = true;
    if (MemberOr(step, "use_regex", true)) {
      vocabulary.patterns.emplace_back(kGpt2Pattern);
    }
  } else if (type == "Metaspace" && step.at("replacement") == kSpaceMark &&
             vocabulary.patterns.empty()) {
    const auto scheme = MemberOr<std::string>(
        step, "prepend_scheme",
        MemberOr(step, "add_prefix_space", true) ? "always" : "never");
    if (scheme != "never") {
      vocabulary.space =
          scheme == "first" ? Space::kFirstIfMissing : Space::kAlwaysIfMissing;
    }
    if (MemberOr(step, "split", true)) {
      vocabulary.patterns.emplace_back(" [^ ]*");
    }
  } else {
    return Refuse("pre-tokenizer", step);
  }
  return absl::OkStatus();
}

absl::Status ReadPostProcessor(const Json& step, Vocabulary& vocabulary) {
  if (step.at("type") == "ByteLevel") return absl::OkStatus();
  const Json& items = Member(step, "single");
  if (step.at("type") != "TemplateProcessing" || items.size() > 2 ||
      !items.at(items.size() - 1).contains("Sequence")) {
    return Refuse("post-processor", step);
  }
  if (items.size() == 1) return absl::OkStatus();
  const auto name = items.at(0).at("SpecialToken").at("id").get<std::string>();
  vocabulary.start = static_cast<Token>(
      CountOf(step.at("special_tokens").at(name).at("ids").at(0)));
  vocabulary.adds_start = true;
  return absl::OkStatus();
}

absl::Status SetToken(const Json& number, const std::string& text,
                      TokenType type, Vocabulary& vocabulary) {
  const int64_t id = CountOf(number);
  NNRT_RETURN_IF_ERROR(CheckInRange("token", id, 0, kMaxVocabulary - 1));
  if (id >= std::ssize(vocabulary.tokens)) {
    vocabulary.tokens.resize(id + 1);
    vocabulary.types.resize(id + 1, TokenType::kUnused);
  }
  vocabulary.tokens[id] = text;
  vocabulary.types[id] = type;
  return absl::OkStatus();
}

absl::Status ReadTokens(const Json& file, Vocabulary& vocabulary) {
  const Json& model = file.at("model");
  if (const auto type = MemberOr<std::string>(model, "type", "BPE");
      type != "BPE") {
    return UnsupportedError("the tokenizer ", Quoted(type),
                            " is not supported");
  }
  for (const char* name : {"continuing_subword_prefix", "end_of_word_suffix"}) {
    if (!MemberOr<std::string>(model, name, "").empty()) {
      return UnsupportedError(name, " is not supported");
    }
  }
  vocabulary.keeps_whole_pieces = MemberOr(model, "ignore_merges", false);
  const bool has_bytes = MemberOr(model, "byte_fallback", false);
  for (const auto& [text, id] :
       model.at("vocab").get_ref<const Json::object_t&>()) {
    const bool is_byte = has_bytes && text.size() == 6 &&
                         text.starts_with("<0x") && text.ends_with('>');
    NNRT_RETURN_IF_ERROR(SetToken(
        id, text, is_byte ? TokenType::kByte : TokenType::kNormal, vocabulary));
  }
  for (const Json& added : Member(file, "added_tokens")) {
    const auto text = added.at("content").get<std::string>();
    for (const char* flag : {"lstrip", "rstrip", "single_word"}) {
      if (MemberOr(added, flag, false)) {
        return UnsupportedError("token ", Quoted(text), ": ", flag,
                                " is not supported");
      }
    }
    const TokenType type =
        Member(model, "unk_token") == text  ? TokenType::kUnknown
        : MemberOr(added, "special", false) ? TokenType::kControl
                                            : TokenType::kAdded;
    NNRT_RETURN_IF_ERROR(SetToken(added.at("id"), text, type, vocabulary));
  }
  vocabulary.merges.reserve(model.at("merges").size());
  for (const Json& merge : model.at("merges")) {
    if (merge.is_array()) {
      vocabulary.merges.emplace_back(merge.at(0).get<std::string>(),
                                     merge.at(1).get<std::string>());
    } else {
      NNRT_RETURN_IF_ERROR(
          vocabulary.AddMerge(merge.get_ref<const std::string&>()));
    }
  }
  return absl::OkStatus();
}

absl::Status ReadTokenizer(const Json& file, Vocabulary& vocabulary) {
  vocabulary.is_byte_level = false;
  for (const Json* step : StepsOf(Member(file, "normalizer"), "normalizers")) {
    NNRT_RETURN_IF_ERROR(ReadNormalizer(*step, vocabulary));
  }
  for (const Json* step :
       StepsOf(Member(file, "pre_tokenizer"), "pretokenizers")) {
    NNRT_RETURN_IF_ERROR(ReadPreTokenizer(*step, vocabulary));
  }
  for (const Json* step :
       StepsOf(Member(file, "post_processor"), "processors")) {
    NNRT_RETURN_IF_ERROR(ReadPostProcessor(*step, vocabulary));
  }
  return ReadTokens(file, vocabulary);
}

void ReadSettings(const Json& file, Vocabulary& vocabulary) {
  const auto token = [&](const char* name) -> std::optional<Token> {
    const Json& entry = Member(file, name);
    if (entry.is_null()) return std::nullopt;
    const auto found = std::ranges::find(
        vocabulary.tokens,
        (entry.is_object() ? entry.at("content") : entry).get<std::string>());
    return found != vocabulary.tokens.end()
               ? std::optional<Token>(found - vocabulary.tokens.begin())
               : std::nullopt;
  };
  if (!vocabulary.start) vocabulary.start = token("bos_token");
  vocabulary.adds_start = vocabulary.start && MemberOr(file, "add_bos_token",
                                                       vocabulary.adds_start);
  if (const std::optional<Token> end = token("eos_token")) {
    vocabulary.ends.push_back(*end);
  }
  const Json& templates = Member(file, "chat_template");
  if (templates.is_string()) {
    vocabulary.chat_template = templates.get<std::string>();
  }
  for (const Json& entry : templates) {
    if (Member(entry, "name") == "default") {
      vocabulary.chat_template = entry.at("template").get<std::string>();
    }
  }
}

}  // namespace

absl::StatusOr<Vocabulary> ReadHubVocabulary(const std::string& folder) {
  Vocabulary vocabulary;
  NNRT_RETURN_IF_ERROR(ReadJsonFile(
      folder + "/tokenizer.json",
      [&](const Json& file) { return ReadTokenizer(file, vocabulary); }));
  if (const std::string path = folder + "/tokenizer_config.json";
      Exists(path)) {
    NNRT_RETURN_IF_ERROR(ReadJsonFile(path, [&](const Json& file) {
      ReadSettings(file, vocabulary);
      return absl::OkStatus();
    }));
  }
  if (const std::string path = folder + "/chat_template.jinja"; Exists(path)) {
    NNRT_ASSIGN_OR_RETURN(vocabulary.chat_template, ReadTextFile(path));
  }
  for (const char* name :
       {"/config.json", "/generation_config.json", "/genai_config.json"}) {
    if (!Exists(folder + name)) continue;
    NNRT_RETURN_IF_ERROR(ReadJsonFile(folder + name, [&](const Json& file) {
      // One number iterates as a list of itself.
      for (const Json& id :
           Member(file.contains("model") ? file.at("model") : file,
                  "eos_token_id")) {
        vocabulary.ends.push_back(static_cast<Token>(CountOf(id)));
      }
      return absl::OkStatus();
    }));
  }
  return vocabulary;
}

}  // namespace nnrt::language
