#ifndef NNRT_FRAMEWORKS_RUNTIME_CACHE_DIRECTORY_H_
#define NNRT_FRAMEWORKS_RUNTIME_CACHE_DIRECTORY_H_

#include <cstdint>
#include <string>

#include "device/hal/device.h"
#include "frameworks/runtime/atomic_file.h"
#include "frameworks/runtime/model_source.h"

namespace nnrt {

// The extension config that lets several models share a directory.
inline constexpr char kModelNameConfig[] = "ModelName";

// Covers all besides the model that a device's cache may depend on.
std::string OptionsDigest(const CompileOptions& options);

// One model's cache: NAME0.nncache, which has everything, and the index
// NAMEcache_info.nncache, without which the cache counts as absent.
class CacheDirectory {
 public:
  struct Entry {
    NnrtFile file;
    ModelSource source;
  };

  CacheDirectory(const std::string& directory, const CompileOptions& options);

  // Fails with kNotFound, saying why, if there is nothing to restore. A stamp
  // with no model digest takes any model and any options.
  absl::StatusOr<Entry> Find(const CacheStamp& wanted) const;

  // `file` has a stamp and a graph.
  absl::Status Store(const NnrtFile& file, const Audience& audience) const;

 private:
  std::string data_path_;
  std::string index_path_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_CACHE_DIRECTORY_H_
