#ifndef NNRT_FRAMEWORKS_ONNX_PARSE_H_
#define NNRT_FRAMEWORKS_ONNX_PARSE_H_

#include "frameworks/onnx/tensors.h"
#include "graph/file.h"

namespace nnrt::onnx {

// Fails unless `file` is a model with a graph.
absl::Status Parse(const File& file, wire::Model& model);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_ONNX_PARSE_H_
