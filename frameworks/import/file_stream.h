#ifndef NNRT_FRAMEWORKS_IMPORT_FILE_STREAM_H_
#define NNRT_FRAMEWORKS_IMPORT_FILE_STREAM_H_

#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <cstddef>

#include "graph/file.h"

namespace nnrt {

// Bytes [begin, end) of a file, for protobuf. A failed read ends the stream.
class FileStream {
 public:
  // For a reader that skips the weights.
  static constexpr int kShortSteps = 8 << 10;

  FileStream(const File& file, size_t begin, size_t end, int step)
      : source_(file, begin, end), stream_(&source_, step) {}

  google::protobuf::io::ZeroCopyInputStream* get() { return &stream_; }
  const absl::Status& status() const { return source_.status; }

 private:
  struct Source final : google::protobuf::io::CopyingInputStream {
    Source(const File& whole, size_t first, size_t last)
        : file(whole), next(first), end(last) {}

    int Read(void* to, int wanted) override {
      const size_t offset = next;
      const int count = Skip(wanted);
      status.Update(file.ReadInto(offset, count, to));
      return status.ok() ? count : -1;
    }
    int Skip(int wanted) override {
      const size_t count = std::min<size_t>(wanted, end - next);
      next += count;
      return static_cast<int>(count);
    }

    const File& file;
    size_t next;
    size_t end;
    absl::Status status;
  };

  Source source_;
  google::protobuf::io::CopyingInputStreamAdaptor stream_;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_IMPORT_FILE_STREAM_H_
