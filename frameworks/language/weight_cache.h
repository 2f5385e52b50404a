#ifndef NNRT_FRAMEWORKS_LANGUAGE_WEIGHT_CACHE_H_
#define NNRT_FRAMEWORKS_LANGUAGE_WEIGHT_CACHE_H_

#include <string>
#include <vector>

#include "graph/file.h"

namespace nnrt::language {

// $XDG_CACHE_HOME/nnrt or ~/.cache/nnrt; empty if there is no home.
std::string DefaultCacheFolder();

// The file that keeps one model's packed weights. A fault in it only costs
// time.
class WeightCache {
 public:
  // `variant` tells apart what is made of the same `sources`.
  WeightCache(std::string folder, std::vector<FileFacts> sources,
              const std::string& variant);

  // Mapped. It has no value unless the sources are as they were.
  Buffer Find() const;
  // Makes the folder if need be, and drops the files that were used longest
  // ago.
  absl::Status Store(const Buffer& weights) const;

 private:
  std::string folder_;
  std::string path_;
  std::vector<FileFacts> sources_;
  std::string stamp_;
};

}  // namespace nnrt::language

#endif  // NNRT_FRAMEWORKS_LANGUAGE_WEIGHT_CACHE_H_
