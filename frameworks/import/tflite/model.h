#ifndef NNRT_FRAMEWORKS_IMPORT_TFLITE_MODEL_H_
#define NNRT_FRAMEWORKS_IMPORT_TFLITE_MODEL_H_

#include "frameworks/import/flat/model.h"

namespace nnrt::tflite {

// A flat::Opener.
absl::StatusOr<std::unique_ptr<flat::Model>> Open(const File& file,
                                                  const std::string& path);

}  // namespace nnrt::tflite

#endif  // NNRT_FRAMEWORKS_IMPORT_TFLITE_MODEL_H_
