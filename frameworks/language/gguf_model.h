#ifndef NNRT_FRAMEWORKS_LANGUAGE_GGUF_MODEL_H_
#define NNRT_FRAMEWORKS_LANGUAGE_GGUF_MODEL_H_

#include <string>

#include "frameworks/language/checkpoint.h"
#include "frameworks/language/vocabulary.h"

namespace nnrt::language {

// The other parts of a split file lie beside `path`.
absl::Status ReadGgufModel(const File& file, const std::string& path,
                           Checkpoint& checkpoint, Vocabulary& vocabulary);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_GGUF_MODEL_H_
