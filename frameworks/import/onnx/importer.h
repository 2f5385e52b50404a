#ifndef NNRT_FRAMEWORKS_IMPORT_ONNX_IMPORTER_H_
#define NNRT_FRAMEWORKS_IMPORT_ONNX_IMPORTER_H_

#include <string>

#include "frameworks/import/import.h"
#include "graph/file.h"
#include "graph/graph.h"

namespace nnrt::onnx {

// A model with operators that nnrt lacks is refused with all of them listed.
absl::StatusOr<Graph> Translate(const File& file, const ImportOptions& options);

absl::StatusOr<Outline> ReadOutline(const File& file);

// As ScanImport.
absl::Status ScanWithExternalData(const File& file, const std::string& path,
                                  absl::FunctionRef<void(const Buffer&)> visit);

}  // namespace nnrt::onnx

#endif  // NNRT_FRAMEWORKS_IMPORT_ONNX_IMPORTER_H_
