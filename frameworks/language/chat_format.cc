#include "frameworks/language/chat_format.h"

#include <algorithm>
#include <ctime>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "frameworks/language/utf8.h"

namespace nnrt::language {

namespace {

using Parts = std::vector<TextPart>;
using Messages = absl::Span<const Message>;
using absl::StrContains;

constexpr size_t kAbsent = absl::string_view::npos;

// What follows `start` in a string literal of the template: up to `end`, or
// with none up to the literal's own end. None unless some such text is plain.
std::optional<std::string> LiteralAfter(absl::string_view source,
                                        absl::string_view start,
                                        absl::string_view end = "") {
  for (size_t at = source.rfind(start); at != kAbsent;
       at = source.substr(0, at).rfind(start)) {
    const absl::string_view rest = source.substr(at + start.size());
    const size_t quote = std::min(rest.find_first_of("'\"{"), rest.size());
    const size_t size = end.empty() ? quote : rest.substr(0, quote).find(end);
    if (size != kAbsent) return std::string(rest.substr(0, size));
  }
  return std::nullopt;
}

bool Trims(absl::string_view source) {
  return StrContains(source, "| trim") || StrContains(source, "|trim");
}

std::string ContentOf(const Message& message, absl::string_view source) {
  return std::string(Trims(source) ? Stripped(message.content)
                                   : message.content);
}

// Qwen3's earlier replies lose their reasoning.
std::string WithoutReasoning(absl::string_view reply) {
  constexpr absl::string_view kEnd = "</think>";
  const size_t end = reply.rfind(kEnd);
  if (end == kAbsent) return std::string(reply);
  return std::string(reply.substr(std::min(
      reply.find_first_not_of('\n', end + kEnd.size()), reply.size())));
}

Parts RenderChatMl(absl::string_view source, Messages messages) {
  Parts parts;
  const auto turn = [&](const std::string& role, std::string content) {
    parts.insert(parts.end(), {{absl::StrCat("<|im_start|>", role, "\n"), true},
                               {std::move(content)},
                               {"<|im_end|>\n", true}});
  };
  if (messages[0].role != "system") {
    std::optional<std::string> usual =
        LiteralAfter(source, "<|im_start|>system\n", "<|im_end|>");
    if (usual) turn("system", *std::move(usual));
  }
  for (const Message& message : messages) {
    const bool forgets =
        message.role == "assistant" && StrContains(source, "split('</think>')");
    turn(message.role, forgets ? WithoutReasoning(message.content)
                               : ContentOf(message, source));
  }
  parts.push_back(
      {"<|im_start|>assistant\n" +
           LiteralAfter(source, "<|im_start|>assistant\n").value_or(""),
       true});
  return parts;
}

std::string Today() {
  const time_t now = time(nullptr);
  tm day = {};
  localtime_r(&now, &day);
  // strftime's months would follow the app's locale.
  constexpr absl::string_view kMonths = "JanFebMarAprMayJunJulAugSepOctNovDec";
  return absl::StrCat(absl::Dec(day.tm_mday, absl::kZeroPad2), " ",
                      kMonths.substr(size_t{3} * day.tm_mon, 3), " ",
                      day.tm_year + 1900);
}

Parts RenderLlama3(absl::string_view source, Messages messages) {
  Parts parts = {{"<|begin_of_text|>", true}};
  const auto open = [&](const std::string& role) {
    parts.push_back(
        {absl::StrCat("<|start_header_id|>", role, "<|end_header_id|>\n\n"),
         true});
  };
  const auto turn = [&](const std::string& role, std::string content) {
    open(role);
    parts.insert(parts.end(), {{std::move(content)}, {"<|eot_id|>", true}});
  };
  // From Llama 3.1 on there is always a system turn, which opens with dates.
  if (const auto cutoff = LiteralAfter(source, "Cutting Knowledge Date: ")) {
    const std::string date =
        StrContains(source, "strftime_now")
            ? Today()
            : LiteralAfter(source, "date_string = \"").value_or("");
    std::string system = absl::StrCat("Cutting Knowledge Date: ", *cutoff,
                                      "Today Date: ", date, "\n\n");
    if (messages[0].role == "system") {
      system += ContentOf(messages[0], source);
      messages.remove_prefix(1);
    }
    turn("system", system);
  }
  for (const Message& message : messages) {
    turn(message.role, ContentOf(message, source));
  }
  open("assistant");
  return parts;
}

struct Format {
  const char* name;
  Parts (*render)(absl::string_view source, Messages messages);
  // A template of it has this, and of the form <|..|> only these.
  const char* opening;
  std::vector<absl::string_view> controls;
  // The first of those that it writes.
  size_t needed;
  // Stands in for a template that is not of it.
  const char* plain_source;
};

const std::vector<Format>& Formats() {
  static const auto& formats = *new std::vector<Format>{
      {"chatml",
       RenderChatMl,
       "<|im_start|>assistant\n",
       {"<|im_start|>", "<|im_end|>"},
       2,
       ""},
      {"llama3",
       RenderLlama3,
       "<|start_header_id|>assistant<|end_header_id|>\n\n",
       {"<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>",
        "<|eot_id|>", "<|eom_id|>", "<|python_tag|>"},
       4,
       "| trim"}};
  return formats;
}

// All that the code of SmolLM2's, Qwen's and Llama 3's templates names. Many
// others have the same tokens and write something else, and then name more.
constexpr char kKnownNames[] =
    " add_generation_prompt and arg_name arg_val arguments bos_token "
    "builtin_tools content custom_tools date_string defined elif else "
    "enable_thinking endfor endif endswith false first first_user_message for "
    "function if in indent index index0 is items iterable join last "
    "last_query_index length loop loop_messages lstrip m mapping message "
    "messages msg multi_step_tool name namespace none not ns or "
    "raise_exception reasoning_content reject role rstrip set split "
    "startswith strftime_now string strip system_message t tojson tool "
    "tool_call tool_calls tools tools_in_user_message trim true ";

bool NamesOnlyKnown(absl::string_view source) {
  static const std::string& literal =
      *new std::string(R"re("(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+')re");
  static const Splitter& tags = *new Splitter(
      *Splitter::Compile(absl::StrCat(R"((?s)\{#.*?#\}|\{[{%](?:)", literal,
                                      R"re(|[^"'}]|(?<![}%])\})*+\})re")));
  static const Splitter& words = *new Splitter(
      *Splitter::Compile(absl::StrCat("(?s)", literal, R"(|\w+)")));
  std::vector<absl::string_view> pieces = {source};
  if (!CheckUtf8(source).ok() || !tags.Split(pieces).ok()) return false;
  std::erase_if(pieces, [](absl::string_view piece) {
    return !absl::StartsWith(piece, "{{") && !absl::StartsWith(piece, "{%");
  });
  return words.Split(pieces).ok() &&
         std::ranges::all_of(pieces, [](absl::string_view word) {
           return !absl::ascii_isalpha(word[0]) ||
                  StrContains(kKnownNames, absl::StrCat(" ", word, " "));
         });
}

bool IsOf(const Format& format, absl::string_view source) {
  // Far more than any of them has, and little enough to search often.
  constexpr size_t kMostBytes = 1 << 15;
  if (source.size() > kMostBytes) return false;
  // What follows this opening depends on a choice that is not read here.
  const bool may_think = StrContains(source, "assistant\n<think>\n") &&
                         StrContains(source, "enable_thinking");
  if (!StrContains(source, format.opening) || may_think ||
      !NamesOnlyKnown(source)) {
    return false;
  }
  for (size_t at = source.find("<|"); at != kAbsent;
       at = source.find("<|", at + 1)) {
    if (std::ranges::none_of(format.controls, [&](absl::string_view name) {
          return absl::StartsWith(source.substr(at), name);
        })) {
      return false;
    }
  }
  return true;
}

absl::Status CheckMessages(Messages messages) {
  if (messages.empty()) return InvalidError("the chat has no messages");
  for (const Message& message : messages) {
    if (message.role != "system" && message.role != "user" &&
        message.role != "assistant") {
      return InvalidError("expected the role system, user or assistant, found ",
                          Quoted(message.role));
    }
  }
  if (messages.back().role == "assistant") {
    return InvalidError(
        "the chat ends with the assistant's message, and so has nothing to "
        "answer");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckChatFormat(absl::string_view format) {
  if (format.empty() ||
      std::ranges::count(Formats(), format, &Format::name) > 0) {
    return absl::OkStatus();
  }
  return InvalidError("expected the chat format chatml or llama3, found ",
                      Quoted(format));
}

absl::StatusOr<Tokens> EncodeChat(const Tokenizer& tokenizer,
                                  absl::string_view format, Messages messages) {
  NNRT_RETURN_IF_ERROR(CheckMessages(messages));
  const Vocabulary& vocabulary = tokenizer.vocabulary();
  const std::string source =
      absl::StrReplaceAll(vocabulary.chat_template, {{"\\n", "\n"}});
  const auto chosen = std::ranges::find_if(Formats(), [&](const Format& any) {
    return format.empty() ? IsOf(any, source) : format == any.name;
  });
  if (chosen == Formats().end()) {
    return UnsupportedError(
        source.empty() ? "the model has no chat template"
                       : "the model's chat template is not one that nnrt knows",
        "; choose chatml or llama3 with --chat-format (chat_format in C and "
        "Python)");
  }
  for (const absl::string_view name :
       absl::MakeSpan(chosen->controls).first(chosen->needed)) {
    if (!tokenizer.FindSpecial(name)) {
      return InvalidError("the chat format ", chosen->name, " needs the token ",
                          name, ", which the model lacks; see --chat-format");
    }
  }
  const bool is_own = IsOf(*chosen, source);
  NNRT_ASSIGN_OR_RETURN(Tokens tokens,
                        tokenizer.Encode(chosen->render(
                            is_own ? source : chosen->plain_source, messages)));
  if (is_own && StrContains(source, "bos_token") && vocabulary.start &&
      tokens[0] != vocabulary.start) {
    tokens.insert(tokens.begin(), *vocabulary.start);
  }
  return tokens;
}

}  // namespace nnrt::language
