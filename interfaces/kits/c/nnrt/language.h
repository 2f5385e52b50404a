// Language models, in libneural_network_core.so. All text is UTF-8. After a
// failure, NNRT_GetLastError of nnrt/extensions.h names the cause.
#ifndef NNRT_LANGUAGE_H
#define NNRT_LANGUAGE_H

// NOLINTBEGIN: a C interface, with C's names and style.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "nnrt/extensions.h"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/// A tokenizer and weights. Many threads may use one at once.
typedef struct NNRT_LanguageModel NNRT_LanguageModel;
/// The tokens that a model has read, with their cache. One thread uses it at a
/// time. It may outlive its model.
typedef struct NNRT_Sequence NNRT_Sequence;

/// A field that is 0 or NULL takes its default.
typedef struct NNRT_LanguageOptions {
  /// sizeof(NNRT_LanguageOptions).
  size_t size;
  /// As NNRT_DEVICES spells it. The default is the first.
  const char* device;
  /// "cpu" runs there what the device cannot.
  const char* fallback;
  /// The default is one for each core.
  int32_t threads;
  /// The most tokens in a sequence. The default is the model's own limit.
  int32_t context;
  /// "q8_0" or "q4_0", for weights that are floats. The default keeps them.
  const char* quantize;
  /// "float16" or "float32". The default is the first for quantised weights.
  const char* cache_type;
  /// "chatml" or "llama3". The default follows the model's template.
  const char* chat_format;
  /// Where packed weights are kept for the next start; "" for nowhere. The
  /// default is nnrt in $XDG_CACHE_HOME or ~/.cache.
  const char* cache_dir;
  /// Gets the share that is loaded, on the calling thread. False cancels.
  bool (*progress)(void* user_data, double share);
  void* user_data;
} NNRT_LanguageOptions;

/// `path` is a GGUF file, a Hugging Face folder, or an ONNX export or its
/// folder. `options` may be NULL. Gives NULL if it fails.
NNRT_LanguageModel* NNRT_OpenLanguageModel(const char* path,
                                           const NNRT_LanguageOptions* options);
void NNRT_CloseLanguageModel(NNRT_LanguageModel** model);

/// The number of logits, and the most tokens in a sequence; 0 for NULL.
size_t NNRT_GetVocabularySize(const NNRT_LanguageModel* model);
size_t NNRT_GetContextSize(const NNRT_LanguageModel* model);

// The next three set `*count` to the length of the whole result, and write as
// much of it as `capacity` allows. Their array may be NULL if that is 0.

/// The tokens of a prompt, after any that the model wants at the start. The
/// name of a control token stays text unless `special`, which is not for users'
/// text.
OH_NN_ReturnCode NNRT_Tokenize(const NNRT_LanguageModel* model,
                               const char* text, size_t length, bool special,
                               int32_t* tokens, size_t capacity, size_t* count);

typedef struct NNRT_Message {
  /// "system", "user" or "assistant".
  const char* role;
  const char* content;
} NNRT_Message;

/// The prompt that asks for the assistant's next message.
OH_NN_ReturnCode NNRT_TokenizeChat(const NNRT_LanguageModel* model,
                                   const NNRT_Message* messages,
                                   size_t message_count, int32_t* tokens,
                                   size_t capacity, size_t* count);

/// The text gets no terminator.
OH_NN_ReturnCode NNRT_Detokenize(const NNRT_LanguageModel* model,
                                 const int32_t* tokens, size_t token_count,
                                 char* text, size_t capacity, size_t* count);

/// An empty one, or NULL. All of a model's sequences share its weights.
NNRT_Sequence* NNRT_CreateSequence(const NNRT_LanguageModel* model);
void NNRT_DestroySequence(NNRT_Sequence** sequence);

/// Its tokens, until it next changes. Sets `*count`.
const int32_t* NNRT_GetSequenceTokens(const NNRT_Sequence* sequence,
                                      size_t* count);

/// Appends tokens. Gives the logits after the last, until the sequence next
/// changes; or NULL, as when the context is full, and then appends none.
const float* NNRT_Feed(NNRT_Sequence* sequence, const int32_t* tokens,
                       size_t count);

/// Keeps the first `length` tokens.
OH_NN_ReturnCode NNRT_RewindSequence(NNRT_Sequence* sequence, size_t length);

/// Only its owner can read the file, and only the same weights restore it.
OH_NN_ReturnCode NNRT_SaveSequence(NNRT_Sequence* sequence, const char* path);
OH_NN_ReturnCode NNRT_RestoreSequence(NNRT_Sequence* sequence,
                                      const char* path);

/// Start from NNRT_DEFAULT_SAMPLING. The steps apply in the order of the
/// fields.
typedef struct NNRT_Sampling {
  size_t size;
  /// Divides the positive logits of tokens that the sequence has, and
  /// multiplies the negative ones.
  double repetition_penalty;
  /// 0 always takes the likeliest token.
  double temperature;
  /// Keeps this many tokens; 0 for all.
  int32_t top_k;
  /// Keeps the fewest that have this share of the probability.
  double top_p;
  /// Drops those less likely than this share of the likeliest.
  double min_p;
  /// A negative one takes a new seed each time.
  int64_t seed;
  /// A negative one sets no limit.
  int32_t max_tokens;
  /// How many of the likeliest tokens each piece lists. A negative one reports
  /// no probabilities at all.
  int32_t logprobs;
  /// The reply ends before the first of these texts.
  const char* const* stop;
  size_t stop_count;
} NNRT_Sampling;

#define NNRT_DEFAULT_SAMPLING \
  { sizeof(NNRT_Sampling), 1, 0.8, 40, 0.95, 0.05, -1, -1, -1, NULL, 0 }

typedef struct NNRT_TokenLogprob {
  int32_t token;
  /// The model's own, before any step of the sampling.
  float logprob;
} NNRT_TokenLogprob;

/// One token of a reply. It lasts until the callback returns.
typedef struct NNRT_Piece {
  /// Whole characters, with a terminator. It is empty while a character or a
  /// stop string may be unfinished.
  const char* text;
  size_t length;
  NNRT_TokenLogprob chosen;
  const NNRT_TokenLogprob* likeliest;
  size_t likeliest_count;
} NNRT_Piece;

typedef enum {
  NNRT_END_OF_TEXT = 1,
  NNRT_END_AT_STOP_STRING = 2,
  NNRT_END_AT_MAX_TOKENS = 3,
  NNRT_END_OF_CONTEXT = 4,
  NNRT_END_BY_CALLBACK = 5,
} NNRT_Ending;

/// Goes on from a whole prompt, of which the sequence reads only what it does
/// not have already. `on_piece` gives false to stop, and must not use the
/// sequence. `sampling` and `ending` may be NULL.
OH_NN_ReturnCode NNRT_Generate(NNRT_Sequence* sequence, const int32_t* prompt,
                               size_t count, const NNRT_Sampling* sampling,
                               bool (*on_piece)(void* user_data,
                                                const NNRT_Piece* piece),
                               void* user_data, NNRT_Ending* ending);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

// NOLINTEND

#endif  // NNRT_LANGUAGE_H
