#ifndef NNRT_FRAMEWORKS_LANGUAGE_HUB_TOKENIZER_H_
#define NNRT_FRAMEWORKS_LANGUAGE_HUB_TOKENIZER_H_

#include <string>

#include "frameworks/language/vocabulary.h"
#include "graph/status.h"

namespace nnrt::language {

// From a Hugging Face folder's tokenizer.json and the files that go with it.
absl::StatusOr<Vocabulary> ReadHubVocabulary(const std::string& folder);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_HUB_TOKENIZER_H_
