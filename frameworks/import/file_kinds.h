// The files that get mistaken for a model or an input, told by their content.
#ifndef NNRT_FRAMEWORKS_IMPORT_FILE_KINDS_H_
#define NNRT_FRAMEWORKS_IMPORT_FILE_KINDS_H_

#include "absl/strings/string_view.h"
#include "graph/file.h"

namespace nnrt {

struct Magic {
  size_t offset = 0;
  absl::string_view bytes;

  bool IsIn(absl::string_view file) const {
    return absl::ClippedSubstr(file, offset, bytes.size()) == bytes;
  }
};

struct FileKind {
  // "a Git LFS pointer".
  const char* name;
  // How to get a model that loads.
  const char* advice;
};

// Null for any other bytes. A few kinds have no mark, and go by their `path`.
const FileKind* KindOfFile(absl::string_view bytes,
                           absl::string_view path = "");

// As much of a file as tells its format: its start, and an archive's end.
absl::StatusOr<std::string> ReadEnds(const File& file);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_IMPORT_FILE_KINDS_H_
