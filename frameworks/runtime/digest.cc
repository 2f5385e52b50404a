#include "frameworks/runtime/digest.h"

#include <iterator>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nnrt {

std::string Digest(absl::Span<const Buffer> pieces) {
  return *DigestOfScan([&](PieceVisitor visit) {
    for (const Buffer& piece : pieces) visit(piece);
    return absl::OkStatus();
  });
}

absl::StatusOr<std::string> DigestOfScan(
    absl::FunctionRef<absl::Status(PieceVisitor)> scan) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  NNRT_RETURN_IF_ERROR(scan([&](const Buffer& piece) {
    XXH3_128bits_update(&state, piece.data(), piece.size());
  }));
  XXH128_canonical_t hash;
  static_assert(sizeof hash == kDigestSize);
  XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(&state));
  return std::string(std::begin(hash.digest), std::end(hash.digest));
}

}  // namespace nnrt
