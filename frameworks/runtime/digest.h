#ifndef NNRT_FRAMEWORKS_RUNTIME_DIGEST_H_
#define NNRT_FRAMEWORKS_RUNTIME_DIGEST_H_

#include <cstddef>
#include <string>

#include "absl/types/span.h"
#include "graph/buffer.h"

namespace nnrt {

inline constexpr size_t kDigestSize = 16;

// The 128-bit XXH3 hash of the pieces laid end to end, high byte first. It
// finds damage and change; it does not resist forgery.
std::string Digest(absl::Span<const Buffer> pieces);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_DIGEST_H_
