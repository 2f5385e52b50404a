// Model files: .nnrt and those that are imported, told apart by content.
#ifndef NNRT_FRAMEWORKS_RUNTIME_MODEL_FILE_H_
#define NNRT_FRAMEWORKS_RUNTIME_MODEL_FILE_H_

#include <string>

#include "frameworks/import/import.h"
#include "frameworks/runtime/nnrt_format.h"

namespace nnrt {

// The graph's constants may share the memory of `bytes`.
absl::StatusOr<Graph> LoadModel(const Buffer& bytes);

// The error names the file.
absl::StatusOr<Graph> LoadModelFile(const File& bytes, const std::string& path);

// LoadModel, keeping what a cache holds besides. The result has a graph.
// The options' path is an AbsolutePath.
absl::StatusOr<NnrtFile> LoadModelOrCache(const File& bytes,
                                          const ImportOptions& options = {});

// It outlasts a change of the working directory.
std::string AbsolutePath(const std::string& path);

// Writes a .nnrt file, as WriteFileAtomically does.
absl::Status SaveModelFile(Graph graph, const std::string& path);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_MODEL_FILE_H_
