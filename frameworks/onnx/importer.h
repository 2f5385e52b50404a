#ifndef NNRT_FRAMEWORKS_ONNX_IMPORTER_H_
#define NNRT_FRAMEWORKS_ONNX_IMPORTER_H_

#include <string>
#include <vector>

#include "graph/graph.h"

namespace nnrt::onnx {

// Reads an ONNX model into an inferred, optimised graph that needs `file` no
// longer. Inputs and outputs keep the file's order, names and layout. A model
// with operators that nnrt lacks is refused with all of them listed. External
// data is looked for in `folder`, and refused if that is empty.
absl::StatusOr<Graph> Import(const Buffer& file, const std::string& folder);

// The files of external data that Import would read; none for a file that is
// not an ONNX model.
absl::StatusOr<std::vector<Buffer>> MapExternalData(const Buffer& file,
                                                    const std::string& folder);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_ONNX_IMPORTER_H_
