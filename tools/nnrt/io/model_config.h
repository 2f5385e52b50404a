// The JSON files that hubs publish beside a model.
#ifndef NNRT_TOOLS_NNRT_IO_MODEL_CONFIG_H_
#define NNRT_TOOLS_NNRT_IO_MODEL_CONFIG_H_

#include <optional>
#include <string>
#include <vector>

#include "graph/status.h"

namespace nnrt::cli {

// The "id2label" of a config.json, which is UTF-8.
absl::StatusOr<std::vector<std::string>> LabelsOfConfig(
    const std::string& text);

// From Piper's MODEL.json, or else from a preprocessor_config.json or
// config.json in the model's folder or, if that is named onnx, the one above.
std::optional<int> FindSampleRate(const std::string& model_path);

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_MODEL_CONFIG_H_
