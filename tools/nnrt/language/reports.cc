#include "tools/nnrt/language/reports.h"

#include "frameworks/language/json_file.h"

namespace nnrt::cli {

namespace {

using language::Json;

std::string Line(const Json& json) {
  return json.dump(-1, ' ', /*ensure_ascii=*/true,
                   Json::error_handler_t::replace);
}

Json ScoreJson(const language::Scored& scored) {
  return {{"token", scored.token}, {"logprob", scored.score}};
}

}  // namespace

std::string ToJson(const Spoken& spoken) {
  const language::ReplyFacts& facts = spoken.facts;
  Json json = {{"text", spoken.text},
               {"ending", Name(facts.ending)},
               {"prompt_tokens", facts.prompt_tokens},
               {"reused_tokens", facts.reused_tokens},
               {"tokens", facts.tokens},
               {"prompt_seconds", facts.prompt_seconds},
               {"seconds", facts.seconds}};
  for (const language::Piece& piece : spoken.pieces) {
    Json& entry = json["logprobs"].emplace_back(ScoreJson(piece.logprobs[0]));
    entry["text"] = piece.text;
    Json& likeliest = entry["likeliest"] = Json::array();
    for (const language::Scored& other :
         absl::MakeSpan(piece.logprobs).subspan(1)) {
      likeliest.push_back(ScoreJson(other));
    }
  }
  return Line(json);
}

std::string ToJson(const LanguageBench& bench) {
  return Line({{"model", bench.model},
               {"device", bench.device},
               {"prompt_tokens", bench.prompt_tokens},
               {"context", bench.context},
               {"prompt_tokens_per_second", bench.prompt_tokens_per_second},
               {"tokens_per_second", bench.tokens_per_second},
               {"load_ms", bench.load_ms},
               {"first_token_ms", bench.first_token_ms},
               {"peak_memory_bytes", bench.peak_memory_bytes}});
}

std::string ToJson(const std::vector<language::Message>& messages) {
  Json list = Json::array();
  for (const auto& [role, content] : messages) {
    list.push_back({{"role", role}, {"content", content}});
  }
  return Line(list);
}

absl::StatusOr<std::vector<language::Message>> MessagesOf(
    const std::string& json) {
  std::vector<language::Message> messages;
  NNRT_RETURN_IF_ERROR(language::ReadJson(json, [&](const Json& list) {
    for (const Json& entry : list) {
      language::Message& message = messages.emplace_back();
      entry.at("role").get_to(message.role);
      entry.at("content").get_to(message.content);
    }
    return absl::OkStatus();
  }));
  return messages;
}

}  // namespace nnrt::cli
