#ifndef NNRT_FRAMEWORKS_ONNX_IMPORTER_H_
#define NNRT_FRAMEWORKS_ONNX_IMPORTER_H_

#include "graph/graph.h"

namespace nnrt::onnx {

// Reads an ONNX model into an inferred, optimised graph that needs `file` no
// longer. Inputs and outputs keep the file's order, names and layout. A model
// with operators that nnrt lacks is refused with all of them listed.
absl::StatusOr<Graph> Import(const Buffer& file);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_ONNX_IMPORTER_H_
