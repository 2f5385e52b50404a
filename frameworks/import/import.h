#ifndef NNRT_FRAMEWORKS_IMPORT_IMPORT_H_
#define NNRT_FRAMEWORKS_IMPORT_IMPORT_H_

#include <string>
#include <vector>

#include "frameworks/import/outline.h"
#include "graph/file.h"
#include "graph/graph.h"

namespace nnrt {

struct ImportOptions {
  // Other files are looked for beside it, and refused if it is empty.
  std::string path;
  // Inputs that the file gives a value, and that are to be fed instead.
  std::vector<std::string> fed_initializers;
  // It is a language model, and will get one sequence at a time, with no
  // padding in its tokens or its caches. Weights that are converted to blocks
  // are Buffer::Deferred.
  bool is_decoder = false;
  // By input, in place of the shapes that the file declares.
  std::vector<Shape> input_shapes;

  Shape ShapeOf(size_t input, const Shape& declared) const {
    return input < input_shapes.size() ? input_shapes[input] : declared;
  }
};

// Gives the model in another runtime's file as an inferred, optimised graph,
// and needs `file` no longer. Inputs and outputs keep the file's order, names
// and layout.
absl::StatusOr<Graph> Import(const File& file, const ImportOptions& options);

absl::StatusOr<Outline> ReadOutline(const File& file);

// Visits all the bytes that Import depends on: those of the file, and then of
// any external data.
absl::Status ScanImport(const File& file, const std::string& path,
                        absl::FunctionRef<void(const Buffer&)> visit);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_IMPORT_IMPORT_H_
