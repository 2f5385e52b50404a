#include "frameworks/import/import.h"

#include <algorithm>

#include "frameworks/compiler/optimize.h"
#include "frameworks/import/file_kinds.h"
#include "frameworks/import/flat/translate.h"
#include "frameworks/import/mindspore/model.h"
#include "frameworks/import/onnx/importer.h"
#include "frameworks/import/tflite/model.h"
#include "graph/budget.h"
#include "graph/limits.h"

namespace nnrt {

namespace {

struct Importer {
  Magic magic;
  absl::StatusOr<Graph> (*translate)(const File&, const ImportOptions&);
  decltype(&ReadOutline) outline;
  decltype(&ScanImport) scan;
};

template <flat::Opener kOpen>
constexpr Importer Flat(absl::string_view identifier) {
  return {{4, identifier},
          [](const File& file,
             const ImportOptions& options) -> absl::StatusOr<Graph> {
            NNRT_ASSIGN_OR_RETURN(const auto model, kOpen(file, options.path));
            return flat::Translate(*model, options);
          },
          [](const File& file) -> absl::StatusOr<Outline> {
            NNRT_ASSIGN_OR_RETURN(const auto model, kOpen(file, ""));
            return flat::ReadOutline(*model);
          },
          [](const File& file, const std::string& path,
             absl::FunctionRef<void(const Buffer&)> visit) {
            NNRT_RETURN_IF_ERROR(file.Scan(file.size(), visit));
            const auto model = kOpen(file, path);
            return model.ok() ? (*model)->ScanOtherFiles(visit)
                              : absl::OkStatus();
          }};
}

// The first that matches counts. ONNX has no magic number, and so comes last.
constexpr Importer kImporters[] = {
    Flat<tflite::Open>("TFL3"),
    Flat<mindspore::Open>("MSL2"),
    {{}, onnx::Translate, onnx::ReadOutline, onnx::ScanWithExternalData}};

const Importer& ImporterFor(absl::string_view ends) {
  return *std::ranges::find_if(kImporters, [&](const Importer& importer) {
    return importer.magic.IsIn(ends);
  });
}

absl::StatusOr<Graph> Translate(const File& file,
                                const ImportOptions& options) {
  NNRT_ASSIGN_OR_RETURN(const std::string ends, ReadEnds(file));
  const Importer& importer = ImporterFor(ends);
  absl::StatusOr<Graph> graph = importer.translate(file, options);
  if (graph.ok() || !importer.magic.bytes.empty()) return graph;
  const FileKind* kind = KindOfFile(ends, options.path);
  if (kind == nullptr) return graph;
  return InvalidError("it is ", kind->name, ", not a model that nnrt reads; ",
                      kind->advice);
}

}  // namespace

absl::StatusOr<Outline> ReadOutline(const File& file) {
  NNRT_ASSIGN_OR_RETURN(const std::string ends, ReadEnds(file));
  return ImporterFor(ends).outline(file);
}

absl::Status ScanImport(const File& file, const std::string& path,
                        absl::FunctionRef<void(const Buffer&)> visit) {
  NNRT_ASSIGN_OR_RETURN(const std::string ends, ReadEnds(file));
  return ImporterFor(ends).scan(file, path, visit);
}

absl::StatusOr<Graph> Import(const File& file, const ImportOptions& options) {
  const Budget budget(file.size());
  NNRT_ASSIGN_OR_RETURN(Graph graph, Translate(file, options));
  NNRT_RETURN_IF_ERROR(Optimize(graph));
  NNRT_RETURN_IF_ERROR(CheckCounts(graph));
  return graph;
}

}  // namespace nnrt
