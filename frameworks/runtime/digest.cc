#include "frameworks/runtime/digest.h"

#include <iterator>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nnrt {

std::string Digest(absl::Span<const Buffer> pieces) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  for (const Buffer& piece : pieces) {
    XXH3_128bits_update(&state, piece.data(), piece.size());
  }
  XXH128_canonical_t hash;
  static_assert(sizeof hash == kDigestSize);
  XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(&state));
  return {std::begin(hash.digest), std::end(hash.digest)};
}

}  // namespace nnrt
