#ifndef NNRT_FRAMEWORKS_RUNTIME_DIGEST_H_
#define NNRT_FRAMEWORKS_RUNTIME_DIGEST_H_

#include <cstddef>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "graph/buffer.h"

namespace nnrt {

inline constexpr size_t kDigestSize = 16;

// The 128-bit XXH3 hash of pieces laid end to end, high byte first. It finds
// damage and change; it does not resist forgery.
std::string Digest(absl::Span<const Buffer> pieces);

inline std::string DigestOf(const std::string& text) {
  return Digest({Buffer(nullptr, text.data(), text.size())});
}

// The same for the pieces that `scan` visits.
using PieceVisitor = absl::FunctionRef<void(const Buffer&)>;
absl::StatusOr<std::string> DigestOfScan(
    absl::FunctionRef<absl::Status(PieceVisitor)> scan);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_DIGEST_H_
