// Model files: .nnrt and ONNX, told apart by content.
#ifndef NNRT_FRAMEWORKS_RUNTIME_MODEL_FILE_H_
#define NNRT_FRAMEWORKS_RUNTIME_MODEL_FILE_H_

#include <string>

#include "frameworks/runtime/nnrt_format.h"

namespace nnrt {

// The graph's constants may share the memory of `bytes`.
absl::StatusOr<Graph> LoadModel(const Buffer& bytes);

// Maps the file. The error names it.
absl::StatusOr<Graph> LoadModelFile(const std::string& path);

// LoadModel, keeping what a cache holds besides. The result has a graph.
// `folder` is the FolderOf a file that the bytes come from.
absl::StatusOr<NnrtFile> LoadModelOrCache(const Buffer& bytes,
                                          const std::string& folder = "");

// Where a model's external data lies: beside the path, even if that is a link.
// It is absolute, so it outlasts a change of the working directory.
std::string FolderOf(const std::string& path);

// Writes a .nnrt file, as WriteFileAtomically does.
absl::Status SaveModelFile(Graph graph, const std::string& path);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_MODEL_FILE_H_
