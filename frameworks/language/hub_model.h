// The model in a Hugging Face folder.
#ifndef NNRT_FRAMEWORKS_LANGUAGE_HUB_MODEL_H_
#define NNRT_FRAMEWORKS_LANGUAGE_HUB_MODEL_H_

#include <optional>
#include <string>

#include "frameworks/language/checkpoint.h"

namespace nnrt::language {

bool HasSafetensors(const std::string& folder);
absl::StatusOr<Checkpoint> ReadHubCheckpoint(const std::string& folder);

// One that Optimum or onnxruntime-genai exported.
struct OnnxExport {
  std::string path;
  int64_t context = 0;
  int64_t shared_heads = 0;
  int64_t head_size = 0;
};

// `path` is the file, or empty for the folder's usual one.
absl::StatusOr<OnnxExport> FindOnnxExport(const std::string& folder,
                                          const std::string& path);

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_HUB_MODEL_H_
