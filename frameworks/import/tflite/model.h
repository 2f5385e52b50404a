#ifndef NNRT_FRAMEWORKS_IMPORT_TFLITE_MODEL_H_
#define NNRT_FRAMEWORKS_IMPORT_TFLITE_MODEL_H_

#include "frameworks/import/lite/model.h"

namespace nnrt::tflite {

// A lite::Opener.
absl::StatusOr<std::unique_ptr<lite::Model>> Open(const File& file,
                                                  const std::string& path);

}  // namespace nnrt::tflite

#endif  // NNRT_FRAMEWORKS_IMPORT_TFLITE_MODEL_H_
