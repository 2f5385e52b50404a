#ifndef NNRT_FRAMEWORKS_RUNTIME_ATOMIC_FILE_H_
#define NNRT_FRAMEWORKS_RUNTIME_ATOMIC_FILE_H_

#include <string>

#include "absl/types/span.h"
#include "graph/buffer.h"

namespace nnrt {

// Makes the pieces, laid end to end, the contents of `path`. A reader sees the
// old file or the new one, even if this process dies. Fails with kNotFound if
// the file cannot be created, and with kDataLoss if it cannot be filled.
absl::Status WriteFileAtomically(const std::string& path,
                                 absl::Span<const Buffer> pieces);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_ATOMIC_FILE_H_
