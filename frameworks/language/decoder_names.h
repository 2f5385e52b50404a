// A decoder's inputs and outputs, as exporters name them.
#ifndef NNRT_FRAMEWORKS_LANGUAGE_DECODER_NAMES_H_
#define NNRT_FRAMEWORKS_LANGUAGE_DECODER_NAMES_H_

#include "absl/strings/string_view.h"

namespace nnrt::language {

// INT64 [1, new tokens].
inline constexpr char kTokensInput[] = "input_ids";
inline constexpr char kPositionsInput[] = "position_ids";
// INT64 [1, all tokens], of ones.
inline constexpr char kMaskInput[] = "attention_mask";
// Ours alone: a list of the new tokens whose logits are wanted.
inline constexpr char kWantedInput[] = "wanted";
// [1, tokens, vocabulary], which end with those that are wanted.
inline constexpr char kLogitsOutput[] = "logits";
// The caches [1, heads, tokens, size] go on with "N.key" and "N.value".
inline constexpr absl::string_view kPastPrefix = "past_key_values.";
inline constexpr absl::string_view kPresentPrefix = "present.";
inline constexpr int kCacheTokenAxis = 2;

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_DECODER_NAMES_H_
