#include "frameworks/language/weight_cache.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cstdlib>
#include <filesystem>
#include <map>
#include <utility>

#include "absl/strings/escaping.h"
#include "frameworks/runtime/cache_directory.h"
#include "frameworks/runtime/digest.h"
#include "frameworks/runtime/model_file.h"

namespace nnrt::language {

namespace {

namespace fs = std::filesystem;

constexpr char kExtension[] = ".nnweights";
constexpr size_t kMostFiles = 4;

void DropOldest(const std::string& folder) {
  std::error_code ignored;
  std::multimap<fs::file_time_type, fs::path> files;
  for (fs::directory_iterator at(folder, ignored); at != fs::end(at);
       at.increment(ignored)) {
    if (at->path().extension() == kExtension) {
      files.emplace(at->last_write_time(ignored), at->path());
    }
  }
  for (; files.size() > kMostFiles; files.erase(files.begin())) {
    fs::remove(files.begin()->second, ignored);
  }
}

}  // namespace

std::string DefaultCacheFolder() {
  for (const auto& [variable, below] : {std::pair("XDG_CACHE_HOME", "/nnrt"),
                                        std::pair("HOME", "/.cache/nnrt")}) {
    const char* root = secure_getenv(variable);
    if (root != nullptr && *root == '/') return absl::StrCat(root, below);
  }
  return "";
}

WeightCache::WeightCache(std::string folder, std::vector<FileFacts> sources,
                         const std::string& variant)
    : folder_(std::move(folder)),
      sources_(std::move(sources)),
      stamp_(OptionsDigest({})) {
  // Hashing the contents would take longer than the start does. Any write moves
  // a file's status time, and nothing can set that.
  for (const FileFacts& source : sources_) {
    const struct stat& is = source.status;
    absl::StrAppend(&stamp_, " ", is.st_dev, " ", is.st_ino, " ", is.st_size,
                    " ", is.st_mtim.tv_sec, ".", is.st_mtim.tv_nsec, " ",
                    is.st_ctim.tv_sec, ".", is.st_ctim.tv_nsec);
  }
  stamp_ = DigestOf(stamp_);
  path_ = absl::StrCat(folder_, "/",
                       absl::BytesToHexString(DigestOf(absl::StrCat(
                           variant, " ", AbsolutePath(sources_[0].path)))),
                       kExtension);
}

Buffer WeightCache::Find() const {
  const absl::StatusOr<Buffer> bytes = MapOwnFile(path_);
  const absl::StatusOr<NnrtFile> file =
      bytes.ok() ? Decode(*bytes) : bytes.status();
  if (!file.ok() || !file->stamp || file->stamp->model_digest != stamp_) {
    return {};
  }
  utimensat(AT_FDCWD, path_.c_str(), nullptr, 0);
  return file->device_cache;
}

absl::Status WeightCache::Store(const Buffer& weights) const {
  std::error_code ignored;
  fs::create_directories(folder_, ignored);
  NNRT_ASSIGN_OR_RETURN(const FileImage image,
                        Encode({.stamp = CacheStamp{.model_digest = stamp_},
                                .device_cache = weights}));
  NNRT_RETURN_IF_ERROR(
      WriteFileAtomically(path_, image.pieces, Audience::Of(sources_)));
  DropOldest(folder_);
  return absl::OkStatus();
}

}  // namespace nnrt::language
