#ifndef NNRT_FRAMEWORKS_ONNX_IMPORTER_H_
#define NNRT_FRAMEWORKS_ONNX_IMPORTER_H_

#include <string>

#include "graph/file.h"
#include "graph/graph.h"

namespace nnrt::onnx {

// Reads an ONNX model into an inferred, optimised graph that needs `file` no
// longer. Inputs and outputs keep the file's order, names and layout. A model
// with operators that nnrt lacks is refused with all of them listed. External
// data is looked for beside `path`, and refused if that is empty.
absl::StatusOr<Graph> Import(const File& file, const std::string& path);

// Visits all the bytes that Import depends on: those of the file, and then of
// any external data.
absl::Status ScanWithExternalData(const File& file, const std::string& path,
                                  absl::FunctionRef<void(const Buffer&)> visit);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_ONNX_IMPORTER_H_
