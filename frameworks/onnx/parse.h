#ifndef NNRT_FRAMEWORKS_ONNX_PARSE_H_
#define NNRT_FRAMEWORKS_ONNX_PARSE_H_

#include "frameworks/onnx/tensors.h"

namespace nnrt::onnx {

// Fails unless `file` is a model with a graph. The pages of a mapped file are
// let go as they are read, so that its weights are not in memory twice.
absl::Status Parse(const Buffer& file, wire::Model& model);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_ONNX_PARSE_H_
