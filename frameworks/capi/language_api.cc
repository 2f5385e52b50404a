#include <algorithm>
#include <limits>

#include "frameworks/capi/boundary.h"
#include "frameworks/language/reply.h"
#include "nnrt/language.h"

namespace nnrt::capi {

using language::LanguageModel;
using language::Token;

template <>
struct Behind<NNRT_LanguageModel> {
  using Type = std::shared_ptr<const LanguageModel>;
};
template <>
struct Behind<NNRT_Sequence> {
  using Type = language::Sequence;
};

namespace {

template <typename Struct>
absl::Status CheckSize(const Struct& given) {
  if (given.size == sizeof given) return absl::OkStatus();
  return InvalidError("expected a struct whose 'size' is ", sizeof given,
                      ", found ", given.size);
}

absl::StatusOr<language::LoadOptions> ReadOptions(
    const NNRT_LanguageOptions& given) {
  NNRT_RETURN_IF_ERROR(CheckSize(given));
  const auto text = [](const char* chars) {
    return chars != nullptr ? chars : "";
  };
  language::LoadOptions options = {text(given.device),     text(given.fallback),
                                   given.threads,          text(given.quantize),
                                   text(given.cache_type), given.context,
                                   text(given.chat_format)};
  if (given.cache_dir != nullptr) options.cache_folder = given.cache_dir;
  if (given.progress != nullptr) {
    options.progress = std::bind_front(given.progress, given.user_data);
  }
  return options;
}

absl::StatusOr<language::Sampling> ReadSampling(const NNRT_Sampling& given) {
  NNRT_RETURN_IF_ERROR(CheckSize(given));
  const auto unless_negative = [](int64_t value) {
    return value >= 0 ? std::optional(value) : std::nullopt;
  };
  language::Sampling sampling = {
      .max_tokens = unless_negative(given.max_tokens),
      .temperature = given.temperature,
      .top_k = given.top_k,
      .top_p = given.top_p,
      .min_p = given.min_p,
      .repetition_penalty = given.repetition_penalty,
      .seed = unless_negative(given.seed),
      .logprobs = unless_negative(given.logprobs)};
  NNRT_ASSIGN_OR_RETURN(const auto stops,
                        ReadArray("stop", given.stop, given.stop_count));
  for (const char* stop : stops) {
    NNRT_REQUIRE(stop);
    sampling.stop.emplace_back(stop);
  }
  return sampling;
}

template <typename List, typename T>
absl::Status Deliver(const absl::StatusOr<List>& result, T* array,
                     size_t capacity, size_t* count) {
  NNRT_REQUIRE(count);
  if (capacity > 0) NNRT_REQUIRE(array);
  NNRT_RETURN_IF_ERROR(result.status());
  *count = result->size();
  std::copy_n(result->begin(), std::min(capacity, *count), array);
  return absl::OkStatus();
}

bool Show(const language::Piece& piece,
          bool (*on_piece)(void*, const NNRT_Piece*), void* user_data) {
  std::vector<NNRT_TokenLogprob> listed = {
      {piece.token, std::numeric_limits<float>::quiet_NaN()}};
  if (!piece.logprobs.empty()) listed.clear();
  for (const auto& [token, score] : piece.logprobs) {
    listed.push_back({token, score});
  }
  const NNRT_Piece shown = {piece.text.c_str(), piece.text.size(), listed[0],
                            listed.data() + 1, listed.size() - 1};
  return on_piece(user_data, &shown);
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

NNRT_LanguageModel* NNRT_OpenLanguageModel(
    const char* path, const NNRT_LanguageOptions* options) {
  return Make<NNRT_LanguageModel>(
      __func__, [&]() -> absl::StatusOr<NNRT_LanguageModel*> {
        NNRT_REQUIRE(path);
        NNRT_ASSIGN_OR_RETURN(const language::LoadOptions chosen,
                              options != nullptr ? ReadOptions(*options)
                                                 : language::LoadOptions());
        NNRT_ASSIGN_OR_RETURN(auto model, LanguageModel::Load(path, chosen));
        return New<NNRT_LanguageModel>(std::move(model));
      });
}

void NNRT_CloseLanguageModel(NNRT_LanguageModel** model) {
  DestroyIfAny(__func__, model);
}

size_t NNRT_GetVocabularySize(const NNRT_LanguageModel* model) {
  return model != nullptr ? Unwrap(model)->vocabulary_size() : 0;
}

size_t NNRT_GetContextSize(const NNRT_LanguageModel* model) {
  return model != nullptr ? Unwrap(model)->context() : 0;
}

OH_NN_ReturnCode NNRT_Tokenize(const NNRT_LanguageModel* model,
                               const char* text, size_t length, bool special,
                               int32_t* tokens, size_t capacity,
                               size_t* count) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(model, text);
    return Deliver(
        Unwrap(model)->tokenizer().EncodePrompt({{text, length}, special}),
        tokens, capacity, count);
  });
}

OH_NN_ReturnCode NNRT_TokenizeChat(const NNRT_LanguageModel* model,
                                   const NNRT_Message* messages,
                                   size_t message_count, int32_t* tokens,
                                   size_t capacity, size_t* count) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(model, messages);
    std::vector<language::Message> chat;
    for (const NNRT_Message& message :
         absl::MakeSpan(messages, message_count)) {
      NNRT_REQUIRE(message.role, message.content);
      chat.push_back({message.role, message.content});
    }
    return Deliver(Unwrap(model)->EncodeChat(chat), tokens, capacity, count);
  });
}

OH_NN_ReturnCode NNRT_Detokenize(const NNRT_LanguageModel* model,
                                 const int32_t* tokens, size_t token_count,
                                 char* text, size_t capacity, size_t* count) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(model);
    if (token_count > 0) NNRT_REQUIRE(tokens);
    return Deliver(Unwrap(model)->tokenizer().Decode({tokens, token_count}),
                   text, capacity, count);
  });
}

NNRT_Sequence* NNRT_CreateSequence(const NNRT_LanguageModel* model) {
  return Make<NNRT_Sequence>(__func__, [&]() -> absl::StatusOr<NNRT_Sequence*> {
    NNRT_REQUIRE(model);
    NNRT_ASSIGN_OR_RETURN(auto sequence,
                          language::Sequence::Create(Unwrap(model)));
    return Wrap<NNRT_Sequence>(sequence.release());
  });
}

void NNRT_DestroySequence(NNRT_Sequence** sequence) {
  DestroyIfAny(__func__, sequence);
}

const int32_t* NNRT_GetSequenceTokens(const NNRT_Sequence* sequence,
                                      size_t* count) {
  return Make<const Token>(__func__, [&]() -> absl::StatusOr<const Token*> {
    NNRT_REQUIRE(sequence, count);
    *count = Unwrap(sequence).tokens().size();
    return Unwrap(sequence).tokens().data();
  });
}

const float* NNRT_Feed(NNRT_Sequence* sequence, const int32_t* tokens,
                       size_t count) {
  return Make<const float>(__func__, [&]() -> absl::StatusOr<const float*> {
    NNRT_REQUIRE(sequence, tokens);
    NNRT_ASSIGN_OR_RETURN(const auto logits,
                          Unwrap(sequence).Feed({tokens, count}, {}));
    return logits.data();
  });
}

OH_NN_ReturnCode NNRT_RewindSequence(NNRT_Sequence* sequence, size_t length) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(sequence);
    return Unwrap(sequence).Rewind(static_cast<int64_t>(length));
  });
}

OH_NN_ReturnCode NNRT_SaveSequence(NNRT_Sequence* sequence, const char* path) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(sequence, path);
    return Unwrap(sequence).Save(path);
  });
}

OH_NN_ReturnCode NNRT_RestoreSequence(NNRT_Sequence* sequence,
                                      const char* path) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(sequence, path);
    return Unwrap(sequence).Restore(path).status();
  });
}

OH_NN_ReturnCode NNRT_Generate(NNRT_Sequence* sequence, const int32_t* prompt,
                               size_t count, const NNRT_Sampling* sampling,
                               bool (*on_piece)(void*, const NNRT_Piece*),
                               void* user_data, NNRT_Ending* ending) {
  return Call(__func__, [&]() -> absl::Status {
    NNRT_REQUIRE(sequence, prompt, on_piece);
    NNRT_ASSIGN_OR_RETURN(
        language::Sampling chosen,
        sampling != nullptr ? ReadSampling(*sampling) : language::Sampling());
    NNRT_ASSIGN_OR_RETURN(
        const auto reply,
        language::Reply::Start(Unwrap(sequence), {prompt, prompt + count},
                               std::move(chosen)));
    std::optional<language::Piece> piece;
    do {
      NNRT_ASSIGN_OR_RETURN(piece, reply->Next({}));
    } while (piece && Show(*piece, on_piece, user_data));
    if (ending != nullptr) {
      *ending = piece ? NNRT_END_BY_CALLBACK
                      : static_cast<NNRT_Ending>(reply->facts().ending);
    }
    return absl::OkStatus();
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace nnrt::capi
