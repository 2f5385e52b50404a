#ifndef NNRT_FRAMEWORKS_RUNTIME_ATOMIC_FILE_H_
#define NNRT_FRAMEWORKS_RUNTIME_ATOMIC_FILE_H_

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/types/span.h"
#include "graph/file.h"

namespace nnrt {

// Who, besides its owner, may at most use a file.
struct Audience {
  // Those who can read all of these files; with none, nobody.
  static Audience Of(const std::vector<FileFacts>& files);

  bool everyone = true;
  std::optional<gid_t> group;
};

// Makes the pieces, laid end to end, the contents of `path`. A reader sees the
// old file or the new one, even if this process dies, and the new one has the
// old one's permissions. Fails with kNotFound if the file cannot be created,
// and with kDataLoss if it cannot be filled.
absl::Status WriteFileAtomically(const std::string& path,
                                 absl::Span<const Buffer> pieces,
                                 const Audience& audience = {});

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_ATOMIC_FILE_H_
