#include "frameworks/runtime/model_file.h"

#include <filesystem>
#include <utility>

#include "frameworks/import/import.h"
#include "frameworks/runtime/atomic_file.h"

namespace nnrt {

absl::StatusOr<NnrtFile> LoadModelOrCache(const File& bytes,
                                          const ImportOptions& options) {
  if (bytes.size() == 0) return InvalidError("it is empty");
  NnrtFile file;
  if (Container::Recognises(bytes)) {
    NNRT_ASSIGN_OR_RETURN(file, Decode(bytes));
    if (!options.fed_initializers.empty()) {
      return InvalidError(
          "it is compiled, so its initializers can no longer be fed");
    }
  } else {
    NNRT_ASSIGN_OR_RETURN(file.graph, Import(bytes, options));
  }
  if (!file.graph || file.graph->outputs.empty()) {
    return InvalidError("it holds no model");
  }
  return file;
}

absl::StatusOr<Graph> LoadModel(const Buffer& bytes) {
  NNRT_ASSIGN_OR_RETURN(NnrtFile file, LoadModelOrCache(bytes));
  return *std::move(file.graph);
}

absl::StatusOr<Graph> LoadModelFile(const File& bytes,
                                    const std::string& path) {
  absl::StatusOr<NnrtFile> file = LoadModelOrCache(bytes, {AbsolutePath(path)});
  if (!file.ok()) {
    return InContext("cannot load " + Quoted(path), file.status());
  }
  return *std::move(file->graph);
}

std::string AbsolutePath(const std::string& path) {
  std::error_code ignored;  // The path is then empty.
  return std::filesystem::absolute(path, ignored);
}

absl::Status SaveModelFile(Graph graph, const std::string& path) {
  NNRT_ASSIGN_OR_RETURN(const FileImage image,
                        Encode({.graph = std::move(graph)}));
  return WriteFileAtomically(path, image.pieces);
}

}  // namespace nnrt
