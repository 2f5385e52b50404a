#ifndef NNRT_TOOLS_NNRT_IO_MEMORY_FILE_H_
#define NNRT_TOOLS_NNRT_IO_MEMORY_FILE_H_

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <string>
#include <utility>

#include "absl/strings/string_view.h"

namespace nnrt::cli {

// What a library reads or writes in the place of a file.
class MemoryFile {
 public:
  MemoryFile() = default;
  explicit MemoryFile(absl::string_view bytes) : bytes_(bytes) {}
  MemoryFile(const MemoryFile&) = delete;

  static MemoryFile& Of(void* file) { return *static_cast<MemoryFile*>(file); }

  uint64_t size() const { return bytes_.size(); }
  uint64_t position() const { return position_; }

  uint64_t Seek(int64_t offset, int origin) {
    const uint64_t base = origin == SEEK_CUR   ? position_
                          : origin == SEEK_END ? size()
                                               : 0;
    return position_ = base + offset;
  }
  size_t Read(void* to, size_t count) {
    count = absl::ClippedSubstr(bytes_, position_)
                .copy(static_cast<char*>(to), count);
    position_ += count;
    return count;
  }
  size_t Write(const void* from, size_t count) {
    written_.resize(std::max<size_t>(written_.size(), position_ + count));
    std::copy_n(static_cast<const char*>(from), count, &written_[position_]);
    bytes_ = written_;
    position_ += count;
    return count;
  }
  std::string TakeWritten() { return std::move(written_); }

 private:
  absl::string_view bytes_;
  std::string written_;
  uint64_t position_ = 0;
};

}  // namespace nnrt::cli

#endif  // NNRT_TOOLS_NNRT_IO_MEMORY_FILE_H_
