// What a cache holds for a model that was compiled with a fallback.
#ifndef NNRT_FRAMEWORKS_RUNTIME_SPLIT_CACHE_H_
#define NNRT_FRAMEWORKS_RUNTIME_SPLIT_CACHE_H_

#include <cstdint>
#include <map>
#include <set>
#include <string>

#include "frameworks/compiler/partition.h"
#include "graph/buffer.h"

namespace nnrt {

// What failed compilations have shown, by the nodes' positions.
struct SplitFindings {
  // The nodes that the device claims and cannot compile, with the reason.
  std::map<int32_t, std::string> failures;
  // The nodes that must begin a part.
  std::set<int32_t> cuts;
};

// The graph is split anew when it is restored, and these are only looked up, so
// none of their positions need be trusted.
struct SplitCache {
  SplitFindings findings;
  // What each part's device exported.
  std::map<Part, Buffer> parts;
};

absl::StatusOr<Buffer> EncodeSplitCache(const SplitCache& cache);
// The parts' caches share the memory of `bytes`.
absl::StatusOr<SplitCache> DecodeSplitCache(const Buffer& bytes);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_SPLIT_CACHE_H_
