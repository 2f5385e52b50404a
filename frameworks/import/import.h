#ifndef NNRT_FRAMEWORKS_IMPORT_IMPORT_H_
#define NNRT_FRAMEWORKS_IMPORT_IMPORT_H_

#include <string>

#include "graph/file.h"
#include "graph/graph.h"

namespace nnrt {

// Gives the model in another runtime's file as an inferred, optimised graph,
// and needs `file` no longer. Inputs and outputs keep the file's order, names
// and layout. Other files are looked for beside `path`, and refused if that is
// empty.
absl::StatusOr<Graph> Import(const File& file, const std::string& path);

// Visits all the bytes that Import depends on: those of the file, and then of
// any external data.
absl::Status ScanImport(const File& file, const std::string& path,
                        absl::FunctionRef<void(const Buffer&)> visit);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_IMPORT_IMPORT_H_
