// Graphs and caches to and from the bytes of a .nnrt file.
#ifndef NNRT_FRAMEWORKS_RUNTIME_NNRT_FORMAT_H_
#define NNRT_FRAMEWORKS_RUNTIME_NNRT_FORMAT_H_

#include <cstdint>
#include <optional>
#include <string>

#include "frameworks/runtime/container.h"
#include "graph/graph.h"

namespace nnrt {

// What a cache was made from.
struct CacheStamp {
  std::string device;
  uint32_t version = 0;
  std::string model_digest;
  std::string options_digest;
};

struct NnrtFile {
  // Only a cache directory's index has none.
  std::optional<Graph> graph;
  // Only a cache has these two.
  std::optional<CacheStamp> stamp;
  Buffer device_cache;
};

absl::StatusOr<FileImage> Encode(const NnrtFile& file);

// Trusts nothing in `bytes`: every index and extent of the result is in range.
// The graph has still to pass inference. Constants share `bytes` if those are
// in memory.
absl::StatusOr<NnrtFile> Decode(const File& bytes);

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_NNRT_FORMAT_H_
