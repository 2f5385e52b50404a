// The files that get mistaken for a model, told by their content.
#ifndef NNRT_FRAMEWORKS_RUNTIME_FOREIGN_FORMAT_H_
#define NNRT_FRAMEWORKS_RUNTIME_FOREIGN_FORMAT_H_

#include "absl/strings/string_view.h"

namespace nnrt {

struct ForeignFormat {
  // "a Git LFS pointer".
  const char* name;
  // How to get a model that loads.
  const char* advice;
};

// Null for any other bytes.
const ForeignFormat* ForeignFormatOf(absl::string_view bytes);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_FOREIGN_FORMAT_H_
