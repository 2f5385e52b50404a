// The frame of .nnrt and cache files: a header, metadata, aligned data and a
// checksum. docs/c-api.md has the layout.
#ifndef NNRT_FRAMEWORKS_RUNTIME_CONTAINER_H_
#define NNRT_FRAMEWORKS_RUNTIME_CONTAINER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "graph/file.h"

namespace nnrt {

// A file's bytes, in pieces that share the constants they came from.
struct FileImage {
  size_t size() const;
  void CopyTo(void* destination) const;

  std::vector<Buffer> pieces;
};

class ContainerWriter {
 public:
  // Returns the offset of `data` in the data section.
  uint64_t AddData(const Buffer& data);

  FileImage Finish(std::string metadata) const;

 private:
  std::vector<Buffer> pieces_;
  uint64_t size_ = 0;
  // Tensors that share their bytes still do in the file.
  std::map<std::pair<const std::byte*, size_t>, uint64_t> offsets_;
};

class Container {
 public:
  // Whether `file` opens like a container, intact or not.
  static bool Recognises(const File& file);
  // Checks the frame and the checksum.
  static absl::StatusOr<Container> Open(const File& file);

  const Buffer& metadata() const { return metadata_; }
  // Part of the data section, aligned to kAlignment. It is read only once.
  absl::StatusOr<Buffer> Data(uint64_t offset, uint64_t size);

 private:
  File file_;
  Buffer metadata_;
  uint64_t data_start_ = 0;
  uint64_t data_size_ = 0;
  std::map<std::pair<uint64_t, uint64_t>, Buffer> parts_;
  uint64_t bytes_read_ = 0;
};

}  // namespace nnrt

#endif  // NNRT_FRAMEWORKS_RUNTIME_CONTAINER_H_
