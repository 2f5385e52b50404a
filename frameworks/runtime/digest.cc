#include "frameworks/runtime/digest.h"

#include <algorithm>
#include <iterator>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace nnrt {

std::string Digest(absl::Span<const Buffer> pieces) {
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_128bits_reset(&state);
  for (const Buffer& piece : pieces) {
    // Of a cache, a run reads the packed weights and never their originals, so
    // hashing must not leave the whole file resident.
    constexpr size_t kChunk = size_t{8} << 20;
    for (size_t done = 0; done < piece.size(); done += kChunk) {
      const Buffer chunk =
          piece.Slice(done, std::min(kChunk, piece.size() - done));
      XXH3_128bits_update(&state, chunk.data(), chunk.size());
      if (piece.size() > kChunk) chunk.ReleasePages();
    }
  }
  XXH128_canonical_t hash;
  static_assert(sizeof hash == kDigestSize);
  XXH128_canonicalFromHash(&hash, XXH3_128bits_digest(&state));
  return {std::begin(hash.digest), std::end(hash.digest)};
}

}  // namespace nnrt
