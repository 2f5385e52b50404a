// Users' files are read, never mapped: anyone may rewrite or shorten one at any
// time, and that must neither crash the app nor change a model.
#ifndef NNRT_GRAPH_FILE_H_
#define NNRT_GRAPH_FILE_H_

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "graph/buffer.h"

namespace nnrt {

// A file as it was when it was opened.
struct FileFacts {
  bool IsSameFile(const struct stat& other) const {
    return status.st_dev == other.st_dev && status.st_ino == other.st_ino;
  }
  bool IsUnchanged(const struct stat& now) const;

  std::string path;
  struct stat status {};
};

// "cannot read "path": it has been overwritten since it was opened".
absl::Status ChangedError(const std::string& path);

// Bytes to read piece by piece, from a regular file or from memory. A file
// stays readable if it is removed or another is renamed over it; once it is
// written to, reads fail. Errors name the path and the cause.
class File {
 public:
  // Small enough to be used while it is in the L2 cache.
  static constexpr size_t kPiece = size_t{256} << 10;

  File() = default;
  // NOLINTNEXTLINE(google-explicit-constructor)
  File(Buffer bytes) : size_(bytes.size()), bytes_(std::move(bytes)) {}

  static absl::StatusOr<File> Open(const std::string& path);

  size_t size() const { return size_; }
  // Null unless it was opened.
  const FileFacts* facts() const;

  // The range lies within size(). What comes from disk is aligned to
  // kAlignment, and what is in memory is shared.
  absl::StatusOr<Buffer> Read(size_t offset, size_t size) const;
  absl::Status ReadInto(size_t offset, size_t size, void* to) const;
  // Visits the first `size` bytes in pieces, and holds on to none.
  absl::Status Scan(size_t size,
                    absl::FunctionRef<void(const Buffer&)> visit) const;

 private:
  friend absl::StatusOr<Buffer> MapOwnFile(const std::string& path);
  struct Opened;

  size_t size_ = 0;
  Buffer bytes_;
  std::shared_ptr<const Opened> opened_;
};

absl::StatusOr<Buffer> ReadFile(const std::string& path);

// Only for the files of a cache, which nnrt replaces and never rewrites.
absl::StatusOr<Buffer> MapOwnFile(const std::string& path);

// Notes what its thread reads from disk while it lives.
class ReadLog {
 public:
  enum Detail : uint8_t { kFiles, kContents };

  explicit ReadLog(Detail detail = kFiles);
  ReadLog(const ReadLog&) = delete;
  ReadLog& operator=(const ReadLog&) = delete;
  ~ReadLog();

  // The one that was made last, or null.
  static const ReadLog* Current();

  const std::vector<FileFacts>& files() const { return files_; }
  // With kContents: equal if the same reads gave the same bytes.
  uint64_t hash() const { return hash_; }

 private:
  friend class File;

  ReadLog* const outer_;
  const Detail detail_;
  std::vector<FileFacts> files_;
  uint64_t hash_ = 0;
};

// Fails if writing to `output` would destroy one of `inputs`.
absl::Status CheckSpares(const std::string& output,
                         const std::vector<FileFacts>& inputs);

}  // namespace nnrt

#endif  // NNRT_GRAPH_FILE_H_
