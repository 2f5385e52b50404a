#ifndef NNRT_FRAMEWORKS_IMPORT_MINDSPORE_MODEL_H_
#define NNRT_FRAMEWORKS_IMPORT_MINDSPORE_MODEL_H_

#include "frameworks/import/flat/model.h"

namespace nnrt::mindspore {

// A flat::Opener.
absl::StatusOr<std::unique_ptr<flat::Model>> Open(const File& file,
                                                  const std::string& path);

}  // namespace nnrt::mindspore

#endif  // NNRT_FRAMEWORKS_IMPORT_MINDSPORE_MODEL_H_
