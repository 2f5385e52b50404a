#include "frameworks/import/import.h"

#include "frameworks/compiler/optimize.h"
#include "frameworks/import/file_kinds.h"
#include "frameworks/import/onnx/importer.h"
#include "graph/budget.h"
#include "graph/limits.h"

namespace nnrt {

namespace {

// ONNX has no magic number, so another kind's counts only after a failure.
absl::StatusOr<Graph> Translate(const File& file, const std::string& path) {
  absl::StatusOr<Graph> graph = onnx::Translate(file, path);
  if (graph.ok()) return graph;
  const FileKind* kind = KindOfFile(ReadEnds(file).value_or(""));
  if (kind == nullptr) return graph;
  return InvalidError("it is ", kind->name, ", not an ONNX or .nnrt model; ",
                      kind->advice);
}

}  // namespace

absl::StatusOr<Graph> Import(const File& file, const std::string& path) {
  const Budget budget(file.size());
  NNRT_ASSIGN_OR_RETURN(Graph graph, Translate(file, path));
  NNRT_RETURN_IF_ERROR(Optimize(graph));
  NNRT_RETURN_IF_ERROR(CheckCounts(graph));
  return graph;
}

}  // namespace nnrt
