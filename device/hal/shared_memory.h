#ifndef NNRT_DEVICE_HAL_SHARED_MEMORY_H_
#define NNRT_DEVICE_HAL_SHARED_MEMORY_H_

#include <sys/types.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "graph/status.h"

namespace nnrt {

// Memory that another process can map too. A run on a driver copies no tensor
// that lies in it.
//
// Our own is private, and has no descriptor, until the app or a driver needs
// one. A forked child gets a copy of it, unless the app has the descriptor.
class SharedMemory {
 public:
  enum class Access : uint8_t { kRead, kReadWrite };

  // What another process needs to map the same bytes.
  struct Region {
    // No other mapping of this process ever has the same.
    uint64_t id = 0;
    const std::byte* data = nullptr;
    size_t size = 0;
    // A caller of Map may have closed it since: see HasDescriptor.
    int fd = -1;
    size_t offset = 0;
    dev_t device = 0;
    ino_t inode = 0;

    bool HasDescriptor() const;
  };

  // New, zeroed memory.
  static absl::StatusOr<SharedMemory> Create(size_t size);
  // Bytes [offset, offset + size) of `fd`, which stays the caller's.
  static absl::StatusOr<SharedMemory> Map(int fd, size_t offset, size_t size,
                                          Access access = Access::kReadWrite);
  // Map for a descriptor from a driver, which it owns and closes. Fails unless
  // the file can be kept from shrinking.
  static absl::StatusOr<SharedMemory> Adopt(int fd, size_t size);

  // The live mapping that holds all of these bytes.
  static std::optional<Region> Find(const void* data, size_t size);
  // Find, for a driver. Private memory is shared first, unless the app would
  // run short of descriptors; nothing may write to it meanwhile.
  static std::optional<Region> Lend(const void* data, size_t size);

  SharedMemory(SharedMemory&& other) noexcept;
  SharedMemory& operator=(SharedMemory&& other) noexcept;
  ~SharedMemory();

  std::byte* data() const;
  size_t size() const;
  size_t offset() const;
  // The same for all mappings of one file, whatever their descriptors.
  std::pair<dev_t, ino_t> file() const;

  // The descriptor, of a file that cannot shrink if it is ours. The bytes keep
  // their address, and nothing may write to them meanwhile.
  absl::StatusOr<int> Export() const;

 private:
  class Mapping;
  class Table;

  explicit SharedMemory(std::unique_ptr<Mapping> mapping);

  std::unique_ptr<Mapping> mapping_;
};

}  // namespace nnrt

#endif  // NNRT_DEVICE_HAL_SHARED_MEMORY_H_
