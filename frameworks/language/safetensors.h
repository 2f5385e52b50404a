#ifndef NNRT_FRAMEWORKS_LANGUAGE_SAFETENSORS_H_
#define NNRT_FRAMEWORKS_LANGUAGE_SAFETENSORS_H_

#include <map>
#include <string>

#include "frameworks/language/checkpoint.h"

namespace nnrt::language {

absl::StatusOr<std::map<std::string, StoredTensor>> ReadSafetensors(
    const File& file);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_SAFETENSORS_H_
